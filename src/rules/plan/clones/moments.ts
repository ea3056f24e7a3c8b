// A clone of a past moment gets no key of its source's repository. A job of the source restores that moment and serves it.
import { momentJobName } from "../../../api/names.ts";
import { SERVING_STEP, type JobInput } from "../../../wire/job.ts";
import { isFlushed } from "../backups/flush.ts";
import { repositoryNamed, type Repository } from "../backups/repositories.ts";
import { presentInput } from "../configuration.ts";
import { DAY, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Stall, type Wait } from "../finding.ts";
import { hash } from "../hash.ts";
import { reportOfJob, troubleOfJob, type Job } from "../jobs/job.ts";
import { isDeleted } from "../lifecycle/volumes.ts";
import { isRunning, isUnschedulable, podTrouble } from "../pod-state.ts";
import { agentsBefore, checkProtocol } from "../protocol.ts";
import { imageReference } from "../rollout/digests.ts";
import { pinsForVersion } from "../rollout/pins.ts";
import { named, type Snapshot } from "../snapshot.ts";
import type { View } from "../view.ts";
import { admittedClones, titleOf, type Moment } from "./access.ts";

type MomentInput = JobInput & { kind: "moment" };
type Source = Pick<Snapshot, "cluster" | "objects">;

/** Earlier agents cannot read an input that has such a job. */
const MOMENTS_PROTOCOL = 5;
/** Each takes a member's resources from the source's namespace, whoever has asked for it. */
const MOST_JOBS = 2;
const ATTEMPTS = [0, 1, 2];

const jobsIn = (source: Source): MomentInput[] =>
  presentInput(source)?.jobs?.filter((job) => job.kind === "moment") ?? [];

/** Of the pod and the PVC. A job whose node is silent begins again under another name. */
function nameOf(view: View, id: string): string | undefined {
  const { claims, pods } = view.objects;
  const names = ATTEMPTS.map((attempt) => momentJobName(view.name, hash([id, attempt]).slice(0, 6)));
  const works = (name: string): boolean => {
    const claim = named(claims, name);
    return claim !== undefined && !isDeleted(claim) && !troubleOfJob(view, { id, pod: name, claim: name })?.stranded;
  };
  return names.find(works) ?? names.find((name) => !named(claims, name) && !named(pods, name));
}

function jobOf(view: View, input: MomentInput): Job {
  const pins = (input.version !== view.pins.version && pinsForVersion(view, input.version)) || view.pins;
  return { input: { ...input, version: pins.version }, claim: input.pod, pins, image: imageReference(pins) };
}

interface Turn extends Moment {
  reader: string;
  from: Repository;
  hasJob: boolean;
}

/** Those that have a job keep it, and the oldest clones come next. */
function turnsOf(view: View): Turn[] {
  const wishes = admittedClones(view).flatMap(({ moment, identity: reader }) => {
    const from = moment && repositoryNamed(view, moment.repository);
    return from ? { ...moment, reader, from, hasJob: jobsIn(view).some(({ id }) => id === moment.id) } : [];
  });
  if (wishes.length === 0 || agentsBefore(MOMENTS_PROTOCOL, view).length > 0) return [];
  return wishes.sort((a, b) => Number(b.hasJob) - Number(a.hasJob) || a.since - b.since).slice(0, MOST_JOBS);
}

export function momentJobs(view: View): Job[] {
  if (!view.clones) return jobsIn(view).map((input) => jobOf(view, input));
  return turnsOf(view).flatMap(({ id, since, time, version, reader, from, hasJob }) => {
    const pod = nameOf(view, id);
    if (!pod || !(hasJob || isFlushed(view, from, { id, since, claim: pod }))) return [];
    const source = { stores: from.stores, target: { time } };
    return jobOf(view, { kind: "moment", id, pod, source, version, reader });
  });
}

/** The job that is about to read the archive. */
export const flushForMoments = (view: View): string | undefined => turnsOf(view).find(({ hasJob }) => !hasJob)?.id;

/** As the clone sees it: the address of the job that serves its moment, or what comes first. */
export function findMoment(source: Source, { id }: Moment): string | Wait | Stall {
  const { metadata } = source.cluster;
  const title = titleOf(metadata);
  const jobs = jobsIn(source);
  const job = jobs.find((each) => each.id === id);
  const tooOld = job ? undefined : checkProtocol(MOMENTS_PROTOCOL, source, "to restore a moment for a clone");
  if (tooOld) return tooOld;
  if (!job && jobs.length >= MOST_JOBS) {
    const terms = { key: "moment/turn", patienceMs: DAY, next: THEN_STALLED };
    const remedy = "correct or delete those of its other clones that are Stalled";
    return waitFor(`${title} to finish the ${MOST_JOBS} moments that it restores for other clones`, {
      ...terms,
      remedy,
    });
  }

  const pod = job && named(source.objects.pods, job.pod);
  const report = job && isRunning(pod) ? reportOfJob({ name: metadata.name, objects: source.objects }, job) : undefined;
  const address = pod?.status?.podIPs?.[0]?.ip;
  if (report?.problem)
    return stall("CloneRefused", `${title} cannot restore that moment: ${report.problem.cause}`, report.problem.remedy);
  if (report?.step === SERVING_STEP && address) return address;

  const detail = report?.message ?? (isUnschedulable(pod) ? podTrouble(pod) : undefined);
  return waitFor(`${title} to restore that moment${detail ? `: ${detail}` : ""}`, {
    // A job that has begun judges its own progress.
    ...(report ? { key: "moment", patienceMs: DAY } : { key: "moment/start", patienceMs: 10 * MINUTE }),
    next: THEN_STALLED,
    remedy: `in the namespace ${metadata.namespace}, ${job ? readTheLog(job.pod) : `see \`howdah status ${metadata.name}\``}`,
  });
}
