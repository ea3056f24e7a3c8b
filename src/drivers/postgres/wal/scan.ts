// Reads records from the segments in pg_wal.
import { open } from "node:fs/promises";
import { join } from "node:path";
import type { Lsn } from "../../../wire/position.ts";
import { segmentAt, type Lineage } from "../../../wire/wal.ts";
import { ifExists } from "../../system/files.ts";
import { PAGE_SIZE, RecordScanner, type WalRecord } from "./records.ts";

const CHUNK = 32 * PAGE_SIZE;

/** One timeline's WAL, with that of its ancestors. */
export interface Branch extends Lineage {
  directory: string;
  segmentSize: number;
  standIn?: StandIn;
}

/** A file that is read in the place of the segment of that name. */
export interface StandIn {
  name: string;
  path: string;
}

export async function lastRecord(branch: Branch, from: Lsn): Promise<WalRecord | undefined> {
  const scanner = new RecordScanner(from, branch.segmentSize);
  const chunk = Buffer.allocUnsafe(CHUNK);
  while (scanner.wanted !== undefined) {
    if (!(await scanSegment(branch, scanner, scanner.wanted, chunk))) break;
  }
  return scanner.last;
}

/** Where the last record ends, of those from `from` on. There is no answer unless the WAL is whole up to `end`. */
export async function endOfRecordsBefore(branch: Branch, from: Lsn, end: Lsn): Promise<Lsn | undefined> {
  const scanner = new RecordScanner(from, branch.segmentSize);
  const chunk = Buffer.allocUnsafe(CHUNK);
  while (scanner.wanted !== undefined && scanner.wanted < end) {
    if (!(await scanSegment(branch, scanner, scanner.wanted, chunk))) return undefined;
  }
  return scanner.wanted === undefined ? undefined : (scanner.last?.end ?? from);
}

/** When the last commit was made that lies whole in the segment that begins at `start`. Most have one near their end. */
export async function lastCommitTime(branch: Branch, start: Lsn): Promise<number | undefined> {
  const { segmentSize } = branch;
  const chunk = Buffer.allocUnsafe(CHUNK);
  for (let back = CHUNK; ; back *= 8) {
    const from = start + Math.max(segmentSize - back, 0);
    const scanner = new RecordScanner(from, segmentSize);
    await scanSegment(branch, scanner, from, chunk);
    if (scanner.committedAt !== undefined || from === start) return scanner.committedAt;
  }
}

/** Answers whether the segment was there in full. */
async function scanSegment(branch: Branch, scanner: RecordScanner, from: Lsn, chunk: Buffer): Promise<boolean> {
  const { directory, segmentSize, standIn } = branch;
  const start = from - (from % segmentSize);
  const name = segmentAt(branch, start, segmentSize);
  const file = await ifExists(open(name === standIn?.name ? standIn.path : join(directory, name)));
  if (!file) return false;
  try {
    while (scanner.wanted !== undefined && scanner.wanted < start + segmentSize) {
      const address = scanner.wanted;
      const { bytesRead } = await file.read(chunk, 0, CHUNK, address - start);
      if (bytesRead < PAGE_SIZE) return false;
      for (let at = 0; at + PAGE_SIZE <= bytesRead && scanner.wanted === address + at; at += PAGE_SIZE) {
        scanner.feed(chunk.subarray(at, at + PAGE_SIZE));
      }
    }
    return true;
  } finally {
    // A process that was killed may have written what it never flushed.
    await file.datasync().finally(() => file.close());
  }
}
