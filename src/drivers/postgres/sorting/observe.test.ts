import { expect, test } from "vitest";
import { differenceFromCatalog, distinctOrders, type Observed } from "./observe.ts";
import { difference } from "./orders.ts";

const EN_US = { provider: "libc", name: "en_US.utf8", database: "app", version: "2.36", fingerprint: "a" } as const;
const C_UTF8 = { ...EN_US, name: "C.UTF-8" };

test.each([
  ["the same library", EN_US, {}, undefined],
  ["a newer glibc that sorts the sample alike", EN_US, { version: "2.41" }, /version 2.36 of .* has version 2.41/],
  ["musl", EN_US, { version: null, fingerprint: "b" }, /has no version/],
  ["other locale data under the same version", EN_US, { fingerprint: "b" }, /another order/],
  ["glibc for data from musl", { ...EN_US, version: null }, {}, /with no version/],
  ["a version that could not be asked", { ...EN_US, version: undefined }, {}, undefined],
  ["musl for C.UTF-8", C_UTF8, { version: null }, undefined],
  ["a C.UTF-8 that is not by code point", C_UTF8, { fingerprint: "b" }, /another order/],
])("an image with %s", (_, built, change, expected) => {
  expect(difference(built, { ...EN_US, ...change })).toEqual(expected && expect.stringMatching(expected));
});

test.each<[string, Partial<Observed>, boolean]>([
  ["glibc's data on the same glibc", {}, false],
  ["glibc's data on musl", { version: null, linguistic: false }, true],
  ["musl's data on musl", { recorded: null, version: undefined, linguistic: false }, false],
  ["musl's data on a glibc that PostgreSQL 13 cannot ask", { recorded: null, version: undefined }, true],
])("with only the catalogs to go by, whether %s differs", (_, change, differs) => {
  const use = { ...EN_US, recorded: "2.36", linguistic: true, ...change };
  expect(differenceFromCatalog(use) !== undefined).toBe(differs);
});

test("a locale keeps its fingerprint though a database in another encoding has none", () => {
  const uses = [{ ...EN_US, fingerprint: undefined }, EN_US, { ...EN_US, fingerprint: undefined }];
  expect(distinctOrders(uses.map((use) => ({ ...use, recorded: null })))).toEqual([EN_US]);
});
