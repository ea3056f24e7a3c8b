import { expect, test } from "vitest";
import { statementsFor } from "./roles.ts";

const wanted = { roles: [{ name: 'a"b', verifier: "it's" }], databases: [{ name: "Shop", owner: 'a"b' }] };

test("what is missing is made, with names that stay names", () => {
  expect(statementsFor(wanted, { roles: [], databases: [] })).toEqual([
    `create role "a""b" login password E'it''s'`,
    'create database "Shop" owner "a""b"',
  ]);
});

test("only a password that differs is set, and nothing is dropped", () => {
  const databases = [{ name: "Shop" }, { name: "other" }];
  expect(statementsFor(wanted, { roles: wanted.roles, databases })).toEqual([]);
  expect(statementsFor(wanted, { roles: [{ name: 'a"b', verifier: null }], databases })).toEqual([
    `alter role "a""b" login password E'it''s'`,
  ]);
});
