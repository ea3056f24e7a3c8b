import { DEFAULT_FULL_SCHEDULE, type RepositorySpec } from "../../../api/backups.ts";
import type { WalBudget } from "../../../wire/backups.ts";
import { readSchedule, type Occurrences } from "../cron.ts";
import { MINUTE, type Stall } from "../finding.ts";

const KINDS = ["full", "differential", "incremental", "verify", "dump"] as const;

/**
 * One commit a minute closes 22 GiB of segments a day, and should cost little more than a daily backup. Each backup
 * names all that it builds on, so the rest keeps their list short.
 */
const WAL_BUDGET: WalBudget = { leastBytes: 16 * 2 ** 30, restMs: 60 * MINUTE };

/** Whoever has said when backups are taken may want none at other times. */
export function walBudgetOf({ schedules: { full, differential, incremental } }: RepositorySpec): WalBudget | undefined {
  return full === DEFAULT_FULL_SCHEDULE && (differential ?? incremental) === undefined ? WAL_BUDGET : undefined;
}

export interface Schedules {
  runs: Partial<Record<(typeof KINDS)[number], Occurrences>>;
  /** One that cannot be used holds up no other. */
  refusal?: Stall;
}

export function schedulesOf({ name, schedules }: RepositorySpec, now: number): Schedules {
  const found: Schedules = { runs: {} };
  for (const kind of KINDS) {
    const schedule = schedules[kind];
    if (schedule === undefined) continue;
    const runs = readSchedule(`repository ${name}: schedules.${kind}`, schedule, schedules.timeZone, now);
    if ("kind" in runs) found.refusal ??= runs;
    else found.runs[kind] = runs;
  }
  return found;
}
