// What can be told of the source of a standby cluster, and of how this member's WAL stands to the source's.
import type { Position } from "../../wire/position.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import type { Lineage } from "../../wire/wal.ts";
import type { WalRange } from "./decision.ts";
import { ancestryOf, forkOf, isOnHistory, NOWHERE, reaches } from "./lineage.ts";
import { leads } from "./members.ts";
import type { Sighting, SourceKnowledge, View } from "./view.ts";

/** A look takes at most some seconds to fail. An older answer is from before a pause of this process. */
const FRESH_MS = 5000;
/** While writes wait for the other site's token, each look that is late lengthens the outage. */
const LOOK_MS = { usual: 1000, asking: 100, awaitingToken: 15 };

export const NEVER_SEEN: SourceKnowledge = { lookedAt: -Infinity, answeredAt: -Infinity, answersSince: -Infinity };

/** The source, if it answers. */
export const sighted = ({ source, now }: View): Sighting | undefined =>
  now - source.answeredAt < FRESH_MS ? source.seen : undefined;

/** The same, if it is the database system that the record is of. */
export function ownSource(view: View, record: ClusterRecord): Sighting | undefined {
  const source = sighted(view);
  return source?.systemId === record.systemId ? source : undefined;
}

export const lineageOf = ({ position, history }: Sighting): Lineage => ({ timeline: position.timeline, history });

/** How long until the next look. Only a leader looks, or the member that is to make the first copy. */
export function lookInterval(view: View): number | undefined {
  const { orders, stored, source, api, now, self } = view;
  if (!orders.source || !(stored.record ? leads(view) : api.object?.firstMember === self)) return undefined;
  if (!stored.record?.standby || orders.source.follows) return LOOK_MS.usual;
  const hasJustStopped = !source.seen && now - source.answeredAt < FRESH_MS;
  return hasJustStopped && stored.record.site?.token ? LOOK_MS.awaitingToken : LOOK_MS.asking;
}

/** Where the WAL ends that this member's data has been, or will be, brought up to. A receiver may hold part of a record. */
export function appliedPosition({ postgres }: View): Position | undefined {
  if (postgres.state === "standby") return { timeline: postgres.position.timeline, lsn: postgres.replayed };
  return postgres.state === "stopped" ? postgres.position : undefined;
}

/** The WAL here that the source's history leaves out. Forks are compared, because two restores can give one number to two timelines. */
export function leftOut(view: View, record: ClusterRecord, source: Sighting): WalRange | undefined {
  const to = appliedPosition(view);
  if (!to) return undefined;
  const known = (view.lineage?.timeline === to.timeline ? view.lineage : ancestryOf(record)).history;
  const ours = { timeline: to.timeline, history: known.filter(({ timeline }) => timeline < to.timeline) };
  const fork = forkOf(ours, lineageOf(source));
  const isOnIt = isOnHistory(to, lineageOf(source));
  if (!fork) return isOnIt || source.position.timeline < to.timeline ? undefined : { from: NOWHERE, to };
  // A source that is merely behind has not passed the fork.
  const hasLeft = source.position.timeline > fork.timeline || source.position.lsn > fork.lsn;
  return hasLeft && to.lsn > fork.lsn ? { from: fork, to } : undefined;
}

/**
 * Whether the source has given the number of the timeline here to another one. Postgres goes by numbers alone: it would
 * write that WAL over the end of its own. A fresh copy is of the source's history, whatever the record still says.
 */
export function reusesTimeline({ source: { lastSeen }, lineage, stored }: View, record: ClusterRecord): boolean {
  if (lastSeen?.systemId !== record.systemId || stored.probation) return false;
  const { timeline } = record;
  const fork = forkOf(lineage?.timeline === timeline ? lineage : ancestryOf(record), lineageOf(lastSeen));
  return fork !== undefined && fork.timeline < timeline && isOnHistory({ timeline, lsn: 0 }, lineageOf(lastSeen));
}

/** A new leader looks before it attaches. It needs no answer, as the source's repository may feed it. */
export const mayAttach = (view: View, record: ClusterRecord): boolean =>
  (!view.orders.source || view.source.lookedAt > -Infinity) && !reusesTimeline(view, record);

/** Whether the source's history is the one that counts. That of a site which was replaced is not. */
export function supersedes(source: Sighting, record: ClusterRecord, { timeline }: Position): boolean {
  const isOutdated = (source.site?.token?.term ?? Infinity) < (record.site?.token?.term ?? 0);
  return source.position.timeline > timeline && !isOutdated;
}

/** Whether the source has WAL that this member lacks. */
export const isAheadOf = (source: Sighting, position: Position): boolean => !reaches(position, source.position);
