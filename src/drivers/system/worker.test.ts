import { expect, test } from "vitest";
import { ManualClock } from "../../../test/support/manual-clock.ts";
import { backoff, Worker, type WorkerOptions } from "./worker.ts";

/** A woken worker whose rounds take 10 ms, and end as `endings` say: in a rest, in an error, or else in idleness. */
function woken(endings: (number | Error | undefined)[], options: Partial<WorkerOptions> = {}) {
  const clock = new ManualClock();
  const seen = { began: [] as number[], failures: [] as number[], aborted: 0, settled: 0 };
  const worker = new Worker({
    clock,
    retry: backoff(100, 300),
    onFailure: (_, failures) => seen.failures.push(failures),
    onSettled: () => seen.settled++,
    round: async (signal) => {
      seen.began.push(clock.now);
      await new Promise<void>((resolve) => clock.after(10, resolve));
      if (signal.aborted) seen.aborted++;
      signal.throwIfAborted();
      const ending = endings.shift();
      if (ending instanceof Error) throw ending;
      return ending;
    },
    ...options,
  });
  worker.wake();
  return { clock, worker, seen };
}

const FAILS = new Error("it fails");

test("a worker rests for as long as each round says, and is idle after one that says nothing", async () => {
  const { clock, worker, seen } = woken([50, 0]);
  await clock.pass(30);
  expect(worker.isIdle).toBe(false);
  await clock.pass(1000);
  expect([seen.began, seen.settled, worker.isIdle]).toEqual([[0, 60, 70], 3, true]);
});

test("a wake cuts a rest short, and any number of them during a round make one more", async () => {
  const { clock, worker, seen } = woken([500]);
  await clock.pass(20);
  for (let count = 0; count < 4; count++) worker.wake();
  await clock.pass(1000);
  expect(seen.began).toEqual([0, 20, 30]);
});

test("failures in a row back off up to a limit, and a success begins the count anew", async () => {
  const { clock, seen } = woken([FAILS, FAILS, FAILS, 0, FAILS]);
  await clock.pass(2000);
  expect(seen).toMatchObject({ began: [0, 110, 320, 630, 640, 750], failures: [1, 2, 3, 1], settled: 6 });
});

test.each([
  ["wake", 5, 110],
  ["wake", 50, 110],
  ["retryNow", 5, 10],
  ["retryNow", 50, 50],
] as const)("%s at %i ms brings the round after a failure at %i ms", async (call, at, next) => {
  const { clock, worker, seen } = woken([FAILS]);
  await clock.pass(at);
  worker[call]();
  await clock.pass(1000);
  expect(seen.began).toEqual([0, next]);
});

test("with no retry rule, a failure waits for the next wake", async () => {
  const { clock, worker, seen } = woken([FAILS], { retry: undefined });
  await clock.pass(1000);
  worker.wake();
  expect(seen).toMatchObject({ began: [0, 1000], failures: [1] });
});

test("a planned round is neither moved nor doubled by planning another", async () => {
  const { clock, worker, seen } = woken([]);
  await clock.pass(100);
  for (const ms of [50, 1, 500]) worker.wakeIn(ms);
  await clock.pass(1000);
  expect(seen.began).toEqual([0, 150]);
});

test("a restart aborts the round, which is no failure, and the next has a fresh signal", async () => {
  const { clock, worker, seen } = woken([]);
  worker.restart();
  await clock.pass(1000);
  expect(seen).toMatchObject({ began: [0, 10], aborted: 1, failures: [] });
});

test.each([
  ["in a round", 5, [50], 1],
  ["at rest", 20, [50], 0],
  ["in a backoff", 20, [FAILS], 0],
])("a worker that is ended %s never runs again", async (_, at, endings, aborted) => {
  const ending = new AbortController();
  const { clock, worker, seen } = woken(endings, { signal: ending.signal });
  await clock.pass(at);
  ending.abort();
  for (const call of ["wake", "retryNow", "restart"] as const) worker[call]();
  await clock.pass(1000);
  expect(seen).toMatchObject({ began: [0], aborted });
});

test("a worker whose signal is aborted already never runs", () => {
  expect(woken([], { signal: AbortSignal.abort() }).seen.began).toEqual([]);
});
