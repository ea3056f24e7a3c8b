import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { inLanes, startLanes } from "./lanes.ts";

/** Each item takes that many milliseconds, and 13 then fails. */
async function outcomeOf(items: number[]) {
  const clock = new ManualClock();
  const work = (ms: number) =>
    new Promise((resolve, reject) => clock.after(ms, () => (ms === 13 ? reject(new Error("13")) : resolve(ms))));
  const outcome = inLanes(2, items, work)
    .catch(String)
    .then((results) => ({ results, at: clock.now }));
  await clock.pass(1000);
  return outcome;
}

test("results keep their order, and no more run at once than there are lanes", async () => {
  expect(await outcomeOf([30, 10, 5, 20])).toEqual({ results: [30, 10, 5, 20], at: 35 });
});

test("a failure begins nothing more, and awaits what runs", async () => {
  expect(await outcomeOf([30, 13, 100])).toEqual({ results: "Error: 13", at: 30 });
});

test("a lane that fails before its first item empties the queue, and no lane is started for nothing", async () => {
  const taken: number[] = [];
  let started = 0;
  const lanes = startLanes(8, [1, 2, 3], async (queue) => {
    if (started++ === 0) throw new Error("it cannot connect");
    await setImmediate();
    taken.push(...queue);
  });
  expect((await Promise.allSettled(lanes)).map(({ status }) => status)).toEqual(["rejected", "fulfilled", "fulfilled"]);
  expect(taken).toEqual([]);
});
