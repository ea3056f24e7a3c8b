// A new cluster, and an edit of one: the dry run, the plan, and the write.
import { readDocuments } from "../../../api/documents.ts";
import { API_VERSION, pgClusters, type PgCluster } from "../../../api/kinds.ts";
import { isForbidden } from "../../../drivers/kubernetes/errors.ts";
import { readClusters, type ClusterManifest } from "../../commands/plan/documents.ts";
import { planCluster } from "../../commands/plan/plan-files.ts";
import { dangerOf, planView } from "../../commands/plan/text.ts";
import type { Draft } from "../../model/console.ts";
import { clusterManifest } from "../../model/manifests.ts";
import { clustersPath, FIELD_MANAGER, ifAllowed, requireCluster, type Session } from "../../session.ts";
import { toYaml } from "../../yaml.ts";
import { refusalByPlan, refusalOf, type Change } from "./change.ts";
import { checkedSpec } from "./own-check.ts";

export function draftOf({ metadata, spec }: PgCluster): Draft {
  return {
    yaml: toYaml(clusterManifest(metadata, spec)),
    uid: metadata.uid ?? "",
    generation: metadata.generation ?? 0,
  };
}

export function onlyCluster(yaml: string): ClusterManifest {
  const [manifest, ...others] = readClusters(Buffer.from(yaml), "The YAML");
  if (!manifest || others.length > 0 || readDocuments(Buffer.from(yaml), "").filter(({ value }) => value).length > 1) {
    throw new Error(`The YAML must have one ${pgClusters.kind} and nothing else. Apply other objects with kubectl.`);
  }
  return manifest;
}

/** A misspelt field is an error, where Kubernetes would drop it in silence. */
const strictly = (dryRun: boolean): Record<string, string | undefined> => ({
  fieldValidation: "Strict",
  fieldManager: FIELD_MANAGER,
  dryRun: dryRun ? "All" : undefined,
});

export async function creation(session: Session, manifest: ClusterManifest | PgCluster): Promise<Change> {
  const { client, namespace } = session;
  const cluster = manifest.metadata.name;
  const body = { ...manifest, metadata: { ...manifest.metadata, namespace } };
  const send = (dryRun: boolean): Promise<PgCluster> =>
    client.request({ method: "POST", path: clustersPath(namespace), query: strictly(dryRun), body });
  return {
    cluster,
    yaml: toYaml(body),
    ...(await reviewed(session, send(true), { metadata: { name: cluster, namespace }, spec: manifest.spec })),
    async apply() {
      const created = await send(false);
      return { namespace, cluster, generation: created.metadata.generation, created };
    },
  };
}

export async function edit(session: Session, live: PgCluster, draft: Draft): Promise<Change> {
  const { client, namespace } = session;
  const cluster = live.metadata.name;
  const { metadata, spec } = onlyCluster(draft.yaml);
  const { name, namespace: stated = namespace, ...more } = metadata;
  if (name !== cluster || stated !== namespace || Object.keys(more).length > 0) {
    throw new Error(`Only the spec of ${cluster} can be edited here. Leave its metadata as it was.`);
  }
  const send = async (dryRun: boolean): Promise<PgCluster> => {
    const { uid, generation } = (await requireCluster(session, cluster)).metadata;
    if (uid !== draft.uid || generation !== draft.generation) {
      throw new Error(`Somebody has changed ${cluster} since you began. Copy your edit, and begin again.`);
    }
    // The resource version would not do as the condition: it changes with each status.
    const body = [
      { op: "test", path: "/metadata/uid", value: uid },
      { op: "test", path: "/metadata/generation", value: generation },
      { op: "replace", path: "/spec", value: spec ?? {} },
    ];
    const path = `${clustersPath(namespace)}/${cluster}`;
    return client.request({
      method: "PATCH",
      path,
      query: strictly(dryRun),
      body,
      contentType: "application/json-patch+json",
    });
  };
  return {
    cluster,
    yaml: toYaml({ apiVersion: API_VERSION, kind: pgClusters.kind, metadata: { name, namespace }, spec }),
    ...(await reviewed(session, send(true), { metadata: live.metadata, spec }, live)),
    apply: async () => ({ namespace, cluster, generation: (await send(false)).metadata.generation }),
  };
}

const CHECKED_HERE =
  "Only the fields' names and types are checked. The API server tries its other rules only for a user who may write.";

async function reviewed(
  session: Session,
  dryRun: Promise<PgCluster>,
  { metadata, spec }: Pick<PgCluster, "metadata"> & { spec: unknown },
  live?: PgCluster,
): Promise<Partial<Change>> {
  const tried = await dryRun.catch((error: Error) => error);
  if (!(tried instanceof Error)) {
    const plan = await planCluster(session, tried, live);
    return { plan: planView(plan), danger: dangerOf(plan), refusal: refusalByPlan(plan) };
  }
  if (!isForbidden(tried)) return refusalOf(tried);
  // Whoever only writes to Git still wants to know what the manifest would do.
  const checked = checkedSpec(spec);
  if (typeof checked === "string") return { refusal: checked };
  const plan = await ifAllowed(planCluster(session, { metadata, spec: checked }, live).then(planView));
  return { ...refusalOf(tried), plan: plan && { ...plan, consequences: [...plan.consequences, CHECKED_HERE] } };
}
