import { expect, test } from "vitest";
import { excessOf } from "./allowance.ts";

const replaced = (times: number) => ({ pod: times, container: times, postmaster: times, agent: times });
const onePod = { restarts: { pod: 1 }, members: [] };

test("an allowance of one pod covers what is in it, once", () => {
  expect(excessOf("shop-1", replaced(1), [onePod])).toEqual([]);
  expect(excessOf("shop-1", { ...replaced(1), postmaster: 2 }, [onePod])).toEqual([
    "the postmaster of shop-1 (2×, 1 allowed)",
  ]);
  expect(excessOf("shop-1", replaced(2), [onePod])).toHaveLength(4);
});

test("allowances add up, and hold only for the members that they name", () => {
  const allowances = [onePod, { restarts: { pod: 1 }, members: ["shop-1"] }];
  expect(excessOf("shop-1", replaced(2), allowances)).toEqual([]);
  expect(excessOf("shop-2", replaced(2), allowances)).toHaveLength(4);
});
