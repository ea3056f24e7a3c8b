import { expect, test } from "vitest";
import { formatQuantity, parseQuantity } from "./quantity.ts";

test.each([
  ["10Gi", 10 * 2 ** 30],
  ["1.5Mi", 1_572_864],
  ["10G", 1e10],
  ["1E", 1e18],
  ["1E3", 1000],
  ["100m", 0.1],
  [".5", 0.5],
  [2, 2],
])("%s is %d", (text, value) => expect(parseQuantity(text)).toBe(value));

test.each(["10GB", "10gi", "1K", "Gi", "", "1 Gi"])("%j is not a quantity", (text) => {
  expect(() => parseQuantity(text)).toThrow("is not a quantity");
});

test("a size is written exactly, in the largest unit", () => {
  expect([2 ** 30, 1.5 * 2 ** 30, 1000, 0].map(formatQuantity)).toEqual(["1Gi", "1536Mi", "1000", "0"]);
});
