// Carries out the plans of a cluster's PgReplicas, and writes their status.
import type { Condition } from "../api/fields.ts";
import { pgReplicas, trueCondition, type PgReplica } from "../api/kinds.ts";
import type { ReplicaStatus } from "../api/replica.ts";
import { SECOND } from "../rules/plan/finding.ts";
import type { Plan } from "../rules/plan/plan.ts";
import { replicaStatusOf, replicaStatusWithoutCluster, type ReplicaOutcome } from "../rules/plan/replicas/status.ts";
import { carryOut } from "./carry-out.ts";
import type { Context } from "./context.ts";
import { recordEvent } from "./events.ts";
import { writeStatus } from "./write-status.ts";

/** What the API server refuses for one holds up no other. */
export async function carryOutReplicas(context: Context, { view, replicas = [] }: Plan): Promise<ReplicaOutcome[]> {
  const outcomes: ReplicaOutcome[] = [];
  for (const plan of replicas) outcomes.push({ ...plan, refusals: await carryOut(context, view.cluster, plan.acts) });
  return outcomes;
}

export async function publishReplicas(context: Context, outcomes: ReplicaOutcome[]): Promise<void> {
  for (const outcome of outcomes) await publish(context, outcome.set.object, replicaStatusOf(outcome));
}

export async function stallOrphanedReplicas(context: Context, key: string): Promise<void> {
  for (const object of context.caches.replicas.group(key))
    await publish(context, object, replicaStatusWithoutCluster(object, Date.now()));
}

/** The rules about an ailing replica turn with time alone. */
export function nextLookAtReplicas(outcomes: ReplicaOutcome[]): number {
  const isTroubled = outcomes.some(({ waits, stalls, refusals }) => waits.length + stalls.length + refusals.length > 0);
  return isTroubled ? 5 * SECOND : Infinity;
}

async function publish(context: Context, object: PgReplica, status: ReplicaStatus): Promise<void> {
  if (!(await writeStatus(context, pgReplicas, context.caches.replicas, object, status))) return;
  const stallOf = (each?: ReplicaStatus): Condition | undefined =>
    trueCondition({ ...object, status: each }, "Stalled");
  const stalled = stallOf(status);
  if (stalled && stalled.reason !== stallOf(object.status)?.reason)
    recordEvent(context, pgReplicas, object, { type: "Warning", reason: stalled.reason, message: stalled.message });
}
