// Stops that have nothing to do with who leads: hangs, ordered restarts, fences and the end of the pod.
import { recordedPrimary, type ClusterRecord } from "../../wire/record.ts";
import { rest, step, store, waitFor, write, type Decision } from "./decision.ts";
import { diskAllowance } from "./disk-stall.ts";
import { bestSuccessor, prepareSwitchover } from "./switchover.ts";
import { isRecordLost, rebuildRecord } from "./lost-record.ts";
import {
  hasListened,
  isAvailable,
  isFenced,
  isHibernating,
  isStillCountedOn,
  feedingPostgres,
  lastPrimary,
  others,
  pendingRestart,
  reachable,
} from "./members.ts";
import { readTheLog } from "./outlooks.ts";
import { canWrite, openElection } from "./record.ts";
import { checkpointFirst, killIfShutdownStalls, whileItAdvances } from "./shutdown.ts";
import { receivesWal } from "./spool.ts";
import { ENDPOINTS_SETTLE_MS, GRACE_MS, HUNG_AFTER_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** How long a primary that must stop tries to switch over. The rest of a pod's grace period is for its shutdown. */
const SWITCHOVER_PATIENCE_MS = 20_000;

function shutDown(view: View, why: string): Decision {
  if (view.postgres.state === "stopping")
    return waitFor(
      "Postgres to stop",
      whileItAdvances(view.self, "Postgres is killed if the shutdown stops making progress"),
    );
  return step({ kind: "shutDown", spare: others(view).filter((member) => reachable(view, member)) }, why);
}

export function killIfHung(view: View): Decision | undefined {
  const { postgres, times, now, orders } = view;
  if (postgres.state === "stopped") return undefined;
  if (postgres.state === "stopping") return killIfShutdownStalls(view);
  const unanswered = now - Math.max(times.answered, times.awake, times.started, times.unstalled);
  const hung = unanswered > Math.max(HUNG_AFTER_MS, orders.detectAfterMs + diskAllowance(view));
  return hung ? step({ kind: "kill" }, "the postmaster answers no connection") : undefined;
}

export function restartIfOrdered(view: View): Decision | undefined {
  const restarted = pendingRestart(view);
  const { record } = view.stored;
  if (!restarted || !record) return undefined;
  if (view.postgres.state === "stopped") return store({ restarted }, "Postgres has stopped for its restart");
  if (hasStandIn(view, record) && isStillCountedOn(view, record, view.times.ordered)) {
    return waitFor(
      "the primary to make another standby synchronous",
      readTheLog(view.self, "then this member restarts"),
    );
  }
  const checkpoint = checkpointFirst(view);
  // A checkpoint may take long, and the primary has its duties meanwhile.
  if (checkpoint?.kind === "wait") return undefined;
  return checkpoint ?? shutDown(view, "a restart was ordered");
}

/** Whether commits need this standby only because another, which is nearer to the primary, is kept out of the set. */
function hasStandIn(view: View, record: ClusterRecord): boolean {
  const { members, required } = record.sync;
  const isSpare = (member: string): boolean =>
    member !== lastPrimary(record) && !members.includes(member) && isAvailable(view, member);
  return members.length === required && others(view).some(isSpare);
}

/** The way out of a pod that is ending. No answer means that the protocol still has work for this member. */
export function leave(view: View, since: number): Decision | undefined {
  const why = "its pod is terminating";
  const lead = view.stored.record?.lead;
  if (isSwitchingOver(view) && view.now - since < SWITCHOVER_PATIENCE_MS) return undefined;
  if (lead?.kind === "election" && view.now - view.times.epoch < GRACE_MS) return undefined;
  // Deleting the pod has just changed its endpoint, so a route that moved now would take effect late.
  const primary = feedingPostgres(view);
  if (primary && bestSuccessor(view, primary) && view.now - since < ENDPOINTS_SETTLE_MS) {
    return waitFor("the Services' endpoints to settle", readTheLog(view.self, "then this member switches over"));
  }
  return withdraw(view, since, why) ?? step({ kind: "exit" }, why);
}

/** A fenced member keeps Postgres stopped. Its heartbeats go on, and in an election they carry its ballot. */
export function stayFenced(view: View): Decision | undefined {
  if (view.stored.record?.succession?.superseded.includes(view.self)) {
    const why = "a restore or an upgrade has replaced this member's data";
    return view.postgres.state === "stopped" ? rest(why) : step({ kind: "kill" }, why);
  }
  if (!isFenced(view, view.self) || isSwitchingOver(view)) return undefined;
  const why = "it is fenced";
  const stopping = withdraw(view, view.times.ordered, why);
  if (stopping) return stopping;

  const { record } = view.stored;
  if (!record || isHibernating(view)) return rest(why);
  const rebuild = isRecordLost(view) ? rebuildRecord(view, record) : undefined;
  if (rebuild?.kind === "step") return rebuild;

  // It found no successor in time, or its cluster is waking without it.
  if (recordedPrimary(record) === view.self && hasSuccessor(view) && canWrite(view)) {
    return write(openElection(view, record, `${view.self} is fenced`));
  }
  return rest(why);
}

const hasSuccessor = (view: View): boolean => others(view).some((member) => isAvailable(view, member));

function isSwitchingOver(view: View): boolean {
  const lead = view.stored.record?.lead;
  return lead?.kind === "handover" && lead.member === view.self;
}

/** The next move towards stopping Postgres with the least harm to the cluster, until it has stopped. */
function withdraw(view: View, since: number, why: string): Decision | undefined {
  const { postgres } = view;
  const { record } = view.stored;
  const inTime = view.now - since < SWITCHOVER_PATIENCE_MS;

  const primary = feedingPostgres(view);
  // An agent that has just begun knows of no successor, nor of any standby that is owed the last WAL.
  if (primary && inTime && !hasListened(view))
    return waitFor("a heartbeat from the other members", readTheLog(view.self, "otherwise this member stops"));
  if (record?.lead.kind === "primary" && primary && inTime && hasSuccessor(view)) {
    // It serves while it waits, so a passing doubt is no reason to do without the switchover.
    const to = bestSuccessor(view, primary);
    if (to && canWrite(view)) return prepareSwitchover(view, record, primary, { to, why });
    const what = to ? "the API server, to switch over" : "a standby to catch up, for a switchover";
    return waitFor(what, readTheLog(view.self, "otherwise this member stops without a switchover"));
  }
  // When the whole cluster stops, nobody waits to take over, and no grace period runs out.
  const unhurried = isHibernating(view) && view.leavingSince === undefined;
  const awaitsPrimary = inTime || (unhurried && record !== undefined && reachable(view, lastPrimary(record)));
  if (isHibernating(view) && receivesWal(view) && awaitsPrimary && !record?.standby) {
    return waitFor("the primary's last WAL", whileItAdvances(view.self, "then this member stops"));
  }
  if (record && isStillCountedOn(view, record, since)) {
    return waitFor(
      "the primary to remove this member from the synchronous standbys",
      readTheLog(view.self, "then this member stops"),
    );
  }
  // A checkpoint cannot be called off. The shutdown ends the wait for it.
  const checkpoints = view.task === "checkpoint" && postgres.state !== "stopped";
  if (view.task && !checkpoints) return step({ kind: "cancelTask" }, why);
  if (postgres.state === "stopped") return undefined;
  return (inTime || unhurried ? checkpointFirst(view) : undefined) ?? shutDown(view, why);
}
