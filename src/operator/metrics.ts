// Each cluster's status, as metrics. Unlike an agent's, these are there while the cluster's pods are not.
import type { PgCluster } from "../api/kinds.ts";
import { CLUSTER_LABEL, Metrics, type Labels } from "../drivers/prometheus/metrics.ts";

export interface Tally {
  clusters: PgCluster[];
  passes: { count: number; failed: number; seconds: number };
  rollouts: { running: number; waiting: number };
  unreadNamespaces: number;
}

/** An operator that does not lead has no tally. */
export function operatorMetrics(tally: Tally | undefined, now: number): Metrics {
  const metrics = new Metrics();
  metrics.addProcess();
  metrics.add("howdah_operator_leading", "Whether this operator holds the lease.", tally !== undefined);
  metrics.add("howdah_operator_passes_total", "Passes over a cluster.", tally?.passes.count);
  metrics.add("howdah_operator_failed_passes_total", "Those that failed.", tally?.passes.failed);
  metrics.add("howdah_operator_pass_seconds_total", "The time that they took.", tally?.passes.seconds);
  metrics.add("howdah_operator_rollouts_running", "Clusters that hold a turn to roll out.", tally?.rollouts.running);
  metrics.add("howdah_operator_rollouts_waiting", "Clusters that wait for one.", tally?.rollouts.waiting);
  metrics.add(
    "howdah_operator_unread_namespaces",
    "Those that it is to serve, and has not yet read.",
    tally?.unreadNamespaces,
  );
  for (const cluster of tally?.clusters ?? []) addCluster(metrics, cluster, now);
  return metrics;
}

function addCluster(metrics: Metrics, { metadata, spec, status }: PgCluster, now: number): void {
  const add = (name: string, help: string, value: number | boolean | undefined, labels?: Labels): boolean =>
    metrics.add(`howdah_cluster_${name}`, help, value, {
      labels: { namespace: metadata.namespace, [CLUSTER_LABEL]: metadata.name, ...labels },
    });
  const ageOf = (time: string): number => Math.max(now - Date.parse(time), 0) / 1000;

  add("instances", "The members that the spec asks for.", spec.hibernate ? 0 : spec.instances);
  add("ready_instances", "The members that serve or stream.", status?.readyInstances);
  add("pending_changes", "Changes that await a restart.", status?.pending?.length ?? 0);
  add(
    "waiting_seconds",
    "How long its present wait has lasted.",
    status?.waitingFor ? ageOf(status.waitingFor.since) : 0,
  );
  for (const { type, status: holds, reason } of status?.conditions ?? []) {
    add("condition", "Whether the condition is true.", holds === "True", { condition: type, reason });
  }
  for (const { name: repository, lastDrill } of status?.repositories ?? []) {
    add("drill_age_seconds", "The age of the last restore drill.", lastDrill && ageOf(lastDrill.time), { repository });
    add("drill_passed", "Whether it passed.", lastDrill?.passed, { repository });
    add("drill_restore_seconds", "How long its restore took.", lastDrill?.restoreSeconds, { repository });
  }
}
