// Writes the status of what runs once: operations and backups.
import { pgBackups, pgClusters, pgOperations, type Kind, type PgBackup, type PgOperation } from "../api/kinds.ts";
import type { WatchCache } from "../drivers/kubernetes/watch-cache.ts";
import { backupStatuses, backupStatusWithoutCluster, openBackups } from "../rules/plan/backups/requests.ts";
import type { Stall } from "../rules/plan/finding.ts";
import { operationStatuses } from "../rules/plan/operations/outcome.ts";
import { isFinished, statusWithoutCluster } from "../rules/plan/operations/status.ts";
import type { Plan } from "../rules/plan/plan.ts";
import { refOf } from "./caches.ts";
import type { Context } from "./context.ts";
import { recordEvent } from "./events.ts";
import { writeStatus } from "./write-status.ts";

export async function publishProgress(context: Context, decided: Plan, refusals: Stall[]): Promise<void> {
  await publish(context, pgOperations, context.caches.operations, operationStatuses(decided, refusals));
  await publish(context, pgBackups, context.caches.backups, backupStatuses(decided.view));
}

export async function failOrphans(context: Context, key: string): Promise<void> {
  const { caches, client } = context;
  const operations = caches.operations.group(key).filter((operation) => !isFinished(operation));
  const backups = openBackups({ backups: caches.backups.group(key) });
  // The cluster may have been applied a moment ago, in the same file.
  if (operations.length + backups.length === 0 || (await client.get(pgClusters, refOf(key)))) return;
  const now = Date.now();
  await publish(
    context,
    pgOperations,
    caches.operations,
    operations.map((each) => [each, statusWithoutCluster(each, now)]),
  );
  await publish(
    context,
    pgBackups,
    caches.backups,
    backups.map((each) => [each, backupStatusWithoutCluster(each, now)]),
  );
}

async function publish<T extends PgOperation | PgBackup>(
  context: Context,
  kind: Kind<T>,
  cache: WatchCache<T>,
  statuses: [T, NonNullable<T["status"]>][],
): Promise<void> {
  for (const [object, status] of statuses) {
    const isNews = await writeStatus(context, kind, cache, object, status);
    if (!isNews || !isFinished({ ...object, status })) continue;
    const type = status.phase === "Failed" ? "Warning" : "Normal";
    recordEvent(context, kind, object, { type, reason: status.phase ?? "", message: status.message ?? "" });
  }
}
