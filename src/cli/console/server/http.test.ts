import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Hono } from "hono";
import { afterAll, beforeEach, expect, test } from "vitest";
import { bodyOf, listen } from "./http.ts";

const folder = mkdtempSync(join(tmpdir(), "howdah-"));
writeFileSync(join(folder, "index.html"), "page");
writeFileSync(join(folder, "main.js"), "script");
let reached: string[] = [];
const api = new Hono()
  .use((c, next) => (reached.push(c.req.path), next()))
  .get("/fleet", (c) => c.json({}))
  .get("/broken", () => Promise.reject(new Error("pods is forbidden")))
  .post("/proposals", async (c) => c.json({ body: await bodyOf(c) }));
const { server, url } = await listen(0, folder, api);
const { port, origin, searchParams } = new URL(url);
const token = searchParams.get("token")!;
const authorization = `Bearer ${token}`;

beforeEach(() => void (reached = []));
afterAll(() => {
  server.close();
  rmSync(folder, { recursive: true });
});

async function send(path: string, headers: OutgoingHttpHeaders = {}, body?: string) {
  const method = body === undefined ? "GET" : "POST";
  const response = await new Promise<IncomingMessage>((resolve) =>
    request({ host: "127.0.0.1", port, path, method, headers, agent: false }, resolve).end(body),
  );
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test("it listens on loopback only, and says so if its port is taken", async () => {
  expect(server.address()).toMatchObject({ address: "127.0.0.1" });
  await expect(listen(Number(port), folder, api)).rejects.toThrow(/in use.*--port/);
});

test.each<[string, string, OutgoingHttpHeaders, number]>([
  ["no token", "/", {}, 401],
  ["no token", "/main.js", {}, 401],
  ["no token", "/api/fleet", {}, 401],
  ["a wrong token", "/?token=wrong", {}, 401],
  ["a wrong token", "/api/fleet", { authorization: `Bearer ${"x".repeat(token.length)}` }, 401],
  ["the token where a link could put it", `/api/fleet?token=${token}`, {}, 401],
  ["another origin", "/api/fleet", { authorization, origin: "https://elsewhere.example" }, 403],
  ["another port's origin", "/api/fleet", { authorization, origin: "http://127.0.0.1:1" }, 403],
  ["a hidden origin", "/api/fleet", { authorization, origin: "null" }, 403],
  ["another site", "/api/fleet", { authorization, "sec-fetch-site": "same-site" }, 403],
  ["another host", "/api/fleet", { authorization, host: `elsewhere.example:${port}` }, 403],
  ["another host", `/?token=${token}`, { host: `localhost.elsewhere.example:${port}` }, 403],
])("a request with %s is refused (%#)", async (_, path, headers, status) => {
  expect([(await send(path, headers)).status, (await send(path, headers, "{}")).status]).toEqual([status, status]);
  expect(reached).toEqual([]);
});

test("the printed address gives a cookie, which opens the page's files and nothing else", async () => {
  const page = await send(`/?token=${token}`, { "sec-fetch-site": "cross-site" });
  expect(page).toMatchObject({ status: 200, body: "page" });
  expect(page.headers["content-security-policy"]).toContain("default-src 'none'");
  const cookie = page.headers["set-cookie"]![0]!.split(";")[0]!;
  expect(cookie).not.toContain(token);
  expect((await send("/main.js", { cookie: `other=1; ${cookie}` })).body).toBe("script");
  for (const path of ["/api/fleet", "/%61pi/fleet", "/x/../api/fleet"]) {
    expect((await send(path, { cookie })).status, path).toBe(401);
  }
  expect(page.headers["set-cookie"]![0]).toMatch(/; Path=\/; HttpOnly; SameSite=Strict$/);
  expect((await send("/..%2fmain.js", { cookie })).status).toBe(404);
});

test("the page's own requests are answered, and only with what is new", async () => {
  expect((await send("/api/proposals", { authorization, origin }, "[1]")).body).toBe('{"body":[1]}');
  expect(await send("/api/proposals", { authorization }, "{")).toMatchObject({
    status: 400,
    body: "The request is not JSON.",
  });
  expect(await send("/api/broken", { authorization })).toMatchObject({ status: 400, body: "pods is forbidden" });
  const { headers } = await send("/api/fleet", { authorization, host: `localhost:${port}` });
  expect((await send("/api/fleet", { authorization, "if-none-match": headers.etag })).status).toBe(304);
});

test.each([{}, { "transfer-encoding": "chunked" }])("a body of over 2 MiB is refused, with %j", async (framing) => {
  const answer = await send("/api/proposals", { authorization, ...framing }, " ".repeat(3e6));
  expect(answer).toMatchObject({ status: 413, body: "The request is larger than 2 MiB." });
  expect(reached).toEqual([]);
});

test.each<[string, OutgoingHttpHeaders, number]>([
  ["/main.js", { authorization }, 200],
  ["/api/fleet", { authorization, "if-none-match": "*" }, 304],
  ["/api/broken", { authorization }, 400],
  ["/", {}, 401],
  ["/api/nothing", { authorization }, 404],
])("the answer to %s has the protective headers", async (path, headers, status) => {
  expect(await send(path, headers)).toMatchObject({
    status,
    headers: {
      "content-security-policy": expect.stringMatching(/frame-ancestors 'none'.*require-trusted-types-for 'script'/),
      "cross-origin-opener-policy": "same-origin",
      "cross-origin-resource-policy": "same-origin",
      "referrer-policy": "same-origin",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    },
  });
});
