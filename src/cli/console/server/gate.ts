// Who may talk to the console. It acts with the user's rights, and any page in their browser can send it a request.
import { timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";

/** Both are made for one run. */
export interface Keys {
  port: number;
  /** In the printed URL. The page keeps it, and sends it in a header. */
  token: string;
  /** In a cookie. A browser gives that to every port of the host, so it opens the page's own files and nothing else. */
  files: string;
}

export function gate({ port, token, files }: Keys): MiddlewareHandler {
  const hosts = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  const cookie = `howdah-${port}`;

  return async (c, next) => {
    const { method, path } = c.req;
    const { host = "", origin, authorization, "sec-fetch-site": site } = c.req.header();
    // A foreign name that resolves to this machine would make its page one of the same origin.
    if (!hosts.includes(host)) {
      return c.text(`The console answers only as 127.0.0.1:${port} and localhost:${port}.`, 403);
    }
    // A link in a web terminal comes from another site, and has the token.
    const opens = method === "GET" && path === "/" && matches(c.req.query("token"), token);
    const foreignSite = !["same-origin", "none", undefined].includes(site);
    if ((origin !== undefined && origin !== `http://${host}`) || (foreignSite && !opens)) {
      return c.text("The console answers only its own page.", 403);
    }

    if (opens) setCookie(c, cookie, files, { httpOnly: true, sameSite: "Strict" });
    const wantsFile = method === "GET" && !path.startsWith("/api/");
    if (opens || matches(authorization, `Bearer ${token}`) || (wantsFile && matches(getCookie(c, cookie), files))) {
      return next();
    }
    return c.text("Open the address that `howdah console` printed. Its token is new at each start.", 401);
  };
}

function matches(given: string | undefined, wanted: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(wanted)];
  return a.length === b.length && timingSafeEqual(a, b);
}
