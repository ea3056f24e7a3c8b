// A job is a pod with a volume of its own. It exists for as long as the memo asks for it.
import { labels, reportsName, walClaimName } from "../../../api/names.ts";
import { decode } from "../../../wire/codec.ts";
import { jobReport, type JobInput, type JobReport } from "../../../wire/job.ts";
import { act, MINUTE, type Act, type Write } from "../finding.ts";
import { isScratch } from "../members/members.ts";
import { remove } from "../objects/converge.ts";
import { isEnding, isNodeReady, isOver, nodeOf, podTrouble } from "../pod-state.ts";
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
  const node = nodeOf(view.nodes, pod, named(view.objects.claims, claim));
  if (node && !isNodeReady(node))
    return { message: `Node ${node.metadata.name}, which has pod ${name}, does not report`, stranded: true };
  const trouble = podTrouble(pod);
  const mayRecover = pod?.status?.containerStatuses?.some(
    ({ restartCount, lastState }) => restartCount < 3 && lastState?.terminated,
  );
  const hopeless = !mayRecover && view.now >= Date.parse(pod?.metadata.creationTimestamp ?? "") + 5 * MINUTE;
  return trouble === undefined ? undefined : { message: `Pod ${name} does not run: ${trouble}`, hopeless };
}

export function tendJobs(view: View, jobs: Job[]): Act[] {
  const { pods, claims } = view.objects;
  // The volume of a succession is needed until the record has taken it over, also once its job is done.
  const volumes = [...jobs.map(({ claim }) => claim), view.memo.succession?.member ?? ""].flatMap((name) => [
    name,
    walClaimName(name),
  ]);
  const strayPods = pods.filter(
    (pod) =>
      pod.metadata.labels?.[labels.component] === "job" &&
      !isEnding(pod) &&
      (isOver(pod) || !jobs.some(({ input }) => input.pod === pod.metadata.name)),
  );
  const strayClaims = claims.filter(
    (claim) =>
      isScratch(claim, view.record) && !claim.metadata.deletionTimestamp && !volumes.includes(claim.metadata.name),
  );
  return [
    ...strayPods.map((pod) => remove("pods", pod, "its job is over")),
    ...strayClaims.map((claim) => remove("claims", claim, "its job is over")),
    ...jobs.flatMap((job) => create(view, job)),
  ];
}

function create(view: View, job: Job): Act[] {
  const { pod, kind } = job.input;
  if (named(view.objects.pods, pod)) return [];
  const writes: Write[] = [
    ...jobClaims(view, job)
      .filter(({ metadata }) => !named(view.objects.claims, metadata.name))
      .map((object): Write => ({ verb: "create", kind: "claims", object })),
    { verb: "create", kind: "pods", object: jobPod(view, job) },
  ];
  // The cluster is as ready as it was, so this is no work of its own.
  return [act("CreatingPod", `Creating pod ${pod} for the ${kind}`, { writes, quiet: true })];
}
