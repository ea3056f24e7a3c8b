// How close a member is to its source, from one look after another.
import type { FollowReport } from "../../wire/follow.ts";
import type { Lsn, Position } from "../../wire/position.ts";

/** Longer than a source takes to switch over, which looks like a stop at first. */
const QUIET_MS = 3000;
const OUTRUN_AFTER_MS = 30_000;
const LAG_REPORT_MS = 5000;

export interface Look {
  now: number;
  streaming: boolean;
  received: Lsn;
  replayed: Lsn;
  /** The end of a whole record. `received` may lie within one, and so beyond what a stopped member can show. */
  position: Position | undefined;
  /** When the last transaction that it has replayed ended. */
  lastCommit: string | null;
  /** The source's position, taken before the rest, if the source answered. */
  source: Lsn | undefined;
  /** The last record here is the source's shutdown checkpoint. */
  endsWithShutdown: boolean;
}

export interface Progress {
  look: Look;
  report: FollowReport;
  /** When a commit last arrived, the source last answered, all its WAL was last here, and WAL last could come. */
  times: { commit: number; answer: number; level: number; fed: number; lag: number };
}

export function progressAfter(last: Progress | undefined, look: Look): Progress {
  const { now, streaming, received, replayed, source, endsWithShutdown } = look;
  const before = last?.times ?? { commit: now, answer: now, level: now, fed: now, lag: -Infinity };
  const level = source === undefined ? endsWithShutdown : received >= source;
  const times = {
    ...before,
    commit: look.lastCommit === last?.look.lastCommit ? before.commit : now,
    answer: source === undefined ? before.answer : now,
    level: level ? now : before.level,
    fed: streaming || source === undefined || replayed !== last?.look.replayed ? now : before.fed,
  };

  const lag = {
    lagBytes: source && Math.max(source - received, 0),
    lagSeconds: Math.floor((now - times.level) / 1000),
  };
  const complete =
    level && replayed >= received && now - times.commit >= QUIET_MS && (streaming || now - times.answer >= QUIET_MS);
  const state = { streaming, complete, outrun: now - times.fed > OUTRUN_AFTER_MS };
  const isNews =
    !last || Object.entries(state).some(([key, value]) => last.report[key as keyof typeof state] !== value);
  // A lag that grows by the second says no more after a minute than it does once a minute.
  const pause = lag.lagSeconds > 60 ? 12 * LAG_REPORT_MS : LAG_REPORT_MS;
  if (!isNews && now - before.lag < pause) return { look, report: last.report, times };
  return { look, report: { ...state, ...lag, position: look.position }, times: { ...times, lag: now } };
}
