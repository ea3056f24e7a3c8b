// Keeps the copies of each volume repository: as many as asked for, each on a node that runs.
import { parseDuration } from "../../../api/duration.ts";
import { annotations, copiesServiceName, copyName, labels, memberOrdinal } from "../../../api/names.ts";
import { parseQuantity } from "../../../api/quantity.ts";
import type { DestinationReport } from "../../../wire/backups.ts";
import { act, DAY, MINUTE, THEN_STALLED, waitFor, type Act, type Finding, type Wait } from "../finding.ts";
import { hasVolume } from "../members/members.ts";
import { converge, remove } from "../objects/converge.ts";
import { isEnding, isOver, isReady, podTrouble } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { requestOf } from "../members/volumes.ts";
import { copiesService, copyClaim, copyIntent, copyMetadata, copyPod } from "./copy-objects.ts";
import { isCurrent, reportsOf, wantedCopies, type Copy, type Repository } from "./repositories.ts";

export function tendCopies(view: View): Finding[] {
  const volumes = view.repositories.filter(({ spec }) => spec.volume);
  // They are needed until the primary has archived its last WAL.
  const asleep = view.spec.hibernate && view.everyone.every(({ pod }) => !pod);
  const running = asleep ? [] : volumes;

  const names = running.flatMap(({ copies }) => copies.map(({ name }) => name));
  const unwanted = view.objects.pods.filter(
    (pod) =>
      pod.metadata.labels?.[labels.component] === "repository" && !names.includes(pod.metadata.name) && !isEnding(pod),
  );
  const service = named(view.objects.services, copiesServiceName(view.name));
  return [
    volumes.length > 0
      ? converge(view, "services", copiesService(view))
      : service && remove("services", service, "there is no volume repository"),
    ...unwanted.map((pod) => remove("pods", pod, "its copy is not to run")),
    ...running.flatMap((repository) => [
      ...addMissing(view, repository),
      ...repository.copies.flatMap((copy) => [
        tendPod(view, repository, copy),
        tendClaim(view, repository, copy),
        awaitCopy(view, repository, copy),
      ]),
      dropSurplus(view, repository),
    ]),
  ].filter((finding) => finding !== undefined);
}

/** A founder looks into every copy for its own backups, and would take one that is still starting for a fault. */
export function areCopiesStarting(view: View): boolean {
  const young = view.now < Date.parse(view.cluster.metadata.creationTimestamp ?? "") + 2 * MINUTE;
  const isStarting = ({ spec, copies }: Repository): boolean =>
    copies.length < wantedCopies(view, spec) ||
    copies.some(({ pod, strandedSince, placeless }) => !isReady(pod) && !strandedSince && !placeless);
  return young && view.repositories.some(isStarting);
}

function addMissing(view: View, { spec, copies }: Repository): Act[] {
  const wanted = wantedCopies(view, spec);
  const lost = copies.filter((copy) => copy.lost);
  const missing = Math.min(wanted - (copies.length - lost.length), 2 * wanted + 1 - copies.length);
  // Deleted claims count too: one on a lost node stays for long.
  const claims = view.objects.claims.filter(({ metadata }) => metadata.labels?.[labels.repository] === spec.name);
  const last = Math.max(0, ...claims.map(({ metadata }) => memberOrdinal(metadata.name)));
  return Array.from({ length: Math.max(missing, 0) }, (_, index) => {
    const object = copyClaim(view, spec, copyName(view.name, spec.name, last + 1 + index));
    const why = lost[0] ? `${lost[0].name} is lost` : `repository ${spec.name} is to have ${wanted}`;
    return act("AddingCopy", `Adding copy ${object.metadata.name} because ${why}`, {
      writes: [{ verb: "create", kind: "claims", object }],
    });
  });
}

