// Logical dumps: what the primary is told, and what status shows of them.
import type { RepositoryStatus, TakenDump } from "../../../api/backup.ts";
import { DEFAULT_RETENTION } from "../../../api/backups.ts";
import type { DestinationReport } from "../../../wire/backups.ts";
import type { DumpOrders, DumpSummary } from "../../../wire/dumps.ts";
import { stall, type Stall } from "../finding.ts";
import { checkProtocol } from "../protocol.ts";
import { isLive } from "../sides/term.ts";
import { operationWithUid } from "../snapshot.ts";
import { timestamp } from "../status/conditions.ts";
import type { View } from "../view.ts";
import { reportsOf, repositoryNamed, type Repository } from "./repositories.ts";
import { schedulesOf } from "./schedules.ts";

const DUMPS_PROTOCOL = 5;
const TRIES = 3;

/** Both sides of an online upgrade share the stores' dumps, so only the live one looks after them. */
export function dumpOrdersOf(view: View, repository: Repository): DumpOrders | undefined {
  if (!isLive(view)) return undefined;
  const requests = view.state.operations.flatMap(({ uid }) => {
    const options = operationWithUid(view, uid)?.spec.dump;
    const isFor = options && repositoryNamed(view, options.repository) === repository;
    return isFor ? [{ id: uid, databases: options.databases }] : [];
  });
  const { spec } = repository;
  const last = schedulesOf(spec, view.now).runs.dump?.last ?? 0;
  // A new cluster has no databases yet, and a dump of that would stand for the first period.
  const due = last > (Date.parse(view.cluster.metadata.creationTimestamp ?? "") || 0) ? last : undefined;
  return {
    keep: spec.retention.dumps ?? DEFAULT_RETENTION.dumps,
    due,
    requests,
  };
}

/** Why the dump for `request`, or with none the scheduled one, is not to be had by trying again. */
export function lastingFailure({ dumps }: DestinationReport, request?: string): string | undefined {
  const { failure } = dumps ?? {};
  return failure && failure.request === request && (failure.refused || failure.count >= TRIES)
    ? failure.message
    : undefined;
}

export const oldToolkit = (view: View): Stall | undefined => checkProtocol(DUMPS_PROTOCOL, view, "to take dumps");

export function dumpStall(view: View, repository: Repository): Stall | undefined {
  const { name, schedules } = repository.spec;
  if (schedules.dump === undefined) return undefined;
  // What ails the store itself has a stall of its own.
  const cause = reportsOf(view, repository)
    .map((report) => (report.error ? undefined : lastingFailure(report)))
    .find(Boolean);
  if (cause === undefined) return oldToolkit(view);
  return stall("DumpFailing", `dumps to repository ${name} fail: ${cause}`, "fix the cause; Howdah retries");
}

export function takenDump({
  label,
  startedAt,
  stoppedAt,
  version,
  databases,
  databaseCount,
  storedBytes,
}: DumpSummary): TakenDump {
  const times = { startTime: timestamp(startedAt), completionTime: timestamp(stoppedAt) };
  return { label, ...times, postgresVersion: version, databases, databaseCount, storedBytes };
}

/** Of the first copy that works. What was last seen is worth showing while nobody can look. */
export function dumpsShown(
  reports: DestinationReport[],
  before: RepositoryStatus | undefined,
): Pick<RepositoryStatus, "dumps" | "dumpCount"> {
  const { dumps } = reports.find((report) => report.dumps && !report.error) ?? {};
  if (!dumps) return { dumps: before?.dumps, dumpCount: before?.dumpCount };
  return dumps.count > 0 ? { dumps: dumps.taken.map(takenDump), dumpCount: dumps.count } : {};
}
