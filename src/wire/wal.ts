// How PostgreSQL names WAL files: https://www.postgresql.org/docs/current/wal-internals.html
import type { Lsn, Position } from "./position.ts";

const hex = (number: number): string => number.toString(16).toUpperCase().padStart(8, "0");
const field = (name: string, index: number): number => Number.parseInt(name.slice(8 * index, 8 * index + 8), 16);

export const isSegment = (name: string): boolean => /^[0-9A-F]{24}$/.test(name);
export const isHistory = (name: string): boolean => /^[0-9A-F]{8}\.history$/.test(name);
export const timelineOfFile = (name: string): number => field(name, 0);
export const historyName = (timeline: number): string => `${hex(timeline)}.history`;

export function segmentName({ timeline, lsn }: Position, segmentSize: number): string {
  return hex(timeline) + hex(Math.floor(lsn / 2 ** 32)) + hex(Math.floor((lsn % 2 ** 32) / segmentSize));
}

export const segmentStart = (name: string, segmentSize: number): Lsn =>
  field(name, 1) * 2 ** 32 + field(name, 2) * segmentSize;

export interface Lineage {
  timeline: number;
  /** Each ancestor of `timeline`, and where that ancestor ends. */
  history: Position[];
}

export const timelineAt = ({ timeline, history }: Lineage, lsn: Lsn): number =>
  history.find((end) => lsn < end.lsn)?.timeline ?? timeline;

/** The segment of a lineage that has `lsn`. A timeline's first segment repeats its parent's WAL up to the fork. */
export function segmentAt(lineage: Lineage, lsn: Lsn, segmentSize: number): string {
  const last = lsn - (lsn % segmentSize) + segmentSize - 1;
  return segmentName({ timeline: timelineAt(lineage, last), lsn }, segmentSize);
}
