// An operation that changes the major version goes with a change of the spec. The operator never writes one, so this does.
import { setTimeout as sleep } from "node:timers/promises";
import type { ClusterSpec } from "../../../api/cluster.ts";
import { pgOperations, trueCondition } from "../../../api/kinds.ts";
import type { PgCluster, PgOperation } from "../../../api/kinds.ts";
import { recordName } from "../../../api/names.ts";
import { configMaps, pods } from "../../../api/resources.ts";
import { isCurrent } from "../../model/health.ts";
import { operationManifest, raisedRelease } from "../../model/manifests.ts";
import { formerImage, type Release, type RestoreWish } from "../../model/release.ts";
import { stampedIntent } from "../../../rules/plan/rollout/intent.ts";
import { decode } from "../../../wire/codec.ts";
import { clusterRecord, RECORD_KEY } from "../../../wire/record.ts";
import { clustersPath, FIELD_MANAGER, requireCluster, withSession, type Session } from "../../session.ts";
import { followToEnd } from "./follow.ts";
import { checkRestore, type OperateOptions } from "./operate.ts";

export interface UpgradeOptions extends OperateOptions {
  image?: string;
  online?: true;
  manualCutover?: true;
  acceptDataLoss?: true;
  check?: true;
  reindex?: true;
  emptyUnlogged?: true;
}

export interface Begun {
  operation: PgOperation;
  /** What is left to the user, should they not stay until the end. */
  ifLeft?: string;
  /** Makes the spec suit the data again, once the operation has ended. */
  conclude: (ended: PgOperation) => Promise<void>;
}

const SEEN = { tries: 50, everyMs: 200 };

export function upgrade(name: string, to: number, options: UpgradeOptions): Promise<void> {
  return withSession(options, async (session) => {
    const { image, online, manualCutover, check: checkOnly, reindex, emptyUnlogged, at: runAt, timeout } = options;
    const cluster = await requireCluster(session, name);
    const release = raisedRelease(cluster, to, image);
    const operation = operationManifest(cluster, {
      runAt,
      timeout,
      majorUpgrade: {
        method: online && "Online",
        cutover: manualCutover && "Manual",
        checkOnly,
        ...(checkOnly && release),
        reindex,
        emptyUnlogged,
      },
    });
    const begun = await beginUpgrade(session, cluster, release, operation);
    await followToEnd(session.client, pgOperations, begun.operation, { ...options, ...begun });
  });
}

export function rollback(name: string, options: UpgradeOptions): Promise<void> {
  return withSession(options, async (session) => {
    const request = { runAt: options.at, timeout: options.timeout, rollbackUpgrade: {} };
    const cluster = await requireCluster(session, name);
    if (!cluster.status?.rollback?.lossless && !options.acceptDataLoss)
      throw new Error(`A rollback drops every write to ${name} since its upgrade. Add --accept-data-loss.`);
    const begun = await beginRollback(session, operationManifest(cluster, request));
    await followToEnd(session.client, pgOperations, begun.operation, { ...options, ...begun });
  });
}

export function restoreInPlace(name: string, wish: RestoreWish, options: OperateOptions): Promise<void> {
  return withSession(options, async (session) => {
    const cluster = await requireCluster(session, name);
    checkRestore(cluster, wish);
    const request = { runAt: options.at, timeout: options.timeout, restore: wish };
    const begun = await beginRestore(session, cluster, operationManifest(cluster, request));
    await followToEnd(session.client, pgOperations, begun.operation, { ...options, ...begun });
  });
}

export const withRelease = (spec: ClusterSpec, { version, image }: Release): ClusterSpec => ({
  ...spec,
  postgres: { ...spec.postgres, version, image },
});

const isSame = (a: Release, b: Release): boolean => a.version === b.version && a.image === b.image;
const describe = ({ version, image }: Release): string => `version ${version}${image ? ` and image ${image}` : ""}`;

