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

/** Of a commit, or of a login. */
export interface Failure {
  time: number;
  of: keyof typeof OUTAGE_MS;
}

/** The least gap that is an outage, by what failed in it. A busy machine alone makes shorter ones. */
const OUTAGE_MS = { commit: 200, login: 2000 };
const STALL_MS = 10_000;
/** Gaps with less service than this between them are one outage. */
const RESPITE_MS = 1000;

/** The interruptions that an application would notice, in order of time. */
export function outagesAmong(gaps: readonly Gap[], failures: readonly Failure[]): Gap[] {
  const isOutage = ({ from, ms }: Gap): boolean =>
    ms >= STALL_MS || failures.some(({ time, of }) => ms >= OUTAGE_MS[of] && time >= from && time <= from + ms);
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
