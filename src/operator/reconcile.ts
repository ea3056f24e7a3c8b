// One pass over one cluster: observe, decide, act, and say so.
import { pgClusters, type PgCluster } from "../api/kinds.ts";
import { backupsWakeAt } from "../rules/plan/backups/status.ts";
import { presentInput } from "../rules/plan/configuration.ts";
import { MINUTE, SECOND, type Stall } from "../rules/plan/finding.ts";
import { newsOf } from "../rules/plan/status/news.ts";
import { isCrowded, spreadRetryAt } from "../rules/plan/members/spread.ts";
import { plan, type Plan } from "../rules/plan/plan.ts";
import { referencesOf } from "../rules/plan/references.ts";
import { replicaSummaries, type ReplicaOutcome } from "../rules/plan/replicas/status.ts";
import type { Snapshot } from "../rules/plan/snapshot.ts";
import { withCopies } from "../rules/plan/sql/secret-copies.ts";
import { statusAfterFault, statusOf } from "../rules/plan/status/status.ts";
import { keyOf, refOf } from "./caches.ts";
import { carryOut } from "./carry-out.ts";
import type { Context } from "./context.ts";
import { credentialsFor } from "./credentials.ts";
import { recordEvent } from "./events.ts";
import { failOrphans, publishProgress } from "./progress.ts";
import { carryOutReplicas, nextLookAtReplicas, publishReplicas, stallOrphanedReplicas } from "./replicas.ts";
import { Unreadable } from "./reference-watches.ts";
import type { CopiesState } from "./secret-copies.ts";
import { cloneAccessFor, deleteIfExpired } from "./clones.ts";
import { snapshotsWakeAt } from "../rules/plan/snapshots/reconcile.ts";
import { snapshotsFor } from "./snapshots.ts";
import { expiryOf } from "../rules/plan/clones/expiry.ts";
import { writeStatus } from "./write-status.ts";

export interface PassResult {
  /** When to look again if nothing happens. */
  afterMs?: number;
  refused?: boolean;
  /** It waits for nothing. */
  resting?: boolean;
  /** Its members share places, so any node may matter to it. */
  crowded?: boolean;
}

export async function reconcile(context: Context, key: string): Promise<PassResult> {
  const cluster = context.caches.clusters.get(refOf(key));
  if (!cluster || cluster.metadata.deletionTimestamp) {
    const { references, monitors, slots, tlsChecks, failoverChecks } = context;
    for (const part of [references, monitors, slots, tlsChecks, failoverChecks]) part.forget(key);
    if (!cluster) await failOrphans(context, key);
    if (!cluster) await stallOrphanedReplicas(context, key);
    const { problems } = await context.secretCopies.reconcile(key, Date.now());
    for (const { cause } of problems) context.log.warn(cause);
    return problems.length > 0 ? { afterMs: MINUTE } : {};
  }

  const snapshot = await observe(context, key, cluster);
  const obstacles = await deleteIfExpired(context, snapshot);
  if (obstacles?.length === 0) return { afterMs: SECOND };
  return actOn(context, key, snapshot, obstacles);
}

/** All of a pass that follows from its snapshot. It reads no clock and makes no keys, so a simulator can replay it. */
export async function actOn(
  context: Context,
  key: string,
  snapshot: Snapshot,
  refused: Stall[] = [],
): Promise<PassResult> {
  const { cluster } = snapshot;
  const decided = await owningUp(context, cluster, () => decide(context, key, snapshot));
  const refusals = [...refused, ...(await carryOut(context, cluster, decided.acts))];
  const copies = await context.secretCopies.reconcile(
    key,
    snapshot.now,
    cluster,
    context.caches.owned.secrets.group(key),
  );
  await publishProgress(context, decided, refusals);
  const replicas = await carryOutReplicas(context, decided);
  const { problem, lookAgainAt = Infinity } = (await context.monitors.reconcile(key, decided.view)) ?? {};
  await publishStatus(
    context,
    decided,
    [...refusals, ...copies.problems, ...(problem ? [problem] : [])],
    copies,
    replicas,
  );
  await publishReplicas(context, replicas);
  const refusedReplica = replicas.some((each) => each.refusals.length > 0);
  return {
    afterMs: Math.min(
      nextLook(decided, refusals),
      nextLookAtReplicas(replicas),
      Math.min(lookAgainAt, copies.lookAgainAt) - decided.view.now,
    ),
    refused: refusals.length > 0 || refusedReplica,
    resting: decided.waits.length + decided.stalls.length + refusals.length === 0,
    crowded: isCrowded(decided.view),
  };
}

