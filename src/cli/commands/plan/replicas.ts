// The plan of a PgReplica's manifest.
import { pgClusters, type PgCluster, type PgReplica } from "../../../api/kinds.ts";
import { stall } from "../../../rules/plan/finding.ts";
import { preview } from "../../../rules/plan/preview/preview.ts";
import type { ReplicaPreview } from "../../../rules/plan/preview/replicas.ts";
import { describeStall } from "../../../rules/plan/status/progress.ts";
import type { PlanView } from "../../model/console.ts";
import { observationOf, readSurroundings } from "../../observe.ts";
import type { Session } from "../../session.ts";
import { paragraphs } from "../../table.ts";
import { printable } from "../../terminal.ts";
import { differences, type Difference } from "./differences.ts";
import { effectsTable, fieldLines, memberView } from "./text.ts";

export interface ReplicaFilePlan extends ReplicaPreview {
  kind: "PgReplica";
  namespace: string;
  exists: boolean;
  differences: Difference[];
}

/** `clusters` are those that the same files would apply. */
export async function planReplica(
  session: Session,
  { applied, live }: { applied: PgReplica; live?: PgReplica },
  clusters: PgCluster[],
): Promise<ReplicaFilePlan> {
  const { client, namespace } = session;
  const [{ name }, ref] = [applied.metadata, { namespace, name: applied.spec.cluster }];
  const [present, surroundings] = await Promise.all([client.get(pgClusters, ref), readSurroundings(session, ref.name)]);
  const inFiles = clusters.find(({ metadata }) => metadata.name === ref.name && metadata.namespace === namespace);
  const cluster = present && inFiles ? { ...present, spec: inFiles.spec } : (present ?? inFiles);
  const changes = live ? differences(live.spec, applied.spec, "spec") : [];
  const head = { kind: "PgReplica", name, namespace, exists: live !== undefined, differences: changes } as const;

  const snapshot = cluster && observationOf(cluster, surroundings).snapshot;
  const others = surroundings.replicas?.filter(({ metadata }) => metadata.name !== name) ?? [];
  const previews = snapshot && preview({ ...snapshot, replicas: [...others, applied] }, present, surroundings.replicas);
  const missing = stall("NoCluster", `there is no PgCluster ${ref.name}`, "apply it too, or correct spec.cluster");
  const outcome = previews?.replicas.find((each) => each.name === name);
  return { members: [], added: 0, warnings: [], refusals: [missing], ...outcome, ...head };
}

export function replicaPlanView(plan: ReplicaFilePlan): PlanView {
  const { name, namespace, exists, differences: changes, members, added } = plan;
  const verdict = !exists ? "would be created." : changes.length > 0 ? "would change:" : "would not change.";
  const consequences = [
    ...(added > 0 ? [`${added} ${added === 1 ? "replica is" : "replicas are"} added.`] : []),
    ...plan.warnings.map((warning) => `Warning: ${warning}`),
    ...plan.refusals.map((refusal) => `Refused: ${describeStall(refusal)}`),
  ];
  const headline = `PgReplica ${name} in ${namespace} ${verdict}`;
  const affected = members.filter(({ effect }) => effect !== "none");
  return { headline, fields: fieldLines(changes), members: affected.map(memberView), consequences };
}

export function replicaPlanText(plan: ReplicaFilePlan): string {
  const { headline, fields, consequences } = replicaPlanView(plan);
  return paragraphs(
    [headline, ...fields].join("\n  "),
    effectsTable("REPLICA", plan.members),
    printable(consequences.join("\n")),
  );
}
