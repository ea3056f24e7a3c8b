import { expect, test } from "vitest";
import { namesakeOf } from "./namesake.ts";

test.each([
  ["shop", "shop"],
  ["shop-1", "shop"],
  ["shop.local-1", "shop"],
  ["shop-eu", "shop-eu"],
  ["shop-eu-1", "shop-eu"],
  ["shopping-1", undefined],
])("%s is named after %s", (object, cluster) => {
  expect(namesakeOf(object, ["shop", "shop-eu"])).toBe(cluster);
});
