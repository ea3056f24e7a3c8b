// Keeps the copies of each volume repository: as many as asked for, each on a node that runs.
import { parseDuration } from "../../../api/duration.ts";
import { annotations, copiesServiceName, copyName, labels, memberOrdinal } from "../../../api/names.ts";
import { parseQuantity } from "../../../api/quantity.ts";
import type { Pod } from "../../../api/resources.ts";
import { DAY, MINUTE, THEN_STALLED, waitFor, type Act, type Finding, type Wait } from "../finding.ts";
import { hasVolume } from "../lifecycle/instance.ts";
import { staysDown } from "../lifecycle/loss.ts";
import { creation, reconcileGroup, sweepPods, type GroupPolicy } from "../lifecycle/reconcile.ts";
import { requestOf } from "../lifecycle/volumes.ts";
import { converge, remove } from "../objects/converge.ts";
import { isEnding, isOver, isReady, isUnschedulable, podTrouble } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { copiesService, copyClaim, copyIntent, copyMetadata, copyPod } from "./copy-objects.ts";
import { isCurrent, reportOf, reportsOf, type Copy, type Repository } from "./repositories.ts";
import { dropSurplus } from "./surplus.ts";

const NOT_TO_RUN = "this repository copy must not run now";

export function reconcileCopies(view: View): Finding[] {
  const { pods, claims, services } = view.objects;
  const repositories = view.repositories.filter(({ spec }) => spec.volume);
  const hasCopy = (pod: Pod): boolean => repositories.some(({ copies }) => copies.some((copy) => copy.pod === pod));
  const service = named(services, copiesServiceName(view.name));
  return [
    repositories.length > 0
      ? converge(view, "services", copiesService(view))
      : service && remove("services", service, "there is no volume repository"),
    ...sweepPods(pods, "repository", hasCopy, NOT_TO_RUN),
    ...repositories.flatMap((repository) => {
      const { group, copies } = repository;
      const findings = reconcileGroup(group, copies, copyPolicy(view, repository), claims);
      if (!group.running) return findings;
      return [
        ...copies.flatMap((copy) => [updateClaim(view, repository, copy), awaitCopy(view, repository, copy)]),
        ...findings,
        dropSurplus(view, repository),
      ];
    }),
  ].filter((finding) => finding !== undefined);
}

function copyPolicy(view: View, repository: Repository): GroupPolicy<Copy> {
  const { spec, group } = repository;
  // Deleted PVCs count too: one on a lost node stays for long.
  const claims = view.objects.claims.filter(({ metadata }) => metadata.labels?.[labels.repository] === spec.name);
  const last = Math.max(0, ...claims.map(({ metadata }) => memberOrdinal(metadata.name)));
  return {
    kind: "Copy",
    demand: `repository ${spec.name} is to have ${group.count}`,
    most: 2 * group.count + 1,
    nextName: (offset) => copyName(view.name, spec.name, last + 1 + offset),
    claimsFor: (name) => [copyClaim(view, repository, name)],
    // The first member may be waiting for the backups that a stranded PVC was to be filled with.
    isBlank: (copy) => !hasVolume(copy) && !copy.stranded,
    createPod: (copy) => creation(copyPod(view, repository, copy), "as the copy has none"),
    repairPod: (copy, pod) => updatePod(view, repository, copy, pod),
    stopPod: (_, pod) => (isEnding(pod) ? undefined : remove("pods", pod, NOT_TO_RUN)),
  };
}

/** The first member looks for backups in every copy, and would take a copy that is still starting for a fault. */
export function areCopiesStarting(view: View): boolean {
  const young = view.now < Date.parse(view.cluster.metadata.creationTimestamp ?? "") + 2 * MINUTE;
  const isStarting = ({ group, copies }: Repository): boolean =>
    copies.length < group.count ||
    copies.some(({ pod, stranded, placeless }) => !isReady(pod) && !stranded && !placeless);
  return young && view.repositories.some(isStarting);
}

function updatePod(view: View, repository: Repository, copy: Copy, pod: Pod): Act | undefined {
  const { spec, copies } = repository;
  const replace = (why: string): Act => ({ ...remove("pods", pod, why), reason: "ReplacingPod", quiet: false });
  if (isOver(pod)) return replace("its container has ended");
  if (staysDown(pod, view.now)) return replace("its container has not come back by itself");

  const isOutdated = (each: Copy): boolean =>
    each.pod?.metadata.annotations?.[annotations.intent] !== copyIntent(view, spec);
  const live = copies.filter(({ stranded }) => !stranded);
  const isNext = live.find(isOutdated) === copy && live.every((other) => isReady(other.pod) && !isEnding(other.pod));
  const idle = !reportsOf(view, repository).some(({ running }) => running);
  if (isOutdated(copy) && (!isReady(pod) || (isNext && idle))) return replace("it is out of date");
  return converge(view, "pods", { metadata: copyMetadata(view, spec, copy.name) });
}

function updateClaim(view: View, repository: Repository, { claim, name }: Copy): Act | undefined {
  const { metadata, spec: wanted } = copyClaim(view, repository, name);
  const grows = claim.status?.phase === "Bound" && parseQuantity(repository.group.volumes[0].size) > requestOf(claim);
  return converge(view, "claims", { metadata, ...(grows && { spec: { resources: wanted?.resources } }) });
}

function awaitCopy(view: View, repository: Repository, copy: Copy): Wait | undefined {
  const { name, pod, lost, escalation, stranded } = copy;
  const remedy = `see \`kubectl describe pod ${name}\` and its log`;
  if (lost) return undefined;
  if (stranded) {
    const until = escalation?.at ?? stranded.since + parseDuration(view.spec.failover.replaceAfter);
    const terms = { key: `copy/${name}`, since: stranded.since, until, next: "another copy is built elsewhere" };
    return waitFor(`copy ${name}, whose volume cannot be reached`, { ...terms, remedy: "bring the copy's node back" });
  }
  const trouble = podTrouble(pod);
  if (trouble) {
    const terms = { key: `copy/${name}/trouble`, patienceMs: MINUTE, next: THEN_STALLED };
    const advice = isUnschedulable(pod) ? "each copy needs a node of its own, so lower volume.copies or " : "";
    return waitFor(`pod ${name} to run: ${trouble}`, { ...terms, remedy: advice + remedy });
  }
  const replaces = repository.copies.some((other) => other.lost) && view.serving !== undefined;
  const serves = isReady(pod) && (!replaces || isCurrent(reportOf(view, repository, copy)));
  return serves
    ? undefined
    : waitFor(`copy ${name} to serve`, { key: `copy/${name}/start`, patienceMs: DAY, next: THEN_STALLED, remedy });
}
