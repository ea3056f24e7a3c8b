// Builds what a store holds, for the unit tests of the rules that follow from it.
import type { Catalog } from "../../src/wire/catalog.ts";
import type { Holding } from "../../src/rules/backups/choice.ts";
import type { Backup } from "../../src/rules/backups/inventory.ts";
import type { BackupType } from "../../src/wire/backups.ts";

export const SEGMENT = 2 ** 24;
export const DAY = 86_400_000;

/** In these tests, segment N is written on day N. */
export const backup = (day: number, type: BackupType = "full", more: Partial<Backup> = {}): Backup => ({
  label: `${day}${type[0]}`,
  type,
  startedAt: day * DAY,
  stoppedAt: day * DAY + 1000,
  databaseBytes: 1,
  storedBytes: 1,
  start: day * SEGMENT + 40,
  stop: day * SEGMENT + 400,
  timeline: 1,
  ...more,
});

export function holding(
  backups: Backup[],
  runs: [number, number][],
  catalog: Partial<Catalog> = {},
  store = "offsite",
): Holding {
  const marks = runs.map(([, to]) => ({ lsn: to * SEGMENT, time: to * DAY }));
  const usual = { format: 1, incarnation: "first", since: 0, version: 17, segmentSize: SEGMENT, timeline: 1 } as const;
  return {
    store,
    backups,
    runs: runs.map(([from, to]) => ({ from: from * SEGMENT, to: to * SEGMENT })),
    catalog: { ...usual, history: [], seenAt: marks.at(-1)?.time ?? 0, marks, ...catalog },
  };
}

export const onDay = (day: number) => ({ time: new Date(day * DAY).toISOString() });
