import { expect, test } from "vitest";
import { oneAtATime } from "./one-at-a-time.ts";

test("calls that overlap share a run, and a later one has its own", async () => {
  let runs = 0;
  const work = oneAtATime(async () => ++runs);
  expect(await Promise.all([work(), work(), work.underWay()])).toEqual([1, 1, 1]);
  expect(work.underWay()).toBeUndefined();
  expect(await work()).toBe(2);
});

test("a run that failed is not remembered", async () => {
  const work = oneAtATime(() => Promise.reject(new Error("it failed")));
  await expect(work()).rejects.toThrow("it failed");
  expect(work.underWay()).toBeUndefined();
});
