import { setImmediate as settled } from "node:timers/promises";
import { expect, test } from "vitest";
import { Recent } from "./recent.ts";

test("asking never waits, and starts no second reading beside one that hangs", () => {
  const recent = new Recent<number>(0);
  let readings = 0;
  const hang = () => new Promise<number>(() => readings++);
  expect([recent.get("a", hang).value, recent.get("a", hang).value, readings]).toEqual([undefined, undefined, 1]);
});

test("a failure keeps the last value, and a success clears the failure", async () => {
  const recent = new Recent<number>(0);
  recent.get("a", async () => 1);
  await settled();
  recent.get("a", () => Promise.reject(new Error("lost")));
  await settled();
  expect(recent.get("a", async (last) => last! + 1)).toMatchObject({ value: 1, error: { message: "lost" } });
  await settled();
  const { value, error } = recent.get("a", async () => 3);
  expect([value, error]).toEqual([2, undefined]);
});