function tendPod(view: View, repository: Repository, copy: Copy): Act | undefined {
  const { spec, copies } = repository;
  const { pod, name } = copy;
  if (!pod) {
    const writes = [{ verb: "create", kind: "pods", object: copyPod(view, repository, copy) } as const];
    return act("CreatingPod", `Creating pod ${name}, as the copy has none`, { writes });
  }
  if (isEnding(pod) || (copy.strandedSince !== undefined && pod.spec?.nodeName)) return undefined;
  const replace = (why: string): Act => ({ ...remove("pods", pod, why), reason: "ReplacingPod", quiet: false });
  if (isOver(pod)) return replace("its container has ended");

  const isOutdated = (each: Copy): boolean =>
    each.pod?.metadata.annotations?.[annotations.intent] !== copyIntent(view, spec);
  const live = copies.filter(({ strandedSince }) => strandedSince === undefined);
  const isNext = live.find(isOutdated) === copy && live.every((other) => isReady(other.pod) && !isEnding(other.pod));
  const idle = !reportsOf(view, repository).some(({ running }) => running);
  if (isOutdated(copy) && (!isReady(pod) || (isNext && idle))) return replace("it is out of date");
  return converge(view, "pods", { metadata: copyMetadata(view, spec, name) });
}

function tendClaim(view: View, { spec }: Repository, { claim, name }: Copy): Act | undefined {
  const { metadata, spec: wanted } = copyClaim(view, spec, name);
  const misfit = wanted?.storageClassName !== undefined && wanted.storageClassName !== claim.spec?.storageClassName;
  if (misfit && claim.spec?.volumeName === undefined)
    return remove("claims", claim, "it never got a volume, and is of another class");
  const grows = claim.status?.phase === "Bound" && parseQuantity(spec.volume?.size ?? 0) > requestOf(claim);
  return converge(view, "claims", { metadata, ...(grows && { spec: { resources: wanted?.resources } }) });
}

function awaitCopy(view: View, repository: Repository, copy: Copy): Wait | undefined {
  const { name, id, pod, lost, lostAt, strandedSince } = copy;
  const remedy = `see \`kubectl describe pod ${name}\` and its log`;
  if (lost) return undefined;
  if (strandedSince !== undefined) {
    const until = lostAt ?? strandedSince + parseDuration(view.spec.failover.replaceAfter);
    const terms = { key: `copy/${name}`, since: strandedSince, until, next: "another copy is built elsewhere" };
    return waitFor(`copy ${name}, whose volume cannot be reached`, { ...terms, remedy: "bring its node back" });
  }
  const trouble = podTrouble(pod);
  if (trouble) {
    const terms = { key: `copy/${name}/trouble`, patienceMs: MINUTE, next: THEN_STALLED };
    return waitFor(`pod ${name} to run: ${trouble}`, {
      ...terms,
      remedy: `each copy needs a node of its own, so lower volume.copies or ${remedy}`,
    });
  }
  const replaces = repository.copies.some((other) => other.lost) && view.serving !== undefined;
  const serves =
    isReady(pod) && (!replaces || isCurrent(reportsOf(view, repository).find((report) => report.id === id)));
  return serves
    ? undefined
    : waitFor(`copy ${name} to serve`, { key: `copy/${name}/start`, patienceMs: DAY, next: THEN_STALLED, remedy });
}

/** Two copies take their backups at about the same time, but not at the very same. */
const SLACK_MS = 10 * MINUTE;

/** Only beside enough that are current, of which one can restore to every moment that it can. */
function dropSurplus(view: View, repository: Repository): Act | undefined {
  const { copies, spec } = repository;
  // Windows do not say which copy has the last clean backup.
  if (reportsOf(view, repository).some(({ damage }) => damage)) return undefined;
  const reportOf = ({ id }: Copy): DestinationReport | undefined =>
    reportsOf(view, repository).find((report) => report.id === id);
  const current = copies.filter((copy) => !copy.strandedSince && isCurrent(reportOf(copy)));
  const isDispensable = (copy: Copy): boolean => {
    const others = current.filter((other) => other !== copy);
    const windows = others.flatMap((other) => reportOf(other)?.windows ?? []);
    if (others.length < wantedCopies(view, spec)) return false;
    // What a lost copy has is not known. One that has backups from before the loss was beside it, or began as its like.
    if (copy.lost) return !hasVolume(copy) || windows.some(({ from }) => from < (copy.strandedSince ?? 0));
    const isCovered = (own: { from: number; to: number }): boolean =>
      windows.some(({ from, to }) => from <= own.from + SLACK_MS && to >= own.to - SLACK_MS);
    return current.includes(copy) && (reportOf(copy)?.windows ?? []).every(isCovered);
  };
  const surplus = copies.findLast(isDispensable);
  if (!surplus) return undefined;
  const why = surplus.lost ? "it is lost, and has been replaced" : `repository ${spec.name} has enough without it`;
  return { ...remove("claims", surplus.claim, why), reason: "RemovingCopy", quiet: false };
}
