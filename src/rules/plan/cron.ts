import { Cron } from "croner";
import { stall, type Stall } from "./stall.ts";

export interface Occurrences {
  last: number | undefined;
  next: number | undefined;
}

/** A fleet has few schedules, and each reckoning in a time zone takes milliseconds and much of ICU's memory. */
const known = new Map<string, Occurrences & { at: number }>();
const MOST_KNOWN = 4096;

/** It throws if the schedule or the zone makes no sense, which a CRD cannot check. */
export function occurrencesOf(schedule: string, timeZone: string, now: number): Occurrences {
  const key = `${timeZone} ${schedule}`;
  let found = known.get(key);
  if (!found || now < found.at || now >= (found.next ?? Infinity)) {
    if (known.size >= MOST_KNOWN) known.clear();
    known.set(key, (found = { ...reckon(schedule, timeZone, now), at: now }));
  }
  return { last: found.last, next: found.next };
}

/** For a schedule of the spec, which `field` names. */
export function readSchedule(field: string, schedule: string, timeZone: string, now: number): Occurrences | Stall {
  try {
    const runs = occurrencesOf(schedule, timeZone, now);
    if (runs.next === undefined) throw new Error("it matches no date");
    return runs;
  } catch (error) {
    const cause = `${field}, "${schedule}" in ${timeZone}, cannot be used: ${(error as Error).message}`;
    return stall("InvalidSchedule", cause, "correct the schedule or the time zone");
  }
}

function reckon(schedule: string, timeZone: string, now: number): Occurrences {
  // The first use of a named zone loads ICU's data, which a command would wait for.
  const cron = new Cron(schedule, timeZone === "UTC" ? { utcOffset: 0 } : { timezone: timeZone });
  const second = Math.floor(now / 1000) * 1000;
  return {
    last: cron.previousRuns(1, new Date(second + 1000))[0]?.getTime(),
    next: cron.nextRun(new Date(second))?.getTime(),
  };
}
