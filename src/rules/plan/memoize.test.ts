import { expect, test } from "vitest";
import { memoizeByText, memoizeLast } from "./memoize.ts";

test("the latest texts are read once, and older ones are forgotten", () => {
  const read = memoizeByText((text) => ({ text }));
  const first = read("0");
  for (let number = 1; number < 64; number++) read(String(number));
  expect(read("0")).toBe(first);
  read("64");
  expect(read("0")).not.toBe(first);
});

test("a long text is remembered only until the next", () => {
  const read = memoizeByText((text) => ({ text }));
  const long = "x".repeat(100_000);
  const first = read(long);
  expect(read(long)).toBe(first);
  read("short");
  expect(read(long)).not.toBe(first);
});

test("a result is of the very object that is given", () => {
  const copy = memoizeLast((object: { size: number }) => ({ ...object }));
  const small = { size: 1 };
  expect(copy(small)).toBe(copy(small));
  expect(copy({ size: 2 })).toEqual({ size: 2 });
});
