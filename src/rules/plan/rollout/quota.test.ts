import { expect, test } from "vitest";
import { fitsInPlaceOf } from "./quota.ts";

const pod = {
  metadata: { name: "shop-1" },
  spec: { containers: [{ name: "postgres", resources: { limits: { cpu: "500m" } } }] },
};

test.each([
  ["requested: limits.cpu=1,pods=1, used: limits.cpu=1500m,pods=3, limited: limits.cpu=2,pods=3", true],
  ["requested: limits.cpu=1100m,pods=1, used: limits.cpu=1500m,pods=3, limited: limits.cpu=2,pods=3", false],
  ["in words that are not known", false],
])("%s", (amounts, fits) => {
  expect(fitsInPlaceOf(pod, `pods "shop-1" is forbidden: exceeded quota: team, ${amounts}`)).toBe(fits);
});
