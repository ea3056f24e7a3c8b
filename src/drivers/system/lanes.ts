/**
 * Starts up to `lanes` calls of `lane`, which take the items from one queue, and so can each keep a connection for all
 * of theirs. Once one has failed, the queue is empty.
 */
export function startLanes<T>(lanes: number, items: T[], lane: (queue: Iterable<T>) => Promise<void>): Promise<void>[] {
  const queue = (function* () {
    yield* items;
  })();
  return Array.from({ length: Math.min(lanes, items.length) }, () => lane(queue).finally(() => queue.return()));
}

/**
 * Maps `items` in order, `lanes` of them at a time. After a failure no more is begun, and the error is thrown once
 * nothing runs.
 */
export async function inLanes<T, R>(lanes: number, items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  await allOf(
    startLanes(lanes, [...items.entries()], async (queue) => {
      for (const [index, item] of queue) results[index] = await work(item);
    }),
  );
  return results;
}

/** As `Promise.all`, but it fails only once nothing runs. */
export async function allOf(work: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(work)) if (result.status === "rejected") throw result.reason;
}
