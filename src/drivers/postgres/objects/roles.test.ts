import { expect, test } from "vitest";
import { membershipStatements, roleStatement, type PresentRole } from "./roles.ts";

const present = (fields: Partial<PresentRole> = {}): PresentRole => ({
  ...{ oid: 1, name: "app", verifier: "v", memberOf: [], login: true, inherit: true },
  ...{ superuser: false, createdb: false, createrole: false, replication: false, bypassrls: false, ...fields },
});
const app = (...attributes: string[]) => ({ name: "app", verifier: "v", traits: { attributes, memberOf: [] } });

test("what is missing is made, with names that stay names", () => {
  expect(roleStatement({ name: 'a"b', verifier: "it's" }, undefined, [])).toBe(
    `create role "a""b" login password E'it''s'`,
  );
  expect(roleStatement({ ...app("nologin"), verifier: undefined }, undefined, [])).toBe('create role "app" nologin');
});

test("only what differs is set", () => {
  expect(roleStatement(app("createdb"), present({ createdb: true }), ["createdb"])).toBeUndefined();
  expect(roleStatement(app("noinherit"), present({ verifier: null }), [])).toBe(
    `alter role "app" noinherit password E'v'`,
  );
});

test("what leaves the spec is taken back, and what a person gave is not", () => {
  const role = present({ superuser: true, createdb: true });
  expect(roleStatement(app(), role, ["superuser"])).toBe('alter role "app" nosuperuser');
  expect(membershipStatements("app", ["new"], ["old", "by hand"], ["old", "gone"])).toEqual([
    'revoke "old" from "app"',
    'grant "new" to "app"',
  ]);
});
