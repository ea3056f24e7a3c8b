// What a spec would do to a cluster, worked out by the planner's own rules before anything is applied.
import { announceRestore } from "../backups/bootstrap.ts";
import { presentInput } from "../configuration.ts";
import { importWarnings } from "../import/status.ts";
import { refuseMove } from "../lifecycle/sizes.ts";
import type { Stall } from "../finding.ts";
import { promotionWarnings } from "../standby-cluster/findings.ts";
import { plan, refusalsOf } from "../plan.ts";
import type { Snapshot } from "../snapshot.ts";
import { credentialWarnings } from "../sql/credential-problems.ts";
import { describeStall } from "../status/progress.ts";
import { tablespaceStalls } from "../tablespaces/status.ts";
import { poolerWarnings } from "../pooler/warnings.ts";
import { tlsWarnings } from "../tls.ts";
import { viewOf } from "../view.ts";
import { previewReplicas, type ReplicaPreview } from "./replicas.ts";
import { parameterMapsOf, unknownParameters } from "./parameter-names.ts";
import { forecast, type Forecast } from "./forecast.ts";
import { extensionRefusals, extensionWarnings, withTrialsPassed } from "../extensions/reconcile.ts";
import { snapshotWarnings } from "../snapshots/status.ts";
import { upgradeWarnings } from "../sides/status.ts";

export interface Preview extends Forecast {
  /** What a cluster with no volumes is restored from. */
  restore?: string;
  /** The other objects that are written, a sentence each. */
  objects: string[];
  refusals: Stall[];
  replicas: ReplicaPreview[];
  /** What is not refused, and should be known, a sentence or two each. */
  warnings: string[];
}

/** `snapshot.cluster` carries the spec in question, and `present` the one that is applied, if any. */
export function preview(
  snapshot: Snapshot,
  present?: Snapshot["cluster"],
  presentReplicas = snapshot.replicas,
): Preview {
  const {
    view,
    acts,
    replicas = [],
  } = plan({
    ...snapshot,
    // The probe before a switchover is no change of the cluster's.
    slices: undefined,
    cluster: { ...snapshot.cluster, spec: { ...snapshot.cluster.spec, paused: false } },
  });
  const given =
    presentInput(snapshot)?.postgres ??
    (present && plan({ ...snapshot, cluster: present }).view.configuration.postgres);
  const applied = { ...snapshot, cluster: present ?? snapshot.cluster, replicas: presentReplicas };
  const isNewImage = snapshot.cluster.spec.postgres.image !== present?.spec.postgres.image;
  const unknown = unknownParameters(view, parameterMapsOf(view), isNewImage);
  return {
    replicas: replicas.length > 0 ? previewReplicas(view, replicas, viewOf(applied, view.state), isNewImage) : [],
    ...forecast(withTrialsPassed(view), given),
    ...(snapshot.cluster.spec.paused && { held: "the cluster is paused" }),
    restore: view.everyone.length === 0 ? announceRestore(view) : undefined,
    objects: acts
      .filter(
        ({ writes }) =>
          writes.length > 0 &&
          writes.every(({ kind }) => ["services", "budgets", "deployments", "networkPolicies"].includes(kind)),
      )
      .map(({ message }) => message),
    refusals: [...refusalsOf(view), ...unknown.refusals, ...extensionRefusals(view), refuseMove(view)].filter(
      (each) => each !== undefined,
    ),
    warnings: [
      ...unknown.warnings,
      ...tlsWarnings(view),
      ...poolerWarnings(view.spec, present?.spec),
      ...tablespaceStalls(view).map(describeStall),
      ...extensionWarnings(view),
      ...credentialWarnings(view, present),
      ...promotionWarnings(view),
      ...importWarnings(view, present),
      ...upgradeWarnings(view),
      ...snapshotWarnings(view, present?.spec),
    ],
  };
}
