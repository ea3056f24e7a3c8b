import type { RestoreTarget } from "../../wire/backups.ts";

/** Completes a sentence about a restore. */
export function describeTarget({ time, lsn, name, backup }: RestoreTarget): string {
  if (name !== undefined) return `up to the restore point ${JSON.stringify(name)}`;
  return `up to ${time ?? lsn ?? (backup === undefined ? "the end of the archive" : `the end of backup ${backup}`)}`;
}
