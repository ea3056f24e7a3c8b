// Stops that have nothing to do with who leads: hangs, ordered restarts and the end of the pod.
import { recordedPrimary } from "../wire/record.ts";
import { step, store, waitFor, type Decision } from "./decision.ts";
import { bestSuccessor, prepareHandover } from "./handover.ts";
import { isAvailable, leadingPostgres, others } from "./members.ts";
import { readTheLog } from "./outlooks.ts";
import { canWrite } from "./record.ts";
import { GRACE_MS, HUNG_AFTER_MS, SHUTDOWN_DEADLINE_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** How long a primary whose pod is ending tries to hand over. The rest of the grace period is for its shutdown. */
const HANDOVER_PATIENCE_MS = 20_000;

function shutDown(view: View, why: string): Decision {
  if (view.postgres.state === "stopping") return waitFor("Postgres to stop", readTheLog(view.self, "or it is killed"));
  return step({ kind: "shutDown", spare: others(view).filter((member) => isAvailable(view, member)) }, why);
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
  const order = view.orders.restart;
  if (order?.member !== view.self || order.id === view.stored.restarted) return undefined;
  if (view.stored.record?.lead.kind !== "primary") return undefined;
  if (view.postgres.state === "stopped") return store({ restarted: order.id }, "it has stopped for its restart");
  return shutDown(view, "a restart was ordered");
}

/** The way out of a pod that is ending. No answer means that the protocol still has work for this member. */
export function leave(view: View, since: number): Decision | undefined {
  const { record } = view.stored;
  const waited = view.now - since;
  const inTime = waited < HANDOVER_PATIENCE_MS && canWrite(view);

  const primary = leadingPostgres(view);
  const to = primary && bestSuccessor(view, primary);
  if (record?.lead.kind === "primary" && primary && to && inTime) {
    return prepareHandover(view, record, primary, { to, why: "its pod is ending" });
  }
  if (record?.lead.kind === "handover" && recordedPrimary(record) === view.self && inTime) return undefined;
  if (record?.lead.kind === "election" && view.now - view.times.epoch < GRACE_MS) return undefined;
  if (record?.sync.members.includes(view.self) && waited < GRACE_MS && view.postgres.state === "standby") {
    return waitFor("the primary to stop counting on it", readTheLog(view.self, "then it stops"));
  }

  if (view.task) return step({ kind: "cancelTask" }, "its pod is ending");
  if (view.postgres.state !== "stopped") return shutDown(view, "its pod is ending");
  return step({ kind: "exit" }, "its pod is ending");
}
