// When the primary looks again at what it has put in force, and what it says of the last look.
import { backoff } from "../../drivers/system/worker.ts";
import type { Lsn } from "../../wire/position.ts";
import type { SqlProblem } from "../../wire/sql.ts";

const retryMs = backoff(2000, 30_000);
/** However many databases there are, looking takes no more than this share of the time. */
const SHARE = 1 / 20;
/** A commit that waits for a standby becomes visible some time after its WAL was written. */
export const IDLE_MS = 300_000;

export interface Look {
  /** The input, and the term as the primary, that it is of. */
  goal: string;
  /** The end of WAL when it began. Nothing in a catalog changes without WAL. */
  lsn: Lsn;
  began: number;
  ended: number;
  problems: SqlProblem[];
  postponed: boolean;
}

export interface LastLook extends Look {
  /** Counts the looks of one goal. */
  count: number;
  /** How many in a row have had problems. */
  failures: number;
  reported: SqlProblem[];
  /** How long a look takes. One alone may have made a database, or waited for a lock, so this is the lesser of two. */
  usualMs: number;
}

export function afterLook(last: LastLook | undefined, look: Look): LastLook {
  const earlier = last?.goal === look.goal ? last : undefined;
  const problems = look.postponed && look.problems.length === 0 ? (earlier?.reported ?? []) : look.problems;
  const failures = problems.length > 0 ? (earlier?.failures ?? 0) + 1 : 0;
  // A look can collide with a user's own DDL. That is no news unless it happens again.
  const reported = earlier && failures === 1 ? [] : problems;
  const usualMs = earlier ? Math.min(earlier.ended - earlier.began, look.ended - look.began) : 0;
  return { ...look, count: (earlier?.count ?? 0) + 1, failures, reported, usualMs };
}

export function isRetryDue({ failures, ended }: LastLook, now: number): boolean {
  return failures > 0 && now >= ended + retryMs(failures);
}

export function isRecheckDue(last: LastLook, intervalMs: number, { now, lsn }: { now: number; lsn: Lsn }): boolean {
  const pause = lsn !== last.lsn || last.postponed ? intervalMs : IDLE_MS;
  return now >= last.ended + Math.max(pause, last.usualMs / SHARE);
}
