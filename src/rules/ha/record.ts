// The record's legal changes, and when this member may make one.
import type { Position } from "../../wire/position.ts";
import { recordedPrimary, type ClusterRecord, type Lead, type SyncSet } from "../../wire/record.ts";
import { branch, reaches } from "./lineage.ts";
import { lastPrimary, reachable, unreachable } from "./members.ts";
import type { RecordObject, View } from "./view.ts";

export function amend(record: ClusterRecord, change: Partial<ClusterRecord>): ClusterRecord {
  const next = { ...record, ...change };
  return { ...next, format: (next.standby ?? next.unprepared) ? 2 : 1, serial: record.serial + 1 };
}

/** A forced rebuild cannot ask everyone what they have seen, so it leaves room for that. */
export function withRoom(record: ClusterRecord): ClusterRecord {
  return { ...record, serial: record.serial + 4096, epoch: record.epoch + 32, timeline: record.timeline + 32 };
}

export function openElection(view: View, record: ClusterRecord, reason: string, rebuild = false): ClusterRecord {
  const round = `${view.self}/${view.run}/${Math.round(view.now)}`;
  const lead = { kind: "election", former: lastPrimary(record), round, rebuild } as const;
  return amend(record, { epoch: record.epoch + 1, lead, reason });
}

/** Whether standbys opened the election against the primary, which otherwise stepped down or lost only its record. */
export function isDeposal({ round, former, rebuild }: Extract<Lead, { kind: "election" }>): boolean {
  return !rebuild && !round.startsWith(`${former}/`);
}

export interface Claim {
  position: Position;
  sync: SyncSet;
  floor: Position;
  reason: string;
}

export function takeLead(view: View, record: ClusterRecord, { position, ...claim }: Claim): ClusterRecord {
  // An election has raised the epoch already.
  const epoch = record.lead.kind === "election" ? record.epoch : record.epoch + 1;
  const lead = { kind: "primary", member: view.self } as const;
  if (record.standby) {
    // It writes nothing, so it begins no timeline and promises no commit.
    const floor = reaches(position, record.floor) ? record.floor : position;
    return amend(record, { epoch, lead, floor, reason: claim.reason });
  }
  return amend(record, {
    ...claim,
    ...branch(record, position),
    epoch,
    lead,
    async: view.orders.durability === "Async",
  });
}

/** It never falls: within a term of the write token a site is at most promoted, and a demotion raises the term. */
export const siteStage = ({ site, standby }: ClusterRecord): number => 2 * (site?.token?.term ?? 0) + (standby ? 0 : 1);

/** Whether `next` could have come from `known` by the changes above. If not, the record was put back or replaced. */
export function succeeds(next: ClusterRecord, known: ClusterRecord): boolean {
  // Other data has its own timelines.
  if (next.epoch > known.epoch && next.succession && next.succession.id !== known.succession?.id) return true;
  if (next.serial <= known.serial || next.epoch < known.epoch) return false;
  const gain = siteStage(next) - siteStage(known);
  // A standby cluster's timeline is that of its leader, which may be behind the last one.
  if (gain < 0 || (next.timeline < known.timeline && !known.standby && gain === 0)) return false;
  if (next.epoch > known.epoch) return true;
  if (next.home !== known.home || next.lead.kind === "election") return false;
  return known.lead.kind === "election" || (next.lead.member === known.lead.member && next.timeline === known.timeline);
}

function isSameRecord(a: ClusterRecord, b: ClusterRecord): boolean {
  const identity = (record: ClusterRecord): string | undefined =>
    record.lead.kind === "election" ? record.lead.round : recordedPrimary(record);
  return a.home === b.home && a.serial === b.serial && a.epoch === b.epoch && identity(a) === identity(b);
}

/** The record in a ConfigMap, unless it was copied there from another. */
export function recordIn(object: RecordObject | undefined): ClusterRecord | undefined {
  return object && object.record?.home === object.uid ? object.record : undefined;
}

/** Whether the API server was last seen to hold the very record that is on this member's disk. */
export function isRecordCurrent({ api, stored }: View): boolean {
  const seen = recordIn(api.object);
  return seen !== undefined && stored.record !== undefined && isSameRecord(seen, stored.record);
}

export function isPeerAhead(view: View): boolean {
  const serial = view.stored.record?.serial ?? 0;
  for (const [member, { heartbeat }] of view.peers)
    if (heartbeat.serial > serial && reachable(view, member)) return true;
  return false;
}

/** Whether a member that is now away told of a record that a later read did not show. Its silence takes nothing back. */
export function isAbsenteeAhead(view: View): boolean {
  const serial = view.stored.record?.serial ?? 0;
  for (const [member, { heartbeat, heardAt }] of view.peers)
    if (heartbeat.serial > serial && heardAt < view.api.readAt && unreachable(view).includes(member)) return true;
  return false;
}

/** Whether a write stands a chance, and would not build on a record that a peer knows to be old. */
export function canWrite(view: View): boolean {
  return !view.api.inDoubt && isRecordCurrent(view) && !isPeerAhead(view) && !isAbsenteeAhead(view);
}
