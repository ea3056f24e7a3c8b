// One operation at a time for each cluster, in order of creation.
import { parseDuration } from "../../api/duration.ts";
import type { PgOperation } from "../../api/kinds.ts";
import { timestamp } from "../conditions.ts";
import { act, type Act, type Finding } from "../finding.ts";
import type { RunningOperation } from "../memo.ts";
import { freshPins } from "../pins.ts";
import type { View } from "../view.ts";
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
  const open = view.operations.filter((operation) => !isFinished(operation)).sort(byUrgency);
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
      const starts = operation === next && !current;
      if (starts) plan.finding = begin(view, operation);
      const progress = refusalOf(view, operation) ?? { phase: "Pending", message: starts ? "It is starting" : message };
      plan.progress.push({ operation, progress });
    }
  }
  const times = [...open.map(({ spec }) => Date.parse(spec.runAt ?? "")), current && run ? expiry(current, run) : NaN];
  const ahead = times.filter((time) => time > view.now && Number.isFinite(time));
  return { ...plan, wakeAt: ahead.length > 0 ? Math.min(...ahead) : undefined };
}

/** A forced failover is the way out when nothing else moves, so it goes first. */
function byUrgency(a: PgOperation, b: PgOperation): number {
  const key = ({ spec, metadata }: PgOperation): string =>
    `${spec.failover ? 0 : 1} ${metadata.creationTimestamp} ${metadata.name}`;
  return key(a) < key(b) ? -1 : 1;
}

function refusalOf({ cluster, name }: View, { spec, status }: PgOperation): Progress | undefined {
  if (spec.cancel) return failed("Cancelled", "It was cancelled before it began");
  if (spec.clusterUID !== undefined && spec.clusterUID !== cluster.metadata.uid) {
    return failed(
      "OtherCluster",
      `It is for the cluster with UID ${spec.clusterUID}, but ${name} has ${cluster.metadata.uid}`,
    );
  }
  // An operation never runs twice, even if the memo has been lost.
  if (status?.startTime) return failed("Interrupted", "It had begun, and its progress was lost. Create another");
  return undefined;
}

function holdOf({ spec, now, name, everyone }: View, operation: PgOperation): string | undefined {
  const runAt = Date.parse(operation.spec.runAt ?? "");
  if (runAt > now) return `It runs at ${timestamp(runAt)}`;
  if (spec.paused) return `It waits until ${name} is no longer paused`;
  if (spec.hibernate) return `It waits until ${name} no longer hibernates`;
  return everyone.length === 0 ? `It waits until ${name} has members` : undefined;
}

const expiry = ({ spec }: PgOperation, run: RunningOperation): number =>
  spec.timeout ? run.since + parseDuration(spec.timeout) : Infinity;

function interruption(
  view: View,
  operation: PgOperation,
  run: RunningOperation,
  next?: PgOperation,
): Progress | undefined {
  const { cancel, timeout, failover } = operation.spec;
  if (cancel) return failed("Cancelled", "It was cancelled");
  if (view.now >= expiry(operation, run)) return failed("TimedOut", `It did not finish within ${timeout}`);
  if (view.spec.hibernate) return failed("Hibernated", "The cluster was told to hibernate");
  if (next?.spec.failover && !failover)
    return failed("Superseded", `The failover ${next.metadata.name} went ahead of it`);
  return undefined;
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
  const pins = spec.securityUpgrade ? { ...view.pins, toolkit, defaultImage } : view.pins;
  return act("OperationStarted", `Starting operation ${metadata.name}`, {
    remember: (memo) => ({ ...memo, operation, pins }),
  });
}
