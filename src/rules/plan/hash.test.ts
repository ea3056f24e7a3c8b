import { expect, test } from "vitest";
import { hash, isSameJson, stableJson } from "./hash.ts";

test("keys are sorted at every depth, and none is lost", () => {
  const value: unknown = JSON.parse('{"b":[{"z":1,"a":null}],"__proto__":{"y":1,"x":2},"10":0,"9":0,"B":0}');
  expect(stableJson(value)).toBe('{"9":0,"10":0,"B":0,"__proto__":{"x":2,"y":1},"b":[{"a":null,"z":1}]}');
});

test("a hash that is stamped on pods stays as it is", () => {
  expect(hash({})).toBe("44136fa355b3");
});

test.each([
  [{ a: 1, b: [2] }, { b: [2], a: 1 }, true],
  [{ a: undefined }, { b: undefined }, true],
  [{ a: NaN }, { a: null }, true],
  [{ a: 1 }, { a: 1, b: null }, false],
  [{ a: [1, 2] }, { a: [2, 1] }, false],
  [{ a: [] }, { a: {} }, false],
  [{ a: "1" }, { a: 1 }, false],
  [{}, undefined, false],
])("whether %j is stored as %j is: %s", (a, b, same) => {
  expect([isSameJson(a, b), isSameJson(b, a)]).toEqual([same, same]);
});
