import type { Position } from "../../wire/position.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import type { Lineage } from "../../wire/wal.ts";

/** The record keeps this many timelines. A member on an older one is rewound or cloned. */
export const LINEAGE_LENGTH = 64;

/** Every position reaches it. */
export const NOWHERE: Position = { timeline: 0, lsn: 0 };

/** Timelines come first: a deposed primary's WAL may be longer, but it was abandoned. */
export function compare(a: Position, b: Position): number {
  return a.timeline - b.timeline || a.lsn - b.lsn;
}

export const reaches = (position: Position, target: Position): boolean => compare(position, target) >= 0;

/** Whether a member at `position` can stream from the recorded primary without a rewind. */
export function isOnLineage(position: Position, record: ClusterRecord): boolean {
  return isOnHistory(position, ancestryOf(record));
}

/** The same for the history of any server. */
export function isOnHistory({ timeline, lsn }: Position, other: Lineage): boolean {
  return timeline === other.timeline || other.history.some((end) => end.timeline === timeline && lsn <= end.lsn);
}

/** The last position that two histories share, if one has left the other. */
export function forkOf(ours: Lineage, theirs: Lineage): Position | undefined {
  const endsOf = ({ timeline, history }: Lineage): Position[] => [...history, { timeline, lsn: Infinity }];
  const theirEnds = endsOf(theirs);
  let fork: Position | undefined;
  for (const { timeline, lsn } of endsOf(ours)) {
    const their = theirEnds.find((end) => end.timeline === timeline);
    if (!their) break;
    fork = { timeline, lsn: Math.min(lsn, their.lsn) };
    if (their.lsn !== lsn) break;
  }
  return fork?.lsn === Infinity ? undefined : fork;
}

/** A server's history, as the record keeps it. */
export function recordedAs({ timeline, history }: Lineage): Pick<ClusterRecord, "timeline" | "lineage"> {
  const lineage = history.map((from, index) => ({ timeline: history[index + 1]?.timeline ?? timeline, from }));
  return { timeline, lineage: lineage.slice(-LINEAGE_LENGTH) };
}

/** The recorded timeline with its ancestors, and without the timelines that were abandoned. */
export function ancestryOf({ timeline, lineage }: ClusterRecord): Lineage {
  const history: Position[] = [];
  for (const fork of lineage.toReversed()) {
    if (fork.timeline === (history[0]?.timeline ?? timeline)) history.unshift(fork.from);
  }
  return { timeline, history };
}

/** A timeline that leaves `from`, with a number never used before: not even by a winner that nobody followed. */
export function branch(record: ClusterRecord, from: Position): Pick<ClusterRecord, "timeline" | "lineage"> {
  const timeline = Math.max(record.timeline, from.timeline) + 1;
  return { timeline, lineage: [...record.lineage, { timeline, from }].slice(-LINEAGE_LENGTH) };
}
