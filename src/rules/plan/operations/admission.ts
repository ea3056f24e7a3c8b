// Whether an operation may begin, and whether it must end before it is done.
import { parseDuration } from "../../../api/duration.ts";
import type { PgOperation } from "../../../api/kinds.ts";
import { isStandbyCluster } from "../standby-cluster/input.ts";
import { timestamp } from "../status/conditions.ts";
import type { View } from "../view.ts";
import { complete, failed, type Advance, type Verb } from "./verb.ts";
import { describeStall } from "../status/progress.ts";
import type { Stall } from "../finding.ts";

export function refusalOf(view: View, { metadata, spec, status }: PgOperation, verb: Verb): Advance | undefined {
  const { cluster, name, record } = view;
  // Whatever has become of its status, the record knows that it was done.
  if (record?.succession && record.succession.id === metadata.uid) return complete("The new data has taken over");
  if (spec.cancel) return failed("Cancelled", "The operation was cancelled before it began");
  if (spec.clusterUID !== undefined && spec.clusterUID !== cluster.metadata.uid) {
    return failed(
      "OtherCluster",
      `The operation is for the cluster with UID ${spec.clusterUID}, but ${name} has ${cluster.metadata.uid}`,
    );
  }
  // An operation never runs twice, even if the operator's state has been lost.
  return status?.startTime ? PROGRESS_LOST : verb.refusal?.(view);
}

/** For a verb that cannot begin while the cluster has this stall. */
export const refusedBy = (stall: Stall | undefined): Advance | undefined =>
  stall && failed(stall.reason, describeStall(stall));

export const PROGRESS_LOST = failed(
  "Interrupted",
  "The operation had begun, and its progress was lost. Create another",
);

export function holdOf(view: View, operation: PgOperation, verb: Verb): string | undefined {
  const { spec, now, name } = view;
  const runAt = Date.parse(operation.spec.runAt ?? "");
  if (runAt > now) return `Scheduled for ${timestamp(runAt)}`;
  if (spec.paused) return `Waiting until ${name} is no longer paused`;
  if (spec.hibernate) return `Waiting until ${name} no longer hibernates`;
  return verb.hold ? verb.hold(view) : usualHold(view);
}

export const usualHold = (view: View): string | undefined =>
  isStandbyCluster(view) ? `Waiting until ${view.name} is promoted` : holdForMembers(view);

export const holdForMembers = ({ everyone, name }: View): string | undefined =>
  everyone.length === 0 ? `Waiting until ${name} has members` : undefined;

export const expiry = ({ spec }: PgOperation, since: number): number =>
  spec.timeout ? since + parseDuration(spec.timeout) : Infinity;

export function cutShort(view: View, operation: PgOperation, since: number): Advance | undefined {
  const { cancel, timeout } = operation.spec;
  if (cancel) return failed("Cancelled", "The operation was cancelled");
  if (view.now >= expiry(operation, since)) return failed("TimedOut", `The operation did not finish within ${timeout}`);
  const replacesData = operation.spec.restore ?? operation.spec.majorUpgrade ?? operation.spec.rollbackUpgrade;
  if (replacesData && isStandbyCluster(view)) return failed("StandsBy", "The cluster has become a standby cluster");
  return view.spec.hibernate ? failed("Hibernated", "The cluster was told to hibernate") : undefined;
}
