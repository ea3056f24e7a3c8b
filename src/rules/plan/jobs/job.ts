// A job is a pod with a volume of its own. It exists for as long as the operator's state asks for it.
import { reportsName } from "../../../api/names.ts";
import type { Pod } from "../../../api/resources.ts";
import { decode } from "../../../wire/codec.ts";
import { jobReport, type JobInput, type JobReport } from "../../../wire/job.ts";
import type { Finding } from "../finding.ts";
import { observeInstance, strandingOf, type Instance } from "../lifecycle/instance.ts";
import { isHopeless } from "../lifecycle/loss.ts";
import { creation, reconcileGroup, sweepPods, type GroupPolicy } from "../lifecycle/reconcile.ts";
import { claimNamesOf, isDeleted } from "../lifecycle/volumes.ts";
import { isScratch } from "../members/members.ts";
import { remove } from "../objects/converge.ts";
import { isOver, podTrouble } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { jobClaims, jobPod, type Job } from "./objects.ts";

export type { Job };

export function reportOfJob(view: View, { id, pod }: Pick<JobInput, "id" | "pod">): JobReport | undefined {
  const report = decode(jobReport, named(view.objects.configMaps, reportsName(view.name))?.data?.[pod] ?? "");
  return report.ok && report.value.id === id ? report.value : undefined;
}

/**
 * What keeps its pod from working. One that is `stranded` is on a node that has been lost, and may begin again under
 * another name. One that is `hopeless` has had its time.
 */
export function troubleOfJob(
  view: View,
  name: string,
  claim: string,
): { message: string; hopeless?: boolean; stranded?: boolean } | undefined {
  const pod = named(view.objects.pods, name);
  const node = strandingOf(view, pod, named(view.objects.claims, claim))?.silentNode;
  if (node) return { message: `Node ${node.metadata.name}, which has pod ${name}, does not report`, stranded: true };
  const trouble = podTrouble(pod);
  if (trouble === undefined) return undefined;
  return { message: `Pod ${name} does not run: ${trouble}`, hopeless: isHopeless(pod, view.now) };
}

export function reconcileJobs(view: View, jobs: Job[]): Finding[] {
  const { pods, claims } = view.objects;
  // A cutover's volumes are needed until the record has taken them over, also once its job is done.
  const needed = [...jobs.map(({ claim }) => claim), view.state.succession?.member ?? ""].flatMap(claimNamesOf);
  const strays = claims.filter(
    (claim) => isScratch(claim, view.record) && !isDeleted(claim) && !needed.includes(claim.metadata.name),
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
  return reconcileGroup(group, instances, policy, claims);
}
