import { recordedPrimary, type ClusterRecord } from "../../wire/record.ts";
import { SOURCE } from "../../wire/stored.ts";
import { step, store, waitFor, type Decision } from "./decision.ts";
import { decideInElection } from "./election.ts";
import { reasonToFence } from "./fencing.ts";
import { switchOver } from "./switchover.ts";
import { killIfHung, leave, restartIfOrdered, stayFenced } from "./lifecycle.ts";
import { decideWithoutRecord, isRecordLost, rebuildRecord } from "./lost-record.ts";
import { apiServer, readTheLog } from "./outlooks.ts";
import { decideAsPrimary } from "./primary.ts";
import { canWrite, recordIn, succeeds } from "./record.ts";
import { decideAsReplica } from "./replica.ts";
import { mayAttach } from "./source.ts";
import { stopToEmptySpool } from "./spool.ts";
import { decideAsStandby } from "./standby.ts";
import { decideAsStandbyLeader } from "./standby-leader.ts";
import { unsatisfiable } from "./sync-set.ts";
import { backoff } from "./timing.ts";
import type { Postgres, View } from "./view.ts";

/** What this member does next, and why. */
export function decide(view: View): Decision {
  const fence = reasonToFence(view);
  if (fence) return step({ kind: "kill" }, fence);
  if (view.orders.replica) return backOff(view, decideAsReplica(view, view.orders.replica));

  const decision =
    adoptRecord(view) ??
    stopToEmptySpool(view) ??
    killIfHung(view) ??
    (view.leavingSince === undefined ? undefined : leave(view, view.leavingSince)) ??
    stayFenced(view) ??
    restartIfOrdered(view) ??
    playRole(view);
  return backOff(view, decision);
}

/** A newer record goes to disk before anything is done about it. A new epoch detaches in the same write. */
function adoptRecord(view: View): Decision | undefined {
  const record = recordIn(view.api.object);
  const known = view.stored.record;
  if (!record || (known && !succeeds(record, known))) return undefined;

  const reason = `failover state ${record.serial} of epoch ${record.epoch}: ${record.reason}`;
  const leads = recordedPrimary(record) === view.self;
  const sameTerm = known?.epoch === record.epoch && recordedPrimary(known) === recordedPrimary(record);
  if (sameTerm) return store({ record }, reason);

  // Whatever its Postgres looks like, a promotion may be under way.
  const deposed = known !== undefined && recordedPrimary(known) === view.self && !known.standby && !leads;
  if (deposed && !hasWrittenItsLast(view.postgres)) return step({ kind: "kill" }, `epoch ${record.epoch} has begun`);
  if (view.task) return step({ kind: "cancelTask" }, `epoch ${record.epoch} has begun`);

  // Only its own claim can name a member primary after `known`, and a forced claim ends its probation.
  const writes = leads && !record.standby;
  const claimed = writes && known !== undefined && !view.stored.repair;
  const probation = claimed ? undefined : view.stored.probation;
  const sync = writes ? record.sync : unsatisfiable(view.self);
  // Nothing rests on where the WAL of a standby cluster's leader ends, so that need not detach.
  const attaches = leads && record.standby && view.systemId === record.systemId && mayAttach(view, record);
  const upstream = attaches ? SOURCE : undefined;
  return store({ record, upstream, sync, probation }, reason);
}

const hasWrittenItsLast = (postgres: Postgres): boolean =>
  postgres.state === "stopped" || (postgres.state === "stopping" && postgres.end !== undefined);

function playRole(view: View): Decision {
  const { record } = view.stored;
  if (!record) return decideWithoutRecord(view);

  const rebuild = isRecordLost(view) ? rebuildRecord(view, record) : undefined;
  if (rebuild && rebuild.kind !== "wait") return rebuild;

  const decision = decideByLead(view, record);
  const writes = decision.kind === "step" && decision.step.kind === "write";
  if (writes && !canWrite(view))
    return rebuild ?? waitFor(`the API server, to record that ${decision.reason}`, apiServer);
  return rebuild && (decision.kind === "rest" || decision.kind === "wait") ? rebuild : decision;
}

function decideByLead(view: View, record: ClusterRecord): Decision {
  const { lead } = record;
  if (lead.kind === "election") return decideInElection(view, record, lead);
  if (lead.member === view.self) {
    if (lead.kind === "handover") return switchOver(view, record, lead);
    if (!record.standby) return decideAsPrimary(view, record);
  }
  const foreign = view.systemId !== undefined && view.systemId !== record.systemId && !view.stored.repair;
  if (foreign) return refuseForeignData(view);
  return lead.member === view.self ? decideAsStandbyLeader(view, record) : decideAsStandby(view, record, lead.member);
}

function refuseForeignData({ self, systemId }: View): Decision {
  return waitFor(`manual action: this member's volume holds another database system, ${systemId}`, {
    next: "nothing on the volume is touched",
    patienceMs: 0,
    remedy: `if that data is not needed, delete PVC ${self} and then its pod`,
  });
}

/** What has just failed is not tried again at once. */
function backOff(view: View, decision: Decision): Decision {
  if (decision.kind !== "step" && decision.kind !== "task") return decision;
  const { kind } = decision.kind === "step" ? decision.step : decision.task;
  const failure = view.failures[kind];
  if (!failure || view.now >= failure.at + backoff(failure.count)) return decision;
  return waitFor(`a retry of ${kind}, which failed: ${failure.message}`, readTheLog(view.self, "the agent retries"));
}
