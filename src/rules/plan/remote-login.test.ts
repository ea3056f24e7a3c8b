import { expect, test } from "vitest";
import { secretData } from "../../api/secret-data.ts";
import { remoteLoginOf } from "./remote-login.ts";

const read = (texts: Record<string, string>) =>
  remoteLoginOf({ secrets: [{ metadata: { name: "rds" }, data: secretData(texts) }], configMaps: [] }, "rds", "field");

test.for([
  [
    { uri: "postgres://me:p%40ss@db.example\n" },
    { host: "db.example", port: 5432, password: "p@ss", database: "postgres" },
  ],
  [
    { uri: "postgresql://me@[::1]:6432/my%20db", password: "a#b\n" },
    { host: "::1", port: 6432, password: "a#b", database: "my db" },
  ],
  [{ uri: "postgres://me@db/app?host=other&port=6432&dbname=stock" }, { host: "other", port: 6432, database: "stock" }],
  [{ uri: "postgres://db/app?user=me&sslmode=prefer" }, { user: "me", sslMode: "require" }],
  [
    { uri: "postgres://me@db", "ca.crt": "pem" },
    { sslMode: "verify-full", ca: "pem" },
  ],
  [{ uri: "postgres://me@db?sslmode=require", "ca.crt": "pem" }, { sslMode: "verify-ca" }],
  [{ uri: "postgres://me@db?sslmode=no-verify&ssl=true" }, { sslMode: "require" }],
  [{ uri: "postgres://me@db?sslmode=disable" }, { sslMode: "disable" }],
] as const)("%o is read", ([texts, login]) => {
  expect(read(texts)).toMatchObject(login);
});

test.for([
  "host=db user=me password=hunter2",
  "mysql://me:hunter2@db",
  "postgres://me:hunter2%@db",
  "postgres://me:12#hunter2@db",
  "postgres://me:hunter2@one,two/app",
  "postgres://me:hunter2@%2Fvar%2Frun/app",
  "postgres://me:hunter2%0A@db",
  "postgres://me:hunter2@db?sslmode=constructor",
  "postgres://me:hunter2@db?port=1,2",
  "postgres://db",
])("%s is refused, and not quoted", (uri) => {
  expect(read({ uri })).toMatchObject({ reason: "InvalidSecret" });
  expect(JSON.stringify(read({ uri }))).not.toContain("hunter2");
});
