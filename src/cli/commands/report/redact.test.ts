import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parseLogLine } from "../../model/logs.ts";
import { Redactor } from "./redact.ts";
import { archiveOf } from "./tar.ts";

const logged = (entry: object) =>
  new Redactor().logLine(parseLogLine("shop-1", `2026-01-01T00:00:00Z ${JSON.stringify(entry)}`)!);

test.each([
  { metadata: { annotations: { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" } } },
  { scripts: [{ sql: "insert into keys values ('hunter2')" }] },
  { containers: [{ env: [{ name: "DSN", value: "hunter2" }], args: ["-p", "hunter2"], command: ["hunter2"] }] },
  { httpGet: { httpHeaders: [{ name: "X", value: "hunter2" }] } },
  { parameters: { "app.jwt": "hunter2", ssl_passphrase_command: "echo hunter2" } },
  { startParameters: { "anon.salt": { running: "hunter2" } } },
  { hba: ['host all all all ldap ldapbindpasswd="a hunter2"', "host all all all radius radiussecrets=hunter2"] },
  { message: "cannot reach postgres://app:hunter2@shop-rw/app" },
  { message: "ALTER ROLE a PASSWORD 'it''s hunter2'" },
  { message: 'syntax error at or near "hunter2"' },
  { message: "GET /c?sv=1&sig=hunter2" },
  { message: "SCRAM-SHA-256$4096:hunter2$a:b" },
  { message: "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----" },
])("%j loses its secret", (object) => {
  expect(JSON.stringify(new Redactor().data(object))).not.toContain("hunter2");
});

test("what a reader needs stays", () => {
  const object = {
    metadata: { annotations: { "howdah.dev/intent": "{}" } },
    roles: [{ name: "app", secretName: "shop-app", passwordFrom: { name: "s", key: "k" } }],
    parameters: { work_mem: "8MB" },
    message: 'password authentication failed for user "app"',
  };
  expect(new Redactor().data(object)).toEqual(object);
});

test("a secret of the spec goes wherever else it turns up", () => {
  const redactor = new Redactor();
  redactor.learn({ env: [{ name: "KEY", value: "correct horse" }] });
  expect(redactor.text("the key correct horse is wrong")).toBe("the key [redacted] is wrong");
});

test("a session's messages and statements are withheld, unless they are about the server", () => {
  const session = { logger: "postgres", user: "app", statement: "select 'hunter2'", detail: "Key (hunter2)" };
  expect(JSON.stringify(logged({ ...session, sqlstate: "P0001", msg: "hunter2" }))).not.toContain("hunter2");
  const full = logged({ ...session, sqlstate: "53100", msg: "No space left on device" });
  expect(full).toMatchObject({ message: "No space left on device" });
  expect(full.fields).toEqual({ user: "app", sqlstate: "53100" });
  expect(logged({ logger: "postgres", msg: "checkpoint complete" }).message).toBe("checkpoint complete");
});

test("what an extension's worker logs is withheld", () => {
  const { message } = logged({ logger: "postgres", pid: 70, msg: "cron job 1 starting: select 'hunter2'" });
  expect(message).toBe("[redacted] (SQLSTATE 00000)");
});

test("tar reads the archive", async () => {
  const input = await archiveOf("shop", { "a.txt": "é".repeat(256), "empty.txt": "", "b.txt": "b" }, new Date());
  const tar = (...args: string[]) => execFileSync("tar", args, { input, encoding: "utf8" });
  expect(tar("-tz")).toBe("shop/a.txt\nshop/empty.txt\nshop/b.txt\n");
  expect(tar("-xzO")).toBe(`${"é".repeat(256)}b`);
});