async function observe(context: Context, key: string, cluster: PgCluster): Promise<Snapshot> {
  const { caches, references, installation } = context;
  const idRange = await context.idRanges.of(cluster.metadata.namespace ?? "", Date.now());
  const operations = caches.operations.group(key);
  const referenced = await references.follow(key, refOf(key).namespace, referencesOf(cluster)).catch((error: Error) => {
    if (error instanceof Unreadable) return ownUp(context, cluster, error);
    throw error;
  });
  const failoverRefusal = context.failoverChecks.follow(key, cluster);
  const sources = {
    cluster,
    operations,
    installation,
    idRange,
    referenced,
    failoverRefusal,
    replicas: caches.replicas.group(key),
  };
  const before = caches.objectsOf(key);
  const credentials = await owningUp(context, cluster, () =>
    credentialsFor({ ...sources, objects: before, now: Date.now() }, context.tlsChecks.of(key)),
  );
  const cloneAccess = await cloneAccessFor(context, { cluster, objects: before }, Date.now());
  const snapshots = await snapshotsFor(caches, cluster);
  // The Secrets stay those from which the credentials follow, or an edit made meanwhile would be written over.
  const objects = { ...caches.objectsOf(key), secrets: before.secrets };
  const [nodes, slices] = [context.nodes.list(), caches.slices.group(key)];
  const name = (cluster.spec.follow?.from ?? cluster.spec.bootstrap?.restore?.from)?.cluster;
  const lender = name === undefined ? undefined : caches.clusters.get({ ...cluster.metadata, name });
  const lent = lender && caches.objectsOf(keyOf(lender.metadata.namespace, lender.metadata.name));
  const lentStores = lender && lent && presentInput({ cluster: lender, objects: lent })?.backups?.destinations;
  return {
    ...sources,
    now: Date.now(),
    objects,
    slices,
    nodes,
    credentials,
    backups: caches.backups.group(key),
    lentStores,
    cloneAccess,
    ...snapshots,
    clones: context.clonesOf(key),
  };
}

/** Nothing is awaited between the offer of a slot and the note that it was taken, so no other pass gets the same one. */
function decide({ slots }: Context, key: string, snapshot: Snapshot): Plan {
  const decided = plan({ ...snapshot, slotIsFree: slots.isFreeFor(key, snapshot.now) });
  slots.note(key, decided.state);
  return decided;
}

/** What does no I/O and still throws will throw again, so a person must hear of it. */
async function owningUp<T>(context: Context, cluster: PgCluster, reckon: () => T | Promise<T>): Promise<T> {
  try {
    return await reckon();
  } catch (error) {
    return ownUp(context, cluster, error as Error);
  }
}

async function ownUp(context: Context, cluster: PgCluster, error: Error): Promise<never> {
  await writeStatus(
    context,
    pgClusters,
    context.caches.clusters,
    cluster,
    statusAfterFault(cluster, error, Date.now()),
  );
  throw error;
}

/** The rules about an ailing member, and a cordoned or silent node, turn with time alone. A look costs no request. */
function nextLook({ waits, stalls, operations, view }: Plan, refusals: Stall[]): number {
  const ticking = view.members.some(({ notes, nodeLost }) => notes.ailingSince ?? notes.cordonedSince ?? nodeLost);
  const troubled = waits.length + stalls.length + refusals.length > 0;
  // A drill is no wait of the cluster's, but its pod has only so long to start.
  const usual = ticking ? 5 * SECOND : troubled || view.state.drill ? 20 * SECOND : 60 * MINUTE;
  const times = [
    ...waits.map(({ deadline }) => deadline),
    operations.wakeAt ?? Infinity,
    backupsWakeAt(view),
    snapshotsWakeAt(view),
    expiryOf(view.cluster) ?? Infinity,
    spreadRetryAt(view.state),
    view.credentials?.renewAt ?? Infinity,
  ];
  return Math.min(usual, ...times.filter((time) => time > view.now).map((time) => time - view.now + 1));
}

async function publishStatus(
  context: Context,
  decided: Plan,
  refusals: Stall[],
  copies: CopiesState,
  replicas: ReplicaOutcome[],
): Promise<void> {
  const { cluster } = decided.view;
  const status = await owningUp(context, cluster, () => ({
    ...withCopies(statusOf(decided, refusals), copies.current),
    replicas: replicaSummaries(replicas),
  }));
  if (!(await writeStatus(context, pgClusters, context.caches.clusters, cluster, status))) return;
  for (const news of newsOf(decided.view, status)) recordEvent(context, pgClusters, cluster, news);
}
