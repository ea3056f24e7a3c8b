import type { Clock } from "../../drivers/system/clock.ts";
import { Worker } from "../../drivers/system/worker.ts";
import type { View } from "../../rules/ha/view.ts";
import { warn } from "../../drivers/system/log.ts";

const RETRY_MS = 2000;

export interface PeriodicTask<Seen = View> {
  what: string;
  /** The task is due whenever this changes. Undefined means not now. */
  occasion(seen: Seen): string | number | undefined;
  run(): Promise<void>;
  /** The least time between two runs. */
  restMs?: number;
}

interface Host<Seen> {
  see: () => Seen;
  /** A run has ended, however it did. */
  onRun: () => void;
  clock?: Clock;
}

/** Answers with a cheap function that runs the task if it is due. An idle task holds no timer. */
export function schedule<Seen>(task: PeriodicTask<Seen>, { see, onRun, clock }: Host<Seen>): (seen: Seen) => void {
  let done: string | number | undefined;
  const isNew = (occasion: typeof done): boolean => occasion !== undefined && occasion !== done;
  const worker = new Worker({
    round: async () => {
      // After a rest or a backoff, the occasion may have passed.
      const occasion = task.occasion(see());
      if (!isNew(occasion)) return undefined;
      await task.run().finally(onRun);
      done = occasion;
      return task.restMs;
    },
    retry: () => RETRY_MS,
    onFailure: (error) => warn(`${task.what} failed`, error),
    clock,
  });
  return (seen) => {
    if (worker.isIdle && isNew(task.occasion(seen))) worker.wake();
  };
}
