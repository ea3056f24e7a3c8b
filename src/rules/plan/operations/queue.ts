// One operation at a time for each cluster, in order of creation.
import type { PgOperation } from "../../../api/kinds.ts";
import { act, type Act, type Finding } from "../finding.ts";
import { isPastReturn } from "../following/promotion.ts";
import type { RunningOperation } from "../memo.ts";
import { freshPins } from "../rollout/pins.ts";
import { hasLanded } from "../succession.ts";
import type { View } from "../view.ts";
import { cutShort, expiry, holdOf, refusalOf } from "./admission.ts";
import { failed, isFinished, type Progress } from "./status.ts";
import { advance } from "./verbs.ts";

export interface OperationsPlan {
  /** What the running operation needs of the cluster. */
  finding?: Finding;
  progress: { operation: PgOperation; progress: Progress }[];
  /** The running operation is cut short, so nothing more may be stopped on its behalf. */
  ending?: boolean;
  /** The next `runAt` or timeout. */
  wakeAt?: number;
}

export function planOperations(view: View): OperationsPlan {
  const run = view.memo.operation;
  const unfinished = view.operations.filter((operation) => !isFinished(operation));
  // A drill stops nothing, and has a queue of its own.
  const open = unfinished.filter(({ spec }) => !spec.verifyBackup).sort(byUrgency(view));
  const current = open.find(({ metadata }) => metadata.uid === run?.uid);
  const next = open.find(
    (operation) => operation !== current && !refusalOf(view, operation) && !holdOf(view, operation),
  );

  const plan: OperationsPlan = { progress: [] };
  for (const operation of open) {
    if (run && operation === current) {
      const { finding, ...progress } = advance(view, operation.spec, run);
      const ending = progress.phase === "Running" ? interruption(view, operation, run, next) : undefined;
      if (ending) plan.ending = true;
      else plan.finding = finding;
      plan.progress.push({ operation, progress: { ...progress, ...ending, since: run.since } });
    } else {
      const message = holdOf(view, operation) ?? `It waits for operation ${(current ?? next)?.metadata.name}`;
      const starts = operation === next && !current && !view.memo.succession;
      if (starts) plan.finding = begin(view, operation);
      const progress = refusalOf(view, operation) ?? { phase: "Pending", message: starts ? "It is starting" : message };
      plan.progress.push({ operation, progress });
    }
  }
  const times = [
    ...unfinished.map(({ spec }) => Date.parse(spec.runAt ?? "")),
    current && run ? expiry(current, run.since) : NaN,
  ];
  const ahead = times.filter((time) => time > view.now && Number.isFinite(time));
  return { ...plan, wakeAt: ahead.length > 0 ? Math.min(...ahead) : undefined };
}

/** A forced failover and a rollback are the ways out when nothing else moves, so they go first. */
function byUrgency({ memo }: View): (a: PgOperation, b: PgOperation) => number {
  const key = ({ spec, metadata }: PgOperation): string =>
    `${spec.failover ? 0 : spec.rollbackUpgrade && memo.upgrade ? 1 : 2} ${metadata.creationTimestamp} ${metadata.name}`;
  return (a, b) => (key(a) < key(b) ? -1 : 1);
}

function interruption(
  view: View,
  operation: PgOperation,
  run: RunningOperation,
  next?: PgOperation,
): Progress | undefined {
  const overtaken =
    (next?.spec.failover && !operation.spec.failover) ||
    (next?.spec.rollbackUpgrade && view.memo.upgrade && !operation.spec.failover && !operation.spec.rollbackUpgrade);
  const ending = overtaken
    ? failed("Superseded", `The ${next.spec.failover ? "failover" : "rollback"} ${next.metadata.name} went ahead of it`)
    : cutShort(view, operation, run.since);
  // New data that has taken over cannot be taken back by a cancellation, and the status must not say that it was.
  if (!ending || view.memo.succession?.commit || isPastReturn(view.memo.promotion)) return undefined;
  return hasLanded(view, run)
    ? { phase: "Complete", message: "The new data had taken over before it could be stopped" }
    : ending;
}

function begin(view: View, { metadata, spec }: PgOperation): Act {
  const members = view.members.toSorted((a, b) => Number(a.isPrimary) - Number(b.isPrimary));
  const options = spec.restart ?? spec.securityUpgrade;
  const pods = spec.restart ? members.flatMap(({ pod }) => pod?.metadata.uid ?? []) : [];
  const operation: RunningOperation = {
    uid: metadata.uid ?? "",
    since: view.now,
    members: members.map(({ name }) => name),
    formerPins: spec.securityUpgrade && view.pins,
    rollout: options && { method: options.method ?? view.spec.updates.method, pods },
  };
  const { toolkit, defaultImage } = freshPins(view, view.pins.version);
  const pins = spec.securityUpgrade ? { ...view.pins, toolkit, defaultImage, digests: undefined } : view.pins;
  return act("OperationStarted", `Starting operation ${metadata.name}`, {
    remember: (memo) => ({ ...memo, operation, pins }),
  });
}
