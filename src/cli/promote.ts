import { setTimeout as sleep } from "node:timers/promises";
import type { StandbyClusterStatus } from "../api/follow.ts";
import { pgClusters, pgOperations, trueCondition, type PgCluster } from "../api/kinds.ts";
import { operationManifest } from "./model/manifests.ts";
import { createAndFollow } from "./commands/operate/follow.ts";
import { requireCluster, withSession, type ConnectionOptions, type Session } from "./session.ts";
import { printable } from "./terminal.ts";

export interface PromoteOptions extends ConnectionOptions {
  force?: true;
  skipRepository?: true;
  timeout?: number;
}

const POLL_MS = 100;

export function promote(
  name: string,
  { force, skipRepository, timeout = Infinity, ...connection }: PromoteOptions,
): Promise<void> {
  return withSession(connection, async (session) => {
    const cluster = await requireCluster(session, name);
    if (!isStandby(cluster))
      throw new Error(`${name} follows no other server. To change its primary, use \`howdah switchover\`.`);

    const { source, repository, atRisk = "" } = cluster.status?.following ?? {};
    if (!force && skipRepository) throw new Error("--skip-repository loses commits, and so needs --force.");
    if (!force && repository !== undefined && repository === source) {
      throw new Error(
        `${name} follows only a repository, which cannot show that the source has stopped. Stop the source if it runs, and add --force. ${atRisk}`.trim(),
      );
    }

    const until = watcher(session, name);
    if (force) {
      await until(() => undefined);
      const operation = operationManifest(cluster, { promote: { acceptDataLoss: true, skipRepository } });
      await createAndFollow(session.client, pgOperations, operation, { wait: true });
      await removeFollow(session, cluster);
    } else await promoteSafely(session, cluster, until, Date.now() + timeout);
    await until((current) => (trueCondition(current, "Available") ? undefined : activityOf(current)));
    console.log(
      `Complete: ${name} takes writes. Remove spec.follow from its manifest too, and keep clients off the source.`,
    );
  });
}

function isStandby(cluster: PgCluster): boolean {
  const available = cluster.status?.conditions?.find(({ type }) => type === "Available");
  return cluster.spec.follow !== undefined || available?.reason === "Following";
}

/** The operator decides. Waiting here first only means that giving up, or Ctrl-C, leaves no promotion pending. */
async function promoteSafely(session: Session, cluster: PgCluster, until: Until, deadline: number): Promise<void> {
  const { name } = cluster.metadata;
  const obstacleIn = ({ spec, status }: PgCluster): string | undefined => {
    const obstacle = whyNotYet(status?.following);
    if (Date.now() < deadline) return obstacle;
    const pending = spec.follow ? "" : " The promotion keeps waiting. To call it off, put spec.follow back.";
    throw new Error(`${name} is not promoted. ${obstacle}${pending}`);
  };
  if (cluster.spec.follow)
    await until((current) =>
      current.status?.following?.complete || trueCondition(current, "Available") ? undefined : obstacleIn(current),
    );
  await removeFollow(session, cluster);
  await until((current) => {
    const { following } = current.status ?? {};
    if (trueCondition(current, "Available")) return undefined;
    return following?.lagSeconds === undefined || following.complete ? activityOf(current) : obstacleIn(current);
  });
}

async function removeFollow({ client }: Session, { metadata: { name, namespace } }: PgCluster): Promise<void> {
  await client.patch(pgClusters, { name, namespace }, { spec: { follow: null } });
}

function activityOf(cluster: PgCluster): string {
  const stalled =
    cluster.status?.observedGeneration === cluster.metadata.generation && trueCondition(cluster, "Stalled");
  if (stalled && ["NothingToPromote", "Paused"].includes(stalled.reason)) throw new Error(stalled.message);
  return (stalled || trueCondition(cluster, "Reconciling"))?.message ?? "Promoting.";
}

function whyNotYet(following: StandbyClusterStatus | undefined): string {
  if (following?.lagSeconds === undefined) return "No member has a complete copy of the source's data yet.";
  if (following.handsOver && following.lagBytes !== undefined)
    return `Howdah runs ${following.source}, which must switch over. Give it a spec.follow that names this cluster, as \`howdah switchover --to-cluster\` does.`;
  if (following.lagBytes !== undefined)
    return `${following.source} is still writing. Stop its clients, or shut it down.`;
  return `${following.source} does not answer, and may have commits that are not here. If it is gone for good, add --force. ${following.atRisk ?? ""}`.trim();
}

/** Tells each new obstacle, until there is none. */
type Until = (obstacleOf: (cluster: PgCluster) => string | undefined) => Promise<void>;

/** It tells each finding too, once. */
function watcher(session: Session, name: string): Until {
  const warned = new Set<string>();
  let told = "";
  return async (obstacleOf) => {
    for (; ; await sleep(POLL_MS)) {
      const cluster = await requireCluster(session, name);
      for (const finding of cluster.status?.following?.findings ?? []) {
        if (!warned.has(finding)) console.error(printable(`Warning: ${finding}.`));
        warned.add(finding);
      }
      const obstacle = obstacleOf(cluster);
      if (obstacle === undefined) return;
      if (obstacle !== told) console.error(`  ${printable((told = obstacle))}`);
    }
  };
}
