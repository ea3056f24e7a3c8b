import { expect, test } from "vitest";
import { Field } from "./field.ts";

const verdicts = (field: Field) => field.account().map(({ path, verdict }) => `${path} ${verdict}`);

test("what nobody read is reported, at the top of the part that was not entered", () => {
  const root = new Field({ a: { b: 1, c: { d: 2 } }, list: [{ x: 1, y: 2 }], empty: {}, nothing: null });
  root.at("a.b").integer();
  root.at("list").items()[0]?.at("x").text();
  expect(verdicts(root)).toEqual([
    ...["a.b mapped", "a.c unsupported", "empty unsupported"],
    ...["list[0].x mapped", "list[0].y unsupported"],
  ]);
});

test("a look accounts for nothing", () => {
  const root = new Field({ a: 1 });
  expect([root.at("a").peek(), root.at("a").is(1), root.at("a").filled]).toEqual(["1", true, true]);
  expect(verdicts(root)).toEqual(["a unsupported"]);
});

test.each<[string, unknown, (field: Field) => unknown]>([
  ["a map for a text", { x: 1 }, (field) => field.text()],
  ["a text for a map", "x", (field) => field.at("x").text()],
  ["a list for a map", [1], (field) => field.entries()],
  ["a map for a list", { x: 1 }, (field) => field.items()],
  ["a word for a number", "many", (field) => field.integer()],
  ["a word for a switch", "perhaps", (field) => field.flag()],
  ["a variable with no default for a list that must be looked into", "${LIST}", (field) => field.items()],
])("%s is reported", (_, value, read) => {
  const root = new Field({ a: value });
  read(root.at("a"));
  expect(verdicts(root)).toEqual(["a unsupported"]);
});

test("a variable that cannot be passed through gives its default, and says so", () => {
  const field = new Field("${LIBRARIES:=[a, b]}", "a");
  expect(field.texts()).toEqual(["a", "b"]);
  expect(field.account()[0]).toMatchObject({ verdict: "unsupported", message: expect.stringContaining("LIBRARIES") });
});

test("keys that every object has are keys like any other", () => {
  const root = new Field(JSON.parse('{"__proto__": {"a": 1}}'));
  expect(root.at("constructor").present).toBe(false);
  expect(verdicts(root)).toEqual(["__proto__ unsupported"]);
});
