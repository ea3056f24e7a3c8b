// The console's HTTP server: the gate, the page's files, and JSON in and out.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import { admit, type Keys } from "./gate.ts";

export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Answers a request under `/api`, such as `GET /fleet`. */
export type Api = (route: string, input: { query: URLSearchParams; body: unknown }) => Promise<unknown>;

interface Reply {
  status: number;
  type: string;
  body: string | Buffer;
  cookie?: string;
}

const MAX_BODY_BYTES = 2 ** 21;
const TEXT = "text/plain; charset=utf-8";
const JSON_TYPE = "application/json";
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Even a text that became markup could run nothing, load nothing and send nothing. */
const POLICY = [
  ...["default-src", "base-uri", "form-action", "frame-ancestors"].map((directive) => `${directive} 'none'`),
  ...["script-src", "style-src", "img-src", "connect-src"].map((directive) => `${directive} 'self'`),
  "require-trusted-types-for 'script'",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** Port 0 is any free one. The answer's URL has the token. */
export async function listen(port: number, folder: string, api: Api): Promise<{ server: Server; url: string }> {
  const files = filesIn(folder);
  const server = createServer().listen(port, "127.0.0.1");
  await once(server, "listening").catch((cause: NodeJS.ErrnoException) => {
    const why = cause.code === "EADDRINUSE" ? "it is in use" : cause.message;
    throw new Error(`Cannot listen on port ${port}: ${why}. Name another with --port.`, { cause });
  });
  const secret = (): string => randomBytes(24).toString("base64url");
  const keys: Keys = { port: (server.address() as AddressInfo).port, token: secret(), files: secret() };

  const answer = async (request: IncomingMessage): Promise<Reply> => {
    const { method = "", headers } = request;
    const url = new URL(request.url ?? "/", "http://console");
    const admission = admit({ method, url, headers }, keys);
    if (!admission.admitted) throw new HttpError(admission.status, admission.message);
    if (url.pathname.startsWith("/api/")) {
      const input = { query: url.searchParams, body: method === "POST" ? await bodyOf(request) : undefined };
      const data = await api(`${method} ${url.pathname.slice("/api".length)}`, input);
      return { status: 200, type: JSON_TYPE, body: JSON.stringify(data) };
    }
    const file = method === "GET" && files.get(url.pathname === "/" ? "/index.html" : url.pathname);
    if (!file) throw new HttpError(404, "There is no such page.");
    return { ...file, cookie: admission.cookie };
  };

  server.on("request", (request, response) => {
    const failure = (error: Error): Reply => ({
      status: error instanceof HttpError ? error.status : 400,
      type: TEXT,
      body: error.message,
    });
    void answer(request)
      .catch(failure)
      .then(({ status, type, body, cookie }) => {
        // The page asks every second, and is sent only what has changed.
        const etag = `"${createHash("sha1").update(body).digest("base64url")}"`;
        const unchanged = status === 200 && request.headers["if-none-match"] === etag;
        const headers = { ...HEADERS, etag, "content-type": type, ...(cookie && { "set-cookie": cookie }) };
        response.writeHead(unchanged ? 304 : status, headers).end(unchanged ? undefined : body);
      });
  });
  return { server, url: `http://127.0.0.1:${keys.port}/?token=${keys.token}` };
}

/** Read once, so that no request's path ever reaches the file system. */
function filesIn(folder: string): Map<string, Reply> {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  return new Map(
    names
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [
        `/${name.replaceAll("\\", "/")}`,
        { status: 200, type: TYPES[extname(name)] ?? TEXT, body: readFileSync(join(folder, name)) },
      ]),
  );
}

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw new HttpError(413, "The request is larger than 2 MiB.");
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw new HttpError(400, "The request is not JSON.");
  }
}
