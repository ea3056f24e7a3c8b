// A job restores one database beside the cluster, and the primary's agent copies tables from it into a new schema.
import { SERVING_STEP } from "../../../../wire/job.ts";
import { isFlushed } from "../../backups/flush.ts";
import { noSuchRepository, repositoryNamed } from "../../backups/repositories.ts";
import { tablesJobOf } from "../../backups/tables.ts";
import { reportOfJob, troubleOfJob } from "../../jobs/job.ts";
import { checkProtocol } from "../../protocol.ts";
import { imageReference } from "../../rollout/digests.ts";
import { named } from "../../snapshot.ts";
import { declaredIn, firstDatabase } from "../../sql/declared.ts";
import { taskReportOf } from "../maintenance.ts";
import { at, complete, failed, type Advance, type OptionsOf, type Running, type Verb } from "../verb.ts";
import { refusedBy } from "../admission.ts";

type Options = OptionsOf<"restoreTables">;

const STEPS = { files: "Restore the database to a scratch volume", replay: "Replay WAL", load: "Copy the tables" };
type Step = keyof typeof STEPS;

const TABLES_PROTOCOL = 4;

export const restoreTables: Verb<Options, Step> = {
  // With `data`, no online upgrade begins meanwhile.
  locks: () => ["maintenance", "data"],
  quiet: true,
  steps: () => STEPS,
  refusal(view) {
    const { name, state } = view;
    if (state.online) {
      const remedy = `Finish the upgrade first, or run \`howdah restore ${name} --into NAME\``;
      return failed("Upgrading", `No table can be created during an online upgrade. ${remedy}`);
    }
    return refusedBy(checkProtocol(TABLES_PROTOCOL, view, "to restore tables"));
  },
  advance,
  job(running) {
    const { view, options, run } = running;
    const repository = repositoryNamed(view, options.repository);
    const job = tablesJobOf(view, run);
    if (!repository || !isFlushed(view, repository, job)) return undefined;
    const source = { stores: repository.stores, target: options.target };
    return {
      input: { kind: "tables", id: job.id, pod: job.pod, source, database: databaseOf(running) },
      claim: job.claim,
      image: imageReference(view.pins),
    };
  },
  // While the job restores, the primary checks the schema's name. So a mistake in it does not cost a whole restore.
  task(running) {
    const { tables, intoSchema } = running.options;
    const address = addressOfCopy(running);
    const id = address === undefined ? checkOf(running) : running.run.uid;
    return { kind: "restoreTables", id, database: databaseOf(running), tables, intoSchema, address };
  },
};

const checkOf = ({ run }: Running<Options>): string => `${run.uid} check`;

const databaseOf = ({ view, options }: Running<Options>): string =>
  options.database ?? firstDatabase(declaredIn(view.cluster));

function addressOfCopy({ view, run }: Running<Options>): string | undefined {
  const job = tablesJobOf(view, run);
  const report = reportOfJob(view, job);
  const serves = report?.phase === "Running" && report.step === SERVING_STEP;
  return serves ? named(view.objects.pods, job.pod)?.status?.podIPs?.[0]?.ip : undefined;
}

function advance(running: Running<Options>): Advance<Step> {
  const { view, options, run } = running;
  const job = tablesJobOf(view, run);
  const report = reportOfJob(view, job);
  const step = report?.step === SERVING_STEP ? "load" : report?.step === "replay" ? "replay" : "files";
  const notRestored = (why: string, reason = "NotRestored"): Advance<Step> => ({
    ...failed(reason, `The tables are not restored, because ${why}`),
    step,
  });

  const load = taskReportOf(view, run);
  if (load?.phase === "Done") return { ...complete(load.message), step: "load", results: { findings: load.findings } };
  const task = load ?? taskReportOf(view, { uid: checkOf(running) });
  if (task?.phase === "Failed") return notRestored(task.message);
  if (!repositoryNamed(view, options.repository))
    return failed("NoSuchRepository", noSuchRepository(view, options.repository));
  if (report && report.phase !== "Running")
    return notRestored(report.message, report.phase === "Refused" ? "Refused" : undefined);
  const trouble = troubleOfJob(view, job);
  if (trouble?.stranded || trouble?.hopeless) return notRestored(`its job cannot go on: ${trouble.message}`);
  return at(step, undefined, trouble?.message ?? load?.message ?? report?.message ?? `Waiting for pod ${job.pod}`);
}
