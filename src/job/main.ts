// The process of a job's pod. It does one job on its own volume, says how that went, and waits to be deleted.
import { join } from "node:path";
import { Refusal } from "../rules/backups/refusal.ts";
import { KubeClient } from "../drivers/kubernetes/client.ts";
import { inClusterConnection } from "../drivers/kubernetes/connection.ts";
import { textOf, writeDurably } from "../drivers/system/files.ts";
import { podInstallation } from "../drivers/postgres/installation.ts";
import { progressWatchFor } from "../drivers/postgres/process/tools.ts";
import { takeOverVolumes } from "../drivers/postgres/snapshots/volumes.ts";
import { decode } from "../wire/codec.ts";
import { JOB_VARIABLE, jobReport, type JobReport } from "../wire/job.ts";
import { ProgressMeter } from "../wire/meter.ts";
import { log } from "../drivers/system/log.ts";
import { environment, paths } from "../wire/pod.ts";
import type { Problem } from "../wire/report.ts";
import { waitMs } from "../wire/waits.ts";
import { JobClient, type Assignment } from "./client.ts";
import { drill } from "./drill.ts";
import { persevere, restoreMoment } from "./moment.ts";
import { restore, type JobResult, type Work } from "./restore.ts";
import { serve } from "./serving.ts";
import { restoreDatabase } from "./tables.ts";
import { withTries } from "./tries.ts";
import { upgrade, type Surroundings } from "./upgrade/upgrade.ts";

/** A job whose container starts again does not do its work twice. */
const RESULT_FILE = join(paths.volume, "job.json");

const PROGRESS_EVERY_MS = 500;

async function main(): Promise<void> {
  process.on("SIGTERM", () => process.exit(0));
  const [cluster = "", namespace = "", pod = ""] = [environment.cluster, environment.namespace, JOB_VARIABLE].map(
    (name) => process.env[name],
  );
  const installation = podInstallation();
  await takeOverVolumes(installation, process.env[environment.member] ?? "");
  const client = new JobClient(new KubeClient(inClusterConnection(), "howdah-job"), { cluster, namespace, pod });
  const assignment = await client.await((found) => found);
  const { job, input } = assignment;
  const earlier = decode(jobReport, (await textOf(RESULT_FILE)) ?? "");
  if (earlier.ok && earlier.value.id === job.id) return client.publish(earlier.value);

  let report: JobReport = {
    format: 1,
    id: job.id,
    phase: "Running",
    step: "survey",
    message: "Starting the job",
    seconds: {},
  };
  let stepBegan = performance.now();
  const update = (change: Partial<JobReport>): void => {
    const { step, seconds } = report;
    const stepEnds = (change.step ?? step) !== step || change.phase !== undefined;
    const took = stepEnds ? { [step]: Math.round((performance.now() - stepBegan) / 100) / 10 } : {};
    report = { ...report, ...change, seconds: { ...seconds, ...took } };
    if (!stepEnds) return;
    stepBegan = performance.now();
    log.info(report.message);
  };
  const meter = new ProgressMeter();
  const publish = (): void => client.publish({ ...report, progress: meter.read() });
  const work: Work = {
    installation,
    ...input.postgres,
    signal: new AbortController().signal,
    onProgress: (step, message) => {
      if (step !== report.step || message !== report.message) meter.clear();
      update({ step, message });
      publish();
    },
    onBytes: (kind, bytes) => meter.note(kind, bytes),
  };

  const onProblem = (problem: Problem | undefined): void => update({ problem });

  publish();
  const reporting = setInterval(publish, PROGRESS_EVERY_MS);
  try {
    const result = await perform(work, assignment, { client, folder: `${namespace}/${cluster}`, onProblem });
    update({ phase: "Done", ...result, message: result.message.slice(0, 8000) });
  } catch (error) {
    update({
      phase: error instanceof Refusal ? "Refused" : "Failed",
      message: (error as Error).message.slice(0, 8000),
    });
  }
  clearInterval(reporting);
  await writeDurably(RESULT_FILE, JSON.stringify(report)).catch((error: unknown) => log.warn(error));
  client.publish(report);
}

function perform(
  work: Work,
  { job, input }: Assignment,
  {
    client,
    folder,
    onProblem,
  }: { client: JobClient; folder: string; onProblem: (problem: Problem | undefined) => void },
): Promise<JobResult> {
  const watch = progressWatchFor(work.installation);
  const watched = <T>(task: (work: Work) => Promise<T>, given = work): Promise<T> =>
    withTries(() => watch.run((signal) => task({ ...given, signal }), waitMs(input.orders.waits, "stuckWork")));
  if (job.kind === "drill") return watched((each) => drill(each, job));
  if (job.kind === "restore") return watched((each) => restore(each, job));
  if (job.kind === "tables") {
    return watched((each) => restoreDatabase(each, job, input)).then((server) =>
      serve(work, server, "The database is restored, and waits for the primary to read it"),
    );
  }
  if (job.kind === "moment") {
    const attempt = async (tried: Work): Promise<never> => {
      // The keys may have been corrected since the last try.
      const [now, { tls }] = await client.await(({ job, input }) =>
        job.kind === "moment" ? ([job, input] as const) : undefined,
      );
      const server = await watched((each) => restoreMoment(each, now, { tls }), tried);
      return serve(tried, server, "The moment is restored, and waits for the clone");
    };
    return persevere(work, attempt, { pod: job.pod, onProblem });
  }
  const until: Surroundings["until"] = (pick) =>
    client.await(({ job }) => (job.kind === "upgrade" ? pick(job) : undefined));
  return upgrade(work, job, { input, folder, until });
}

main().catch((error: unknown) => {
  log.fatal(error);
  process.exit(1);
});
