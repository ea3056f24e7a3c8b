// Asks for a logical dump. How far that is follows from what the stores hold, so a new primary takes it if it is missing.
import type { DestinationReport } from "../../../../wire/backups.ts";
import type { DumpSummary } from "../../../../wire/dumps.ts";
import { lastingFailure, oldToolkit, takenDump } from "../../backups/dumps.ts";
import { isLasting } from "../../backups/locations.ts";
import { noSuchRepository, reportsOf, repositoryNamed } from "../../backups/repositories.ts";
import { doneBy } from "../../status/long-work.ts";
import { complete, failed, type Advance, type OptionsOf, type Running, type Verb } from "../verb.ts";
import { refusedBy } from "../admission.ts";

type Options = OptionsOf<"dump">;

export const dump: Verb<Options> = {
  locks: () => [],
  quiet: true,
  refusal: (view) => refusedBy(oldToolkit(view)),
  advance,
};

function advance({ view, options, run: { uid } }: Running<Options>): Advance {
  const repository = repositoryNamed(view, options.repository);
  if (!repository) return failed("NoSuchRepository", noSuchRepository(view, options.repository));
  const { name } = repository.spec;
  const reports = reportsOf(view, repository);
  const takenIn = ({ dumps }: DestinationReport): DumpSummary | undefined =>
    dumps?.taken.find(({ request }) => request?.id === uid);

  // A copy that is down delays no other.
  const [taken] = reports.flatMap((report) => takenIn(report) ?? []);
  if (taken && reports.every((report) => takenIn(report) ?? report.error ?? lastingFailure(report, uid)))
    return { ...complete(`Dump ${taken.label} is in ${name}`), results: { dump: takenDump(taken) } };

  const causes = reports.map((report) =>
    report.error && isLasting(report.error, view.now) ? report.error.message : lastingFailure(report, uid),
  );
  if (causes.length > 0 && causes.every(Boolean))
    return failed("NotTaken", `No dump is in repository ${name}, because ${causes[0]}`);

  const running = (message: string): Advance => ({ phase: "Running", message });
  for (const { id, dumps } of reports) {
    if (dumps?.running?.request !== uid) continue;
    return { ...running(dumps.running.activity), results: { progress: doneBy(id, dumps.running.progress)[0] } };
  }
  if (reports.some(({ dumps }) => dumps?.running)) return running("Waiting for another dump to end");
  const trouble = reports.map(({ error, dumps }) => (error ?? dumps?.failure)?.message).find(Boolean);
  if (trouble !== undefined) return running(`Retrying after an error: ${trouble}`);
  // With no report, what the cluster is doing says why.
  return running(reports.length > 0 ? "The dump is starting" : "");
}
