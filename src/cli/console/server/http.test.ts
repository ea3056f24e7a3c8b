import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeEach, expect, test } from "vitest";
import { listen } from "./http.ts";

const folder = mkdtempSync(join(tmpdir(), "howdah-"));
writeFileSync(join(folder, "index.html"), "page");
writeFileSync(join(folder, "main.js"), "script");
let reached: string[] = [];
const { server, url } = await listen(0, folder, async (route, { body }) => (reached.push(route), { body }));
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
  await expect(listen(Number(port), folder, async () => ({}))).rejects.toThrow(/in use.*--port/);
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
  expect((await send("/api/fleet", { cookie })).status).toBe(401);
  expect((await send("/..%2fmain.js", { cookie })).status).toBe(404);
});

test("the page's own requests are answered, and only with what is new", async () => {
  expect((await send("/api/proposals", { authorization, origin }, "[1]")).body).toBe('{"body":[1]}');
  expect(await send("/api/proposals", { authorization }, "{")).toMatchObject({
    status: 400,
    body: "The request is not JSON.",
  });
  expect((await send("/api/proposals", { authorization }, " ".repeat(3e6))).status).toBe(413);
  const { headers } = await send("/api/fleet", { authorization, host: `localhost:${port}` });
  expect((await send("/api/fleet", { authorization, "if-none-match": headers.etag })).status).toBe(304);
});
