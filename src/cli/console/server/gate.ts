// Who may talk to the console. It acts with the user's rights, and any page in their browser can send it a request.
import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

/** Both are made for one run. */
export interface Keys {
  port: number;
  /** In the printed URL. The page keeps it, and sends it in a header. */
  token: string;
  /** In a cookie. A browser gives that to every port of the host, so it opens the page's own files and nothing else. */
  files: string;
}

export interface Visit {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
}

export type Admission = { admitted: true; cookie?: string } | { admitted: false; status: 401 | 403; message: string };

export function admit({ method, url, headers }: Visit, keys: Keys): Admission {
  const refuse = (status: 401 | 403, message: string): Admission => ({ admitted: false, status, message });
  const { host = "", origin, authorization, cookie = "" } = headers;
  // A foreign name that resolves to this machine would make its page one of the same origin.
  if (!["127.0.0.1", "localhost"].some((name) => host === new URL(`http://${name}:${keys.port}`).host)) {
    return refuse(403, `The console answers only as 127.0.0.1:${keys.port} and localhost:${keys.port}.`);
  }
  // A link in a web terminal comes from another site, and has the token.
  const opens = method === "GET" && url.pathname === "/" && matches(url.searchParams.get("token"), keys.token);
  const foreignSite = !["same-origin", "none", undefined].includes(headers["sec-fetch-site"]);
  if ((origin !== undefined && origin !== `http://${host}`) || (foreignSite && !opens)) {
    return refuse(403, "The console answers only its own page.");
  }

  const cookieName = `howdah-${keys.port}`;
  if (opens) return { admitted: true, cookie: `${cookieName}=${keys.files}; Path=/; HttpOnly; SameSite=Strict` };
  if (matches(authorization, `Bearer ${keys.token}`)) return { admitted: true };
  const wantsFile = method === "GET" && !url.pathname.startsWith("/api/");
  if (wantsFile && cookie.split(/; */).some((each) => matches(each, `${cookieName}=${keys.files}`))) {
    return { admitted: true };
  }
  return refuse(401, "Open the address that `howdah console` printed. Its token is new at each start.");
}

function matches(given: string | null | undefined, wanted: string): boolean {
  const [a, b] = [Buffer.from(given ?? ""), Buffer.from(wanted)];
  return a.length === b.length && timingSafeEqual(a, b);
}
