// What an import waits for, what keeps it from going on, and how it shows.
import type { ImportStatus } from "../../../api/import.ts";
import type { PgCluster } from "../../../api/kinds.ts";
import type { ProgressStatus } from "../../../api/progress.ts";
import { hasImportEnded, type ImportReport } from "../../../wire/import.ts";
import { DAY, MINUTE, stall, THEN_STALLED, waitFor, type Finding, type Wait } from "../finding.ts";
import type { View } from "../view.ts";
import { importInputOf, importPhaseOf, importReportOf, importSourceOf } from "./input.ts";
import { toolkitCommand } from "../protocol.ts";

/** Nothing is wrong with an import that takes long, but one that is forgotten keeps the source's schema frozen. */
const LONGEST_MS = 30 * DAY;

export const isImporting = (view: View): boolean =>
  importInputOf(view) !== undefined && importPhaseOf(view) !== "Complete";

export function importFindings(view: View): Finding[] {
  if (!isImporting(view)) return [];
  const login = importSourceOf(view);
  if (login && "kind" in login) return [login];
  const report = importReportOf(view);
  if (report?.problems) return report.problems.map(({ cause, remedy }) => stall("ImportBlocked", cause, remedy));
  if (report) return [waitOf(view, report)];
  if (!view.serving) return [];
  const remedy = `its agent may be too old for imports: run ${toolkitCommand(view.name)}`;
  const terms = { key: "import/start", patienceMs: 2 * MINUTE, next: THEN_STALLED, remedy };
  return [waitFor(`${view.primary?.name} to start the import`, terms)];
}

/** A wait begins anew with its key, so work that advances is never overdue. */
function waitOf({ name }: View, { phase, activity = "under way", progress }: ImportReport): Wait {
  const next = THEN_STALLED;
  if (phase === "Replicating") {
    const remedy = `run \`howdah cutover ${name}\``;
    return waitFor("the import's cutover", { key: "import/cutover", patienceMs: LONGEST_MS, next, remedy });
  }
  const isMoving = (progress?.bytesPerSecond ?? 0) > 0;
  // One index, or one table's comparison, shows nothing until it is done.
  const isSilent = phase === "Indexing" || phase === "CuttingOver";
  return waitFor(`the import, which is ${activity}`, {
    key: `import/${isMoving ? "moving" : activity}`,
    patienceMs: isMoving ? LONGEST_MS : isSilent ? DAY : 30 * MINUTE,
    next,
    remedy: "see in pg_stat_activity, here and on the source, what the sessions named howdah_import wait for",
  });
}

export function importStatusOf(view: View): ImportStatus | undefined {
  const [input, report, last] = [importInputOf(view), importReportOf(view), view.cluster.status?.import];
  if (!input) return undefined;
  const source = input.source ? `${input.source.host}:${input.source.port}` : last?.source;
  if (!report) {
    const { phase = "Checking", databases, findings } = last ?? {};
    return { phase, source, databases, findings };
  }
  const { phase, activity, databases, lagBytes, lagSeconds, heldBytes, findings } = report;
  return { phase, source, activity, databases, lagBytes, lagSeconds, heldBytes, findings };
}

export function workOfImport(view: View): ProgressStatus[] {
  const { progress } = importReportOf(view) ?? {};
  return progress && view.primary ? [{ ...progress, of: view.primary.name }] : [];
}

/** What applying the spec would do to the source. `present` is the cluster as it is applied, if it is. */
export function importWarnings({ name, spec }: View, present: PgCluster | undefined): string[] {
  const [asked, phase] = [spec.bootstrap?.import, present?.status?.import?.phase];
  if (!asked) {
    const warning =
      "The import is abandoned. Its slots are removed from the source, and its databases here stay closed to connections.";
    return phase === undefined || hasImportEnded(phase) ? [] : [warning];
  }
  if (phase !== undefined) return [];
  const databases = asked.databases ? `the databases ${asked.databases.join(", ")}` : "the databases";
  const start = `${name} imports ${databases} of the server in Secret ${asked.secretName}`;
  return asked.method === "Dump"
    ? [`${start}. What is written there after the copy has begun is not imported.`]
    : [`${start}. Until the cutover, their schemas must not change, and that server keeps WAL for a slot of each.`];
}
