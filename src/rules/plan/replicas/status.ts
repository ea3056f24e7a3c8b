// A PgReplica's status, derived afresh from each plan.
import type { ClusterStatus } from "../../../api/cluster-status.ts";
import type { PgReplica } from "../../../api/kinds.ts";
import type { ReplicaStatus } from "../../../api/replica.ts";
import { stall, type Stall } from "../finding.ts";
import { conditionsOf, type Verdict } from "../status/conditions.ts";
import { doneBy } from "../status/long-work.ts";
import { progressOf, stalledBy, type Progress } from "../status/progress.ts";
import type { ReplicaPlan } from "./plan.ts";
import { replicaSelector, type ReplicaSet } from "./sets.ts";

/** A status must stay small enough to be stored. */
const MOST_SUMMARIES = 64;

export interface ReplicaOutcome extends ReplicaPlan {
  /** The writes of its plan that the API server turned down. */
  refusals: Stall[];
}

export function replicaStatusOf(plan: ReplicaOutcome): ReplicaStatus {
  const { object, instances, like } = plan.set;
  const progress = instances.flatMap(({ name, report }) => doneBy(name, report?.progress));
  return {
    ...framed(object, verdictsOf(plan), like.now),
    instances: instances.length,
    readyInstances: instances.filter(({ ready }) => ready).length,
    members: instances.map(({ name, pod, state, report }) => ({
      name,
      node: pod?.spec?.nodeName,
      state: like.group.running || pod ? state : "Hibernated",
      lagBytes: report?.replay?.lagBytes,
      replayLagBytes: report?.replay?.replayLagBytes,
      lastCommit: state === "Stopped" ? report?.stop?.lastCommit : undefined,
    })),
    progress: progress.length > 0 ? progress : undefined,
  };
}

export function replicaStatusWithoutCluster(object: PgReplica, now: number): ReplicaStatus {
  const missing = stall(
    "NoCluster",
    `there is no PgCluster ${object.spec.cluster}`,
    "apply it, or delete this PgReplica",
  );
  return { ...framed(object, stalledBy([missing]), now), instances: 0, readyInstances: 0 };
}

function framed({ metadata, spec, status }: PgReplica, verdicts: Progress, now: number): ReplicaStatus {
  const { name, generation } = metadata;
  const selector = Object.entries(replicaSelector(spec.cluster, name)).map((pair) => pair.join("="));
  return {
    observedGeneration: generation ?? -1,
    selector: selector.join(","),
    conditions: conditionsOf(verdicts, { before: status?.conditions, now, generation }),
  };
}

function verdictsOf({ set, acts, waits, stalls, refusals }: ReplicaOutcome): Progress {
  const words = { reason: () => kindOfWork(set), atRest: () => atRest(set) };
  return progressOf({ acts, waits, stalls: [...refusals, ...stalls] }, words);
}

function kindOfWork({ object, instances }: ReplicaSet): string {
  if (object.spec.stopBefore) return "Stopping";
  if (instances.length !== object.spec.instances || instances.some(({ notes }) => !notes.joined)) return "Scaling";
  return instances.every(({ healthy }) => healthy) ? "Updating" : "Recovering";
}

function atRest({ object: { spec }, instances, like }: ReplicaSet): Verdict {
  if (!like.group.running) return [true, "Hibernated", `The pods are gone, as cluster ${like.name} hibernates.`];
  if (instances.length !== spec.instances || !instances.every(({ healthy }) => healthy))
    return [false, "Settling", "Not every replica is there yet."];
  if (spec.stopBefore)
    return [true, "Stopped", `Every commit before ${spec.stopBefore} is replayed, and no later one.`];
  return [true, "Ready", "Every replica runs as the spec asks."];
}

/** What the cluster's own status says of them. */
export function replicaSummaries(plans: ReplicaOutcome[]): ClusterStatus["replicas"] {
  const summaries = plans.map((plan) => {
    const { name, object, instances } = plan.set;
    const { Ready, Stalled } = verdictsOf(plan);
    const [, reason, message] = Ready;
    const { instances: wanted, delay } = object.spec;
    const readyInstances = instances.filter((each) => each.ready).length;
    return {
      name,
      instances: wanted,
      readyInstances,
      delay,
      reason,
      stalled: Stalled[0] || undefined,
      message: reason === "Ready" ? undefined : message,
    };
  });
  return summaries.length > 0 ? summaries.slice(0, MOST_SUMMARIES) : undefined;
}
