// A job is a pod with a volume of its own. It exists for as long as the operator's state asks for it.
import { formatDuration } from "../../../api/duration.ts";
import { reportsName } from "../../../api/names.ts";
import type { Pod } from "../../../api/resources.ts";
import { jobReport, type JobInput, type JobReport } from "../../../wire/job.ts";
import { waitMs } from "../../../wire/waits.ts";
import type { Finding } from "../finding.ts";
import { observeInstance, strandingOf, type Instance } from "../lifecycle/instance.ts";
import { isHopeless, startDeadline } from "../lifecycle/loss.ts";
import { creation, reconcileGroup, sweepPods, type GroupPolicy } from "../lifecycle/reconcile.ts";
import { isDeleted, roleOfClaim } from "../lifecycle/volumes.ts";
import { isScratch } from "../members/members.ts";
import { remove } from "../objects/converge.ts";
import { isOver, isRunning, podCondition, podTrouble } from "../pod-state.ts";
import { readerOf } from "../readers.ts";
import { named } from "../snapshot.ts";
import { fromSnapshot } from "../snapshots/new-volumes.ts";
import { seedlingOf } from "../snapshots/origins.ts";
import { jobSeed } from "../snapshots/seeds.ts";
import type { View } from "../view.ts";
import { jobClaims, jobPod, type Job } from "./objects.ts";

export type { Job };

const readJobReport = readerOf(jobReport);

export function reportOfJob(
  view: Pick<View, "name" | "objects">,
  { id, pod }: Pick<JobInput, "id" | "pod">,
): JobReport | undefined {
  const report = readJobReport(named(view.objects.configMaps, reportsName(view.name))?.data?.[pod]);
  return report?.id === id ? report : undefined;
}

export interface JobTrouble {
  message: string;
  /** It cannot work on its node or its volume, and may begin again under another name. */
  stranded?: boolean;
  /** It has had its time. */
  hopeless?: boolean;
  /** When it will have had it, if that is known. */
  until?: number;
}

/** What keeps its pod from working. `attempt` counts how often it has been stranded. */
export function troubleOfJob(
  view: View,
  { id, pod: name, claim, attempt = 0 }: { id: string; pod: string; claim: string; attempt?: number },
): JobTrouble | undefined {
  const pod = named(view.objects.pods, name);
  const node = strandingOf(view, pod, named(view.objects.claims, claim))?.silentNode;
  if (node) return { message: `Node ${node.metadata.name}, which has pod ${name}, does not report`, stranded: true };
  // Those have a patience of their own, and then the job gets empty ones.
  if (seedlingOf(view, named(view.objects.claims, claim)))
    return { message: `The volumes of pod ${name} are being made from a snapshot` };
  const trouble = podTrouble(pod);
  if (trouble !== undefined) {
    const until = view.now < startDeadline(pod) ? startDeadline(pod) : undefined;
    return { message: `Pod ${name} does not run: ${trouble}`, hopeless: isHopeless(pod, view.now), until };
  }

  // Kubernetes tells only by events of a volume that does not attach. A job that has begun judges its own progress.
  const report = reportOfJob(view, { id, pod: name });
  if (!pod || (report && (report.phase !== "Running" || isRunning(pod)))) return undefined;
  const patienceMs = waitMs(view.waits, "jobStart");
  const since = Date.parse(podCondition(pod, "Ready")?.lastTransitionTime ?? pod.metadata.creationTimestamp ?? "");
  if (!(view.now >= since + patienceMs)) return undefined;
  const cause = isRunning(pod) ? "it cannot reach the API server" : "its volume does not attach";
  const message = `Pod ${name} has not begun its work in ${formatDuration(patienceMs)}, as when ${cause}`;
  return attempt === 0 ? { message, stranded: true } : { message, hopeless: true };
}

export const nextAttempt = <T extends { attempt?: number }>(work: T): T => ({
  ...work,
  attempt: (work.attempt ?? 0) + 1,
});

export function reconcileJobs(view: View, jobs: Job[]): Finding[] {
  const { pods, claims } = view.objects;
  // A cutover's volumes are needed until the record has taken them over, also once its job is done.
  const { succession, online } = view.state;
  const needed = [
    ...jobs.map(({ claim }) => claim),
    succession?.member ?? "",
    ...(succession?.commit?.heirs ?? []),
    online?.member ?? "",
  ];
  const strays = claims.filter(
    (claim) =>
      isScratch(claim, view.record) &&
      !isDeleted(claim) &&
      !needed.some((name) => roleOfClaim(name, claim.metadata.name)),
  );
  const isWanted = (pod: Pod): boolean => !isOver(pod) && jobs.some(({ input }) => input.pod === pod.metadata.name);
  return [
    ...sweepPods(pods, "job", isWanted, "its job is over"),
    ...strays.map((claim) => remove("claims", claim, "its job is over")),
    // The cluster is as ready as it was, so this is no work of its own.
    ...jobs.flatMap((job) => reconcileJob(view, job)).map((finding) => ({ ...finding, quiet: true })),
  ];
}

/** A group of one. It is never replaced here: whoever asked for the job begins again, under another name. */
function reconcileJob(view: View, job: Job): Finding[] {
  const { pods, claims } = view.objects;
  const group = { ...view.group, count: 1 };
  const claim = named(claims, job.claim);
  const instances = claim ? [{ ...observeInstance(view, claim, group.volumes, job.input.pod), lost: false }] : [];
  const policy: GroupPolicy<Instance> = {
    kind: "Job",
    demand: `the ${job.input.kind} needs a volume`,
    // A pod whose PVC is gone may already have reported its data ready, so it gets no empty volume.
    most: named(pods, job.input.pod) ? 0 : 1,
    nextName: () => job.claim,
    claimsFor: (name) => jobClaims(view, name),
    createPod: (instance) => creation(jobPod(view, job, instance), `for the ${job.input.kind}`),
  };
  return reconcileGroup(
    group,
    instances,
    fromSnapshot(view, policy, () => jobSeed(view, job)),
    claims,
  );
}
