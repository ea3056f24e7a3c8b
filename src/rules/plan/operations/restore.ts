// A restore in place. The cluster serves while a job restores beside it, and a failure leaves it as it was.
import type { OperationSpec } from "../../../api/operation.ts";
import { jobName } from "../../../api/names.ts";
import { FLUSH_PATIENCE_MS, isFlushed } from "../backups/flush.ts";
import { noSuchRepository, repositoryNamed } from "../backups/repositories.ts";
import { DAY, THEN_STALLED, waitFor, type Act, type Finding } from "../finding.ts";
import { reportOfJob, troubleOfJob, type Job } from "../jobs/job.ts";
import type { RunningOperation, Succession } from "../memo.ts";
import { advancing, aftermath, halt, hasLanded, stage, termsFor } from "../succession.ts";
import { operationWithUid } from "../snapshot.ts";
import { imageReference } from "../rollout/digests.ts";
import { pinsForVersion } from "../rollout/pins.ts";
import type { View } from "../view.ts";
import { failed, stepsUpTo, type Progress, type Turn } from "./status.ts";

type Options = NonNullable<OperationSpec["restore"]>;

const STEPS = {
  files: "Restore the files to a new volume",
  replay: "Replay WAL",
  halt: "Stop the present members",
  start: "Start the restored primary",
  standbys: "Clone the standbys",
};

/** With no target, every commit is to be kept, so the cluster stops before the archive is read. */
const stopsFirst = ({ target = {} }: Options): boolean => Object.keys(target).length === 0;

const keepsAll = (options: Options): boolean => stopsFirst(options) && options.incarnation === undefined;

/** Where the primary's last commit lies, if that is to be restored and the primary could say. */
const reachOf = ({ primary }: View, options: Options): number | undefined =>
  keepsAll(options) ? primary?.lastReport?.sealedAt : undefined;

export function restoreJob(view: View): Job | undefined {
  const { succession } = view.memo;
  const options = operationWithUid(view, succession?.id)?.spec.restore;
  const repository = options && repositoryNamed(view, options.repository);
  if (!succession?.member || succession.commit || !options || !repository) return undefined;

  const { id, member: claim } = succession;
  const ready = stopsFirst(options)
    ? !halt(view, succession, "")
    : isFlushed(view, repository, { ...succession, claim });
  const source = {
    stores: repository.stores,
    incarnation: options.incarnation,
    target: options.target ?? {},
    reach: reachOf(view, options),
  };
  // The choice of a backup is the job's, so it runs this operator's rules however old the members' agents are.
  const pins = { ...(succession.pins ?? view.pins), toolkit: view.installation.toolkitImage };
  const input = { kind: "restore", id, pod: jobName(claim), source, version: pins.version } as const;
  return ready ? { input, claim, image: imageReference(pins), pins } : undefined;
}

/** The job has found that the target lies in another major version. It begins again with that version's image. */
function changeVersion(view: View, succession: Succession, version: number): Act | Progress {
  const pins = pinsForVersion(view, version);
  if (pins)
    return stage(view, { ...succession, pins }, `The target is of PostgreSQL ${version}, so ${pins.image} restores it`);
  return failed(
    "Refused",
    `The data is as it was, because the target is of PostgreSQL ${version}, whose image is no longer known. Set postgres.version to ${version}, with an image of that version, and restore again`,
  );
}

export function restore(view: View, run: RunningOperation, options: Options): Turn {
  const told = operationWithUid(view, run.uid)?.status?.findings;
  const at = (step: keyof typeof STEPS, finding?: Finding, message = ""): Turn => ({
    phase: "Running",
    message,
    steps: stepsUpTo(STEPS, step),
    finding,
    // The job's report goes with its pod.
    results: { findings: told },
  });
  if (hasLanded(view, run)) {
    const { serves, whole } = aftermath(view);
    const running = at(serves ? "standbys" : "start");
    const kept = view.record?.succession?.keeps
      ? ". The old primary could not archive its last WAL, so the old claims are kept until you delete them"
      : "";
    const version =
      view.pins.version === view.spec.postgres.version
        ? ""
        : ` on PostgreSQL ${view.pins.version}. Set postgres.version to that`;
    return whole
      ? { ...running, phase: "Complete", message: `${view.primary?.name} serves the restored data${version}${kept}` }
      : running;
  }

  const { succession } = view.memo;
  if (succession?.commit) return at("start");
  if (!repositoryNamed(view, options.repository))
    return failed("NoSuchRepository", noSuchRepository(view, options.repository));
  if (!succession?.member)
    return at("files", stage(view, { id: run.uid, kind: "restore", since: view.now }, "Restoring"));

  const stopping = stopsFirst(options) ? halt(view, succession, "so that the archive has every commit") : undefined;
  if (stopping) return at("files", stopping);
  if (!restoreJob(view)) {
    const terms = { key: "flush", since: succession.since, patienceMs: FLUSH_PATIENCE_MS, remedy: "none is needed" };
    return at(
      "files",
      waitFor("the primary to archive its newest WAL", { ...terms, next: "the restore uses what is there" }),
    );
  }

  const pod = jobName(succession.member);
  const report = reportOfJob(view, { id: run.uid, pod });
  const step = report?.step === "replay" ? "replay" : "files";
  const trouble = troubleOfJob(view, pod, succession.member);
  if (trouble?.stranded) return at("files", stage(view, succession, `${trouble.message}, so the restore begins again`));
  if (report?.phase === "Done" && report.data) {
    // With no word of where the primary stopped, the old volumes may have commits that nobody meant to drop.
    const hasAll = report.reach !== undefined && report.reach >= (reachOf(view, options) ?? 0);
    const keeps = keepsAll(options) && !hasAll;
    const commit = { ...termsFor(view, succession.member, report.data), keeps };
    const finding =
      halt(view, succession, "as the restored data is ready") ??
      advancing({ ...succession, commit }, "Committing", `${report.message}, and takes over`);
    return { ...at("halt", finding), results: { findings: report.findings } };
  }
  // The end of the present data is never of another version, so that would be other data.
  if (report?.needsVersion !== undefined && !succession.pins && !keepsAll(options)) {
    const change = changeVersion(view, succession, report.needsVersion);
    return "kind" in change ? at("files", change) : { ...at(step), ...change };
  }
  const ending = report && report.phase !== "Running" ? report : trouble?.hopeless ? trouble : undefined;
  if (ending) {
    const reason = report?.phase === "Refused" ? "Refused" : "NotRestored";
    return { ...at(step), ...failed(reason, `The data is as it was, because ${ending.message}`) };
  }
  const terms = {
    key: "job",
    patienceMs: DAY,
    next: THEN_STALLED,
    remedy: `see \`kubectl logs ${pod}\`, or cancel the operation`,
  };
  return at(step, waitFor(`pod ${pod} to restore`, terms), trouble?.message ?? report?.message);
}
