// Deletes a cluster, or what one has left. It may be cut short anywhere, and run again.
import { pgBackups, pgClusters, pgReplicas, type PgCluster } from "../../../api/kinds.ts";
import { labels } from "../../../api/names.ts";
import { claims, configMaps, secrets, services, type KubeObject, type Resource } from "../../../api/resources.ts";
import { volumeSnapshots } from "../../../api/snapshots.ts";
import { isNotFound } from "../../../drivers/kubernetes/errors.ts";
import { claimsAwaiting, goesWith, objectStoresOf, readersOf, type Scope } from "../../model/deletion.ts";
import { ifAllowed, requireCluster, withSession, type ConnectionOptions, type Session } from "../../session.ts";
import { prepareErasure } from "./erasure.ts";
import { untilMembersEnd } from "./members-end.ts";
import { ask } from "../../terminal.ts";

export type DeleteOptions = ConnectionOptions & Scope & { yes?: boolean };

interface Doomed {
  resource: Resource<KubeObject>;
  object: KubeObject;
}

/** What a person is shown first, and the way to do it. */
export interface Deletion {
  /** Each as its kind and its name. */
  objects: string[];
  /** What else goes, and what stays. */
  notes: string[];
  carryOut(): Promise<void>;
}

export function deleteCluster(name: string, options: DeleteOptions): Promise<void> {
  return withSession(options, async (session) => {
    const deletion = await prepareDeletion(session, name, options);
    console.error(`These will be deleted from the namespace ${session.namespace}:`);
    for (const line of [...deletion.objects.map((object) => `  ${object}`), ...deletion.notes]) console.error(line);
    if (!options.yes && (await ask(`Type ${name} to go on: `)) !== name)
      throw new Error("That is not its name. Nothing is deleted.");
    await deletion.carryOut();
    console.log(`pgcluster/${name} deleted`);
  });
}

/** Changes nothing, and throws if the deletion is refused. */
export async function prepareDeletion(session: Session, name: string, scope: Scope): Promise<Deletion> {
  const { client, namespace } = session;
  const cluster = await client.get(pgClusters, { namespace, name });
  const doomed = await remainsOf(session, name, scope);
  if (!cluster && doomed.length === 0) await requireCluster(session, name);
  const caveats = await requireNoReaders(session, name, cluster, scope);
  const stores = cluster && scope.backups ? objectStoresOf(cluster) : [];
  const erase = cluster && stores.length > 0 ? await prepareErasure(session, cluster) : undefined;

  const own = cluster ? [{ resource: pgClusters, object: cluster }] : [];
  return {
    objects: [
      ...[...own, ...doomed].map(({ resource, object }) => `${resource.kind} ${object.metadata.name}`),
      ...stores.map(({ address }) => `Every backup, dump and WAL segment in ${address}/`),
    ],
    notes: [
      ...(scope.data ? [] : ["Its members' volumes and its passwords stay, and applying it again adopts them."]),
      "The volumes of any read replicas go, also of those that are stopped.",
      ...(scope.backups ? [] : ["Any backups, dumps and snapshots stay."]),
      ...(scope.backups && !cluster ? ["Anything in an object store stays, as no PgCluster says where that is."] : []),
      ...caveats,
    ],
    async carryOut() {
      // A person may have taken long to confirm.
      await requireNoReaders(session, name, cluster, scope);
      await erase?.();
      await remove(session, own);
      // The primary brings its last WAL to the repositories as it stops, and the operator may be in the middle of a pass.
      if (scope.data || scope.backups) await untilMembersEnd(session, name);
      if (await client.get(pgClusters, { namespace, name }))
        throw new Error(
          `There is still, or again, a PgCluster ${name}, so nothing else is deleted. See who holds or applies it.`,
        );
      await remove(session, await remainsOf(session, name, scope));
    },
  };
}

/** What would outlive the PgCluster, and is to go. */
async function remainsOf(session: Session, name: string, scope: Scope): Promise<Doomed[]> {
  const { client, namespace } = session;
  if (!scope.data && !scope.backups) return [];
  const found: Doomed[] = [];
  const naming = [...(scope.data ? [pgReplicas] : []), ...(scope.backups ? [pgBackups] : [])];
  for (const resource of naming as Resource<KubeObject & { spec: { cluster: string } }>[]) {
    const { items } = await client.list(resource, { namespace });
    found.push(...items.filter(({ spec }) => spec.cluster === name).map((object) => ({ resource, object })));
  }
  for (const resource of [claims, secrets, configMaps, services] as Resource<KubeObject>[]) {
    const { items } = await client.list(resource, { namespace, labelSelector: `${labels.cluster}=${name}` });
    found.push(...items.filter((object) => goesWith(object, scope)).map((object) => ({ resource, object })));
  }
  const snapshots = scope.backups ? await snapshotsOf(session, name) : [];
  return [...found, ...(snapshots ?? []).map((object) => ({ resource: volumeSnapshots, object }))];
}

/** None, where Kubernetes has no snapshot API. Undefined, if the user may not list them. */
async function snapshotsOf({ client, namespace }: Session, name: string): Promise<KubeObject[] | undefined> {
  const listing = client.list(volumeSnapshots, { namespace, labelSelector: `${labels.cluster}=${name}` });
  const list = await ifAllowed(listing).catch((error: Error) =>
    isNotFound(error) ? { items: [] } : Promise.reject(error),
  );
  return list?.items.filter(({ metadata }) => !metadata.ownerReferences?.length);
}

/** Answers with what the user should know of how far it could search. */
async function requireNoReaders(
  session: Session,
  name: string,
  own: PgCluster | undefined,
  scope: Scope,
): Promise<string[]> {
  const { client, namespace } = session;
  const everywhere = await ifAllowed(client.list(pgClusters, {}));
  const { items } = everywhere ?? (await client.list(pgClusters, { namespace }));
  const snapshots = scope.backups ? await snapshotsOf(session, name) : [];
  const names = (snapshots ?? []).map(({ metadata }) => metadata.name);
  const readers = [
    ...readersOf({ namespace, name }, own, items, scope),
    ...(names.length > 0 ? claimsAwaiting(name, names, (await client.list(claims, { namespace })).items) : []),
  ];
  if (readers.length === 0) {
    return [
      ...(everywhere
        ? []
        : [`You may not list other namespaces, so only ${namespace} is searched for clusters that read ${name}.`]),
      ...(snapshots ? [] : ["You may not list VolumeSnapshots, so any of those stay."]),
    ];
  }
  throw new Error(
    `${name} is not deleted, because ${readers.join(", and ")}. Wait for that, or promote or delete the reader.`,
  );
}

async function remove({ client }: Session, doomed: Doomed[]): Promise<void> {
  for (const { resource, object } of doomed)
    await client.delete(resource, object.metadata, { preconditions: { uid: object.metadata.uid } });
}
