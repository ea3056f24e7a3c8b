import { expect, test } from "vitest";
import { Layout } from "./layout.ts";

test.each(["", ".", "..", "a/b", "-a", "Shop", "a".repeat(41)])("%j cannot name a sandbox", (name) => {
  expect(() => new Layout(name)).toThrow("cannot name a sandbox");
});