export async function beginUpgrade(
  session: Session,
  cluster: PgCluster,
  release: Release,
  manifest: PgOperation,
): Promise<Begun> {
  const { client } = session;
  const { name } = cluster.metadata;
  const before = cluster.spec.postgres;
  // A check names its own version. A spec that was raised already is somebody else's to lower.
  if (manifest.spec.majorUpgrade?.checkOnly || isSame(before, release))
    return { operation: await client.create(pgOperations, manifest), conclude: async () => {} };

  await client.create(pgOperations, manifest, { dryRun: true });
  if (!(await changeRelease(session, name, before, release))) {
    throw new Error(`Somebody has just changed spec.postgres of ${name}. Look at it, and try again.`);
  }
  const putBack = async (): Promise<void> => void (await changeRelease(session, name, release, before));
  let operation: PgOperation;
  try {
    await seenByOperator(session, name);
    operation = await client.create(pgOperations, manifest);
  } catch (error) {
    await putBack();
    throw error;
  }
  return {
    operation,
    ifLeft: `If it fails, set spec.postgres of ${name} back to ${describe(before)}.`,
    async conclude(ended) {
      const upgraded = trueCondition(ended, "Complete") ?? (await hasTakenOver(session, ended));
      if (!upgraded) await putBack();
    },
  };
}

export async function beginRollback(session: Session, manifest: PgOperation): Promise<Begun> {
  const name = manifest.spec.cluster;
  const before = await requireCluster(session, name);
  const version = before.status?.rollback?.version;
  if (version === undefined) throw new Error(`${name} keeps no volumes from before a major upgrade.`);
  return {
    operation: await session.client.create(pgOperations, manifest),
    ifLeft: `Afterwards, ${settingBack(name, version)}`,
    conclude: async (ended) => (trueCondition(ended, "Complete") ? followData(session, before, version) : undefined),
  };
}

/** The target may lie in another major version. */
export async function beginRestore(session: Session, before: PgCluster, manifest: PgOperation): Promise<Begun> {
  return {
    operation: await session.client.create(pgOperations, manifest),
    async conclude(ended) {
      if (!trueCondition(ended, "Complete")) return;
      const version = (await requireCluster(session, before.metadata.name)).status?.postgresVersion;
      if (version !== undefined && version !== before.status?.postgresVersion)
        await followData(session, before, version);
    },
  };
}

const settingBack = (name: string, version: number): string =>
  `set spec.postgres of ${name} back to version ${version}, with an image of that version.`;

/** Makes the spec ask for what runs, now that data of `version` has taken over. */
async function followData(session: Session, before: PgCluster, version: number): Promise<void> {
  const { client, namespace } = session;
  const [{ name }, { postgres }] = [before.metadata, before.spec];
  if (postgres.version === version) return;
  const { status } = await requireCluster(session, name);
  const primary = status?.primary ? await client.get(pods, { namespace, name: status.primary }) : undefined;
  const isCustom = (postgres.image ?? formerImage(before, version)) !== undefined;
  const image = isCustom ? stampedIntent(primary)?.image : undefined;
  if (isCustom && !image)
    throw new Error(`It is done, but no primary shows its image. So ${settingBack(name, version)}`);
  await changeRelease(session, name, postgres, { version, image });
}

/** Answers false, and changes nothing, if the spec no longer says `from`. */
async function changeRelease(session: Session, name: string, from: Release, to: Release): Promise<boolean> {
  const { metadata, spec } = await requireCluster(session, name);
  if (!isSame(spec.postgres, from)) return false;
  await session.client.request({
    method: "PATCH",
    path: `${clustersPath(metadata.namespace)}/${name}`,
    query: { fieldManager: FIELD_MANAGER },
    contentType: "application/json-patch+json",
    body: [
      { op: "test", path: "/metadata/generation", value: metadata.generation },
      { op: "replace", path: "/spec/postgres", value: withRelease(spec, to).postgres },
    ],
  });
  console.error(`pgcluster/${name} now asks for ${describe(to)}`);
  return true;
}

/** An operator that saw the operation before the spec would find nothing to upgrade. One that is down reads both. */
async function seenByOperator(session: Session, name: string): Promise<void> {
  for (let tries = 0; tries < SEEN.tries && !isCurrent(await requireCluster(session, name)); tries++) {
    await sleep(SEEN.everyMs);
  }
}

/** An upgrade can still fail after its data has taken over, as by a timeout. Only the record knows. */
async function hasTakenOver(session: Session, { metadata, spec }: PgOperation): Promise<boolean> {
  const { status } = await requireCluster(session, spec.cluster);
  const object = await session.client.get(configMaps, {
    namespace: session.namespace,
    name: recordName(spec.cluster, status?.side),
  });
  const record = decode(clusterRecord, object?.data?.[RECORD_KEY] ?? "");
  return record.ok && record.value.succession?.id === metadata.uid;
}
