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

/** A shorter gap may be the machine's doing, and so may a longer one in which no write failed, up to `STALL_MS`. */
const HICCUP_MS = 200;
const STALL_MS = 10_000;
/** Gaps with less service than this between them are one outage. */
const RESPITE_MS = 1000;

/** The interruptions that an application would notice, in order of time. `failures` are the times of failed writes. */
export function outagesAmong(gaps: readonly Gap[], failures: readonly number[]): Gap[] {
  const isOutage = ({ from, ms }: Gap): boolean =>
    ms >= STALL_MS || (ms >= HICCUP_MS && failures.some((time) => time >= from && time <= from + ms));
  const outages: Gap[] = [];
  for (const { from, ms } of gaps.filter(isOutage).sort((a, b) => a.from - b.from)) {
    const last = outages.at(-1);
    if (last && from - (last.from + last.ms) < RESPITE_MS) last.ms = from + ms - last.from;
    else outages.push({ from, ms });
  }
  return outages;
}

/**
 * The time between new connections, after `quietMs` with no acknowledgement. It bounds by how much a gap is
 * overstated: 25 ms, or 1% of a long one. A faster pace would take the CPU from the recovery that it measures.
 */
export function pauseBeforeDialing(quietMs: number): number {
  if (quietMs < 60) return 250;
  return Math.min(Math.max(25, quietMs / 100), 250);
}
