import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { WorkQueue, type WorkQueueOptions } from "./work-queue.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function queueOf(work: WorkQueueOptions["handle"]) {
  const handled: string[] = [];
  const handle = (key: string) => (handled.push(key), work(key));
  return { handled, queue: new WorkQueue({ handle, concurrency: 2, onError: () => undefined }) };
}

test("a slow key holds up no other, and is handled once more for all that came meanwhile", async () => {
  const { handled, queue } = queueOf((key) => new Promise((resolve) => setTimeout(resolve, key === "slow" ? 1000 : 1)));
  for (const key of ["slow", "a", "slow", "b", "slow"]) {
    queue.add(key);
    await vi.advanceTimersByTimeAsync(10);
  }
  expect(handled).toEqual(["slow", "a", "b"]);
  await vi.advanceTimersByTimeAsync(5000);
  expect(handled).toEqual(["slow", "a", "b", "slow"]);
});

test("a key that fails is tried at ever longer intervals, until the queue stops", async () => {
  const { handled, queue } = queueOf(() => Promise.reject(new Error("no")));
  queue.add("a");
  await vi.advanceTimersByTimeAsync(100 + 200 + 400 + 50);
  expect(handled).toHaveLength(4);
  await queue.stop();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(handled).toHaveLength(4);
});

test("an urgent key starts at once behind any number of slow ones, which still get their turn", async () => {
  const handled: string[] = [];
  const handle = (key: string) => (handled.push(key), new Promise<undefined>((resolve) => setTimeout(resolve, 1000)));
  const queue = new WorkQueue({ handle, concurrency: 1, reserve: 1, onError: () => undefined });
  for (const key of ["a", "b", "c"]) queue.add(key);
  await vi.advanceTimersByTimeAsync(10);
  for (const key of ["x", "y", "z"]) queue.add(key, { urgent: true });
  await vi.advanceTimersByTimeAsync(10);
  expect(handled).toEqual(["a", "x"]);
  await vi.advanceTimersByTimeAsync(5000);
  expect(handled).toEqual(["a", "x", "b", "y", "c", "z"]);
});
