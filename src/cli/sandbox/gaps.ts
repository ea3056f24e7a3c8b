// The ledger's arithmetic.

export interface Gap {
  /** The time of the acknowledgement before it. */
  from: number;
  ms: number;
}

/** The intervals between ascending `times` that end after `since`, longest first. */
export function gapsBetween(times: readonly number[], since: number, longerThanMs: number): Gap[] {
  const gaps: Gap[] = [];
  times.forEach((to, index) => {
    const from = times[index - 1] ?? to;
    if (to > since && to - from > longerThanMs) gaps.push({ from, ms: to - from });
  });
  return gaps.sort((a, b) => b.ms - a.ms);
}

/**
 * The time between new connections, after `quietMs` with no acknowledgement. It bounds by how much a gap is
 * overstated: 25 ms, or 1% of a long one. A faster pace would take the CPU from the recovery that it measures.
 */
export function pauseBeforeDialing(quietMs: number): number {
  if (quietMs < 60) return 250;
  return Math.min(Math.max(25, quietMs / 100), 250);
}
