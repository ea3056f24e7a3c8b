import { expect, test } from "vitest";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { schedule } from "./periodic.ts";

/** When the task runs in ten seconds, in which the loop looks every 100 ms. */
async function runsOf(occasion: (now: number) => number | undefined, { restMs, failures = 0 }: Options = {}) {
  const clock = new ManualClock();
  const runs: number[] = [];
  const run = () => (runs.push(clock.now) > failures ? Promise.resolve() : Promise.reject(new Error("it fails")));
  let told = 0;
  const look = schedule(
    { what: "a task", occasion, run, restMs },
    { see: () => clock.now, onRun: () => told++, clock },
  );
  for (; clock.now < 10_000; await clock.pass(100)) look(clock.now);
  expect(told).toBe(runs.length);
  return runs;
}

interface Options {
  restMs?: number;
  failures?: number;
}

test("a task runs once for each occasion, and not while there is none", async () => {
  expect(await runsOf((now) => (now < 1000 ? undefined : Math.floor(now / 4000)))).toEqual([1000, 4000, 8000]);
});

test("a task that failed is tried again, unless its occasion has passed", async () => {
  expect(await runsOf(() => 1, { failures: 2 })).toEqual([0, 2000, 4000]);
  expect(await runsOf((now) => (now < 1000 ? 1 : undefined), { failures: 2 })).toEqual([0]);
});

test("occasions that come all the time wait for the rest to end, and the last is not missed", async () => {
  expect(await runsOf((now) => Math.min(now, 4000), { restMs: 3000 })).toEqual([0, 3000, 6000]);
});
