// A restore into a new cluster, which is like the one that made the backups.
import { setTimeout as sleep } from "node:timers/promises";
import { pgClusters, trueCondition, type PgCluster } from "../../../api/kinds.ts";
import { labels } from "../../../api/names.ts";
import { claims } from "../../../api/resources.ts";
import { restoredManifest } from "../../model/manifests.ts";
import type { RestoreWish } from "../../model/release.ts";
import { listed } from "../../../rules/plan/finding.ts";
import { printable } from "../../terminal.ts";
import type { FollowOptions } from "../operate/follow.ts";
import { checkRestore } from "../operate/operate.ts";
import { print, withoutManagedFields } from "../../output.ts";
import { requireCluster, withSession, type ConnectionOptions, type Session } from "../../session.ts";

const POLL_MS = 500;

export function restoreInto(
  source: string,
  name: string,
  wish: RestoreWish,
  options: ConnectionOptions & FollowOptions & { image?: string },
): Promise<void> {
  return withSession(options, async (session) => {
    const original = await requireCluster(session, source);
    checkRestore(original, wish);
    await requireNoVolumes(session, name);
    const created = await session.client.create(pgClusters, restoredManifest(original, name, wish, options.image));
    const announcement = `pgcluster/${name} created`;
    if (!options.wait) return print(options, withoutManagedFields(created), announcement);
    console.error(announcement);
    print(
      options,
      withoutManagedFields(await untilReady(session, name)),
      `Complete: ${name} serves the restored data. Any subscriptions and scheduled jobs in it are turned off.`,
    );
  });
}

/** A manifest that is applied again goes on with the volumes that it left. A person who asks for a restore wants a new one. */
export async function requireNoVolumes({ client, namespace }: Session, name: string): Promise<void> {
  if (await client.get(pgClusters, { namespace, name }))
    throw new Error(`There is a PgCluster ${name} already. Choose another name, or delete it and its PVCs.`);
  const labelSelector = `${labels.cluster}=${name},${labels.member}`;
  const { items } = await client.list(claims, { namespace, labelSelector });
  const left = items.map(({ metadata }) => metadata).filter(({ deletionTimestamp }) => !deletionTimestamp);
  if (left.length === 0) return;
  throw new Error(
    `An earlier cluster ${name} has left its data in PVC ${listed(left)}. Choose another name, or first run \`kubectl delete pvc -n ${namespace} -l ${labelSelector}\`.`,
  );
}

export async function untilReady(session: Session, name: string): Promise<PgCluster> {
  for (let told = ""; ; await sleep(POLL_MS)) {
    const cluster = await requireCluster(session, name);
    if (trueCondition(cluster, "Ready")) return cluster;
    const stalled = trueCondition(cluster, "Stalled");
    if (stalled)
      throw new Error(`${name} is stalled, and keeps trying until you correct or delete it: ${stalled.message}`);
    const message = trueCondition(cluster, "Reconciling")?.message ?? told;
    if (message !== told) console.error(`  ${printable((told = message))}`);
  }
}
