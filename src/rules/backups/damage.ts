// Pages with a wrong checksum. pgBackRest finds them, warns, and succeeds. It marks that backup, and every later one
// that takes the file over from it, so the newest backup says whether the damage is still there.
import type { Backup, Inventory } from "./inventory.ts";

const LEAST_PAUSE_MS = 30_000;

/** The newest of those that are clean, and only failing that a damaged one. WAL brings it to the same moment. */
export const soundest = (backups: Backup[]): Backup | undefined =>
  backups.findLast(({ damaged }) => !damaged) ?? backups.at(-1);

/** How a damaged file is now. Nothing, if it is gone. */
export type FileState = { size: number; mtimeMs: number } | undefined;

/**
 * Whether another backup may find the data clean. A busy table changes all the time, so after a mere change the pause
 * grows with the age of the damage.
 */
export function mayBeMended({ backups, catalog }: Inventory, files: FileState[], now: number): boolean {
  const newest = backups.at(-1);
  if (!newest?.damaged) return false;
  // Another member has files of its own.
  if (newest.timeline !== catalog.timeline) return true;
  // A relation that is dropped or rewritten leaves an empty file until the next checkpoint.
  const left = files.filter((file) => file !== undefined).filter(({ size }) => size > 0);
  if (left.length === 0) return files.length > 0;

  const first = backups[backups.findLastIndex(({ damaged }) => !damaged) + 1] ?? newest;
  const pause = Math.max(newest.stoppedAt - first.startedAt, LEAST_PAUSE_MS);
  return now >= newest.stoppedAt + pause && left.every(({ mtimeMs }) => mtimeMs > newest.startedAt);
}
