// Stops that have nothing to do with who leads: hangs, ordered restarts, fences and the end of the pod.
import { recordedPrimary } from "../wire/record.ts";
import { rest, step, store, waitFor, write, type Decision } from "./decision.ts";
import { bestSuccessor, prepareHandover } from "./handover.ts";
import { isRecordLost, rebuildRecord } from "./lost-record.ts";
import {
  isAvailable,
  isFenced,
  isHibernating,
  isStillCountedOn,
  leadingPostgres,
  orderInForce,
  others,
  reachable,
} from "./members.ts";
import { readTheLog } from "./outlooks.ts";
import { canWrite, openElection } from "./record.ts";
import { ENDPOINTS_SETTLE_MS, GRACE_MS, HUNG_AFTER_MS, SHUTDOWN_DEADLINE_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** How long a primary that must stop tries to hand over. The rest of a pod's grace period is for its shutdown. */
const HANDOVER_PATIENCE_MS = 20_000;

function shutDown(view: View, why: string): Decision {
  if (view.postgres.state === "stopping") return waitFor("Postgres to stop", readTheLog(view.self, "or it is killed"));
  return step({ kind: "shutDown", spare: others(view).filter((member) => reachable(view, member)) }, why);
}

export function killIfHung({ postgres, times, now, orders }: View): Decision | undefined {
  if (postgres.state === "stopped") return undefined;
  if (postgres.state === "stopping") {
    const overdue = now - times.postgres > SHUTDOWN_DEADLINE_MS;
    return overdue ? step({ kind: "kill" }, "its shutdown takes too long") : undefined;
  }
  const unanswered = now - Math.max(times.answered, times.awake, times.started);
  const hung = unanswered > Math.max(HUNG_AFTER_MS, orders.detectAfterMs);
  return hung ? step({ kind: "kill" }, "the postmaster answers no connection") : undefined;
}

export function restartIfOrdered(view: View): Decision | undefined {
  const order = orderInForce(view, "restart");
  if (order?.member !== view.self || order.id === view.stored.restarted) return undefined;
  if (view.stored.record?.lead.kind !== "primary") return undefined;
  if (view.postgres.state === "stopped") return store({ restarted: order.id }, "it has stopped for its restart");
  return shutDown(view, "a restart was ordered");
}

/** The way out of a pod that is ending. No answer means that the protocol still has work for this member. */
export function leave(view: View, since: number): Decision | undefined {
  const why = "its pod is ending";
  const lead = view.stored.record?.lead;
  if (isHandingOver(view) && view.now - since < HANDOVER_PATIENCE_MS) return undefined;
  if (lead?.kind === "election" && view.now - view.times.epoch < GRACE_MS) return undefined;
  // Deleting the pod has just changed its endpoint, so a route that moved now would take effect late.
  const primary = leadingPostgres(view);
  if (primary && bestSuccessor(view, primary) && view.now - since < ENDPOINTS_SETTLE_MS) {
    return waitFor("its endpoints to settle", readTheLog(view.self, "then it hands over"));
  }
  return withdraw(view, since, why) ?? step({ kind: "exit" }, why);
}

/** A fenced member keeps Postgres stopped. Its heartbeats go on, and in an election they carry its ballot. */
export function stayFenced(view: View): Decision | undefined {
  if (view.stored.record?.succession?.superseded.includes(view.self)) {
    const why = "other data has taken the place of its own";
    return view.postgres.state === "stopped" ? rest(why) : step({ kind: "kill" }, why);
  }
  if (!isFenced(view, view.self) || isHandingOver(view)) return undefined;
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

function isHandingOver(view: View): boolean {
  const lead = view.stored.record?.lead;
  return lead?.kind === "handover" && lead.member === view.self;
}

/** The next move towards stopping Postgres with the least harm to the cluster, until it has stopped. */
function withdraw(view: View, since: number, why: string): Decision | undefined {
  const { postgres } = view;
  const { record } = view.stored;
  const inTime = view.now - since < HANDOVER_PATIENCE_MS;

  const primary = leadingPostgres(view);
  if (record?.lead.kind === "primary" && primary && inTime && hasSuccessor(view)) {
    // It serves while it waits, so a passing doubt is no reason to do without the handover.
    const to = bestSuccessor(view, primary);
    if (to && canWrite(view)) return prepareHandover(view, record, primary, { to, why });
    const what = to ? "the API server, to hand over" : "a standby to catch up, to hand over to it";
    return waitFor(what, readTheLog(view.self, "otherwise it stops without a handover"));
  }
  if (isHibernating(view) && postgres.state === "standby" && postgres.streaming && inTime) {
    return waitFor("the primary's last WAL", readTheLog(view.self, "then it stops"));
  }
  if (record && isStillCountedOn(view, record, since)) {
    return waitFor("the primary to stop counting on it", readTheLog(view.self, "then it stops"));
  }
  if (view.task) return step({ kind: "cancelTask" }, why);
  return postgres.state === "stopped" ? undefined : shutDown(view, why);
}
