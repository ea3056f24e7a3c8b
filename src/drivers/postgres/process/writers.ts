// Ends every process of a primary that could commit: clients, and workers such as those of subscriptions and pg_cron.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { textOf } from "../../system/files.ts";
import type { Installation } from "../installation.ts";
import { serverProcesses, signal } from "../../system/processes.ts";
import { rowsOf, type Session } from "../session.ts";

const PATIENCE_MS = 2000;
/** Some processes can end only while the postmaster runs, such as the leader of a parallel query. */
const PAUSE_MS = 100;
const POLL_MS = 5;

/** A WAL sender that is connected to a database runs SQL too. */
const HARMLESS = `select pid from pg_stat_get_activity(null)
  where pid = pg_backend_pid() or datid is null and backend_type in ('checkpointer', 'background writer', 'walwriter',
    'walsender', 'walsummarizer', 'io worker', 'autovacuum launcher')`;

/** Before PostgreSQL 15. It shows in no view. */
function isStatsCollector(pid: number): boolean {
  try {
    return /^postgres: (\S+: )?stats collector[ \0]*$/.test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  } catch {
    return false;
  }
}

/**
 * Runs `work`, and tells it whether `session` is the only one left that can commit. Even a postmaster that refuses
 * clients starts background workers again, so it is paused until `work` has ended, which must ask for a fast shutdown.
 */
export async function withoutWriters<T>(
  { data }: Installation,
  session: Session,
  work: (alone: boolean) => Promise<T>,
): Promise<T> {
  const postmaster = Number.parseInt((await textOf(join(data, "postmaster.pid"))) ?? "");
  if (!serverProcesses(data).includes(postmaster)) return work(false);
  for (const began = performance.now(); performance.now() - began < PATIENCE_MS; await sleep(2 * POLL_MS)) {
    signal(postmaster, "SIGSTOP");
    try {
      const harmless = (await rowsOf<{ pid: number }>(session, HARMLESS)).map(({ pid }) => pid);
      if (await endAllBut([postmaster, ...harmless], data)) return await work(true);
    } finally {
      signal(postmaster, "SIGCONT");
    }
  }
  return work(false);
}

/** It goes by processes, because one that is still starting is not in pg_stat_activity yet. */
async function endAllBut(spared: number[], data: string): Promise<boolean> {
  const others = (): number[] => serverProcesses(data).filter((pid) => !spared.includes(pid) && !isStatsCollector(pid));
  for (const pid of others()) signal(pid, "SIGTERM");
  for (const began = performance.now(); others().length > 0; await sleep(POLL_MS)) {
    if (performance.now() - began > PAUSE_MS) return false;
  }
  return true;
}
