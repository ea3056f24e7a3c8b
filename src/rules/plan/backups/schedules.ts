import type { RepositorySpec } from "../../../api/backups.ts";
import { occurrencesOf, type Occurrences } from "../cron.ts";
import { stall, type Stall } from "../finding.ts";

const KINDS = ["full", "differential", "incremental", "verify"] as const;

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
    try {
      found.runs[kind] = occurrencesOf(schedule, schedules.timeZone, now);
      if (found.runs[kind].next === undefined) throw new Error("it never comes round");
    } catch (error) {
      const cause = `repository ${name}: schedules.${kind}, "${schedule}" in ${schedules.timeZone}, cannot be used: ${(error as Error).message}`;
      found.refusal ??= stall("InvalidSchedule", cause, "correct the schedule or the time zone");
    }
  }
  return found;
}
