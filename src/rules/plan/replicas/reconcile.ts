// The instances of a PgReplica, as a group of the lifecycle. Their data is a copy, so any of them may be given up.
import { parseDuration } from "../../../api/duration.ts";
import { annotations } from "../../../api/names.ts";
import type { Pod } from "../../../api/resources.ts";
import { replicaInstanceName, replicaOf, type ReplicaInput } from "../../../wire/replica.ts";
import { act, DAY, stall, THEN_STALLED, waitFor, type Act, type Finding } from "../finding.ts";
import { hasVolume } from "../lifecycle/instance.ts";
import { creation, discard, reconcileGroup, type GroupPolicy } from "../lifecycle/reconcile.ts";
import { reconcileSizes } from "../lifecycle/sizes.ts";
import { compareInOrder } from "../members/room.ts";
import { converge, remove } from "../objects/converge.ts";
import { isEnding, isOver, isRunning } from "../pod-state.ts";
import { podChanges } from "../rollout/intent.ts";
import { permission } from "../rollout/rollout.ts";
import { fromSnapshot } from "../snapshots/new-volumes.ts";
import { standbySeed } from "../snapshots/seeds.ts";
import type { View } from "../view.ts";
import { parametersStamp, replicaClaims, replicaPod, replicaPodMetadata } from "./objects.ts";
import { obstacleToAdding, refuseMore } from "./room.ts";
import { isBusy, ordinalOf, type Replica, type ReplicaSet } from "./sets.ts";

const REMOVING = "RemovingReplica";

/** `room` is how many more instances the cluster can feed. */
export function reconcileSet(view: View, set: ReplicaSet, input: ReplicaInput, room: number): Finding[] {
  const { like, object } = set;
  const { instances: count, stopBefore } = object.spec;
  // What a person has stopped to read may be in no other place.
  const isOutdated = (replica: Replica): boolean => replica.outdated && !(stopBefore && hasVolume(replica));
  const outdated = set.instances.filter(isOutdated);
  const instances = set.instances.filter((each) => !isOutdated(each));

  const mover = stopBefore ? undefined : instances.find(({ misfit, lost }) => misfit && !lost);
  const group = { ...like.group, count: count + Number(mover !== undefined && count > 0) };
  const missing = group.running ? group.count - instances.filter(({ lost }) => !lost).length : 0;
  const obstacle = missing > 0 ? (stopBefore ? refuseWhileStopped() : obstacleToAdding(view, set)) : undefined;
  const most = obstacle ? 0 : Math.min(2 * group.count, instances.length + room);
  const policy = { ...fromSnapshot(view, replicaPolicy(view, set, input), () => standbySeed(view)), most };
  if (mover) policy.demand = `${mover.name} needs ${mover.misfit}`;

  const peers = { name: view.name, group, members: instances };
  return [
    obstacle,
    missing > Math.max(room, 0) ? refuseMore(view) : undefined,
    ...outdated.map((each) =>
      discard(each, REMOVING, `Removing ${each.name}, as the cluster's data has been replaced`),
    ),
    ...reconcileGroup(group, instances, policy, view.objects.claims),
    ...(dropSurplus(view, set, instances) ?? [group.running ? nextUpdate(view, set, instances, input) : undefined]),
    ...instances.flatMap((each) => reconcileSizes(peers, each)),
  ].filter((finding) => finding !== undefined);
}

const refuseWhileStopped = (): Finding =>
  stall(
    "Stopped",
    "no replica is added while stopBefore is set, as a new one would have every commit",
    "remove stopBefore",
  );

function replicaPolicy(view: View, set: ReplicaSet, input: ReplicaInput): GroupPolicy<Replica> {
  const { pods, claims } = view.objects;
  const names = [...pods, ...claims]
    .map(({ metadata }) => metadata.name)
    .filter((name) => replicaOf(name) === set.name);
  const last = Math.max(0, ...names.map(ordinalOf));
  return {
    kind: "Replica",
    demand: `the spec asks for ${set.object.spec.instances}`,
    most: 0,
    nextName: (offset) => replicaInstanceName(set.name, last + 1 + offset),
    claimsFor: (name) => (view.record ? replicaClaims(set, name, view.record) : []),
    isBlank: (replica) => !hasVolume(replica),
    createPod: (replica) => creation(replicaPod(set, replica, input), "as the replica has none"),
    repairPod: (replica, pod) => repairPod(set, replica, pod, input),
    stopPod: (_, pod) => (isEnding(pod) ? undefined : remove("pods", pod, "the cluster hibernates")),
  };
}

/** A pod that was made with these very parameters is not replaced for them: its limits may have to stay higher. */
function changesOf({ like }: ReplicaSet, { pod, report }: Replica, input: ReplicaInput): string[] {
  const isNew = pod?.metadata.annotations?.[annotations.parameters] !== parametersStamp(like, input);
  const parameters = isNew && report?.revision === input.revision ? report.pendingRestart : [];
  return [...podChanges(like, pod), ...parameters.map((name) => `a new ${name}`)];
}

function replacePod(set: ReplicaSet, replica: Replica, input: ReplicaInput, why: string): Act {
  const { name, pod } = replica;
  const how = { graceSeconds: isRunning(pod) ? undefined : 1, successor: replicaPod(set, replica, input) };
  const writes = pod ? [{ verb: "delete", kind: "pods", target: pod.metadata, ...how } as const] : [];
  return act("ReplacingPod", `Replacing pod ${name}, ${why}`, { writes });
}

function repairPod(set: ReplicaSet, replica: Replica, pod: Pod, input: ReplicaInput): Act | undefined {
  const { escalation, ready, outdated, name } = replica;
  const replace = (why: string): Act => replacePod(set, replica, input, why);
  if (isOver(pod)) return replace("whose container has ended");
  if (escalation?.step === "pod" && set.like.now >= escalation.at) return replace("which has not come back by itself");
  // A change may be the cure, so reverting one always takes effect.
  const changes = ready || outdated || isBusy(replica) ? [] : podChanges(set.like, pod);
  if (changes.length > 0) return replace(`which does not serve, and needs ${changes.join(", ")}`);
  return converge(set.like, "pods", { metadata: replicaPodMetadata(set, name) });
}

/** One at a time, after the members have shown that the change works, and within the cluster's windows. */
function nextUpdate(view: View, set: ReplicaSet, instances: Replica[], input: ReplicaInput): Finding | undefined {
  const next = instances.find((each) => each.ready && changesOf(set, each, input).length > 0);
  if (!next || set.object.spec.stopBefore) return undefined;
  const needs = `needs ${changesOf(set, next, input).join(", ")}`;
  const allowed = permission(view);
  if (allowed.kind === "stall") {
    const cause = `${next.name} ${needs}, and the cluster's updates.policy is Manual`;
    return stall("RestartNeeded", cause, `run \`kubectl delete pod ${next.name}\``);
  }
  if (allowed.kind === "wait") return { ...allowed, remedy: `run \`kubectl delete pod ${next.name}\` to apply it now` };

  const isBehind = podChanges(view, view.primary?.pod).length > 0 || !view.serving;
  const awaited = isBehind ? `cluster ${view.name}` : instances.find(({ ready, lost }) => !ready && !lost)?.name;
  if (!awaited) return replacePod(set, next, input, `which ${needs}`);
  const terms = { key: "update", patienceMs: DAY, next: THEN_STALLED, remedy: `see \`howdah status ${view.name}\`` };
  return waitFor(`${awaited} to be ready, as ${next.name} ${needs}`, terms);
}

/** Those that would be missed least come last. */
export function byWorth(instances: Replica[]): Replica[] {
  const worth = ({ lost, ready, misfit, stranded, name }: Replica): number[] =>
    [!lost, !stranded, !misfit, ready].map(Number).concat(-ordinalOf(name));
  return instances.toSorted((a, b) => compareInOrder(worth(b), worth(a)));
}

/** One that is lost or must move goes once others have taken its place. A delayed one has, once it is as old as its delay. */
function dropSurplus({ now }: View, { object }: ReplicaSet, instances: Replica[]): Finding[] | undefined {
  const { instances: count, delay, stopBefore } = object.spec;
  const ranked = byWorth(instances);
  const [staying, surplus] = [ranked.slice(0, count), ranked.slice(count)];
  const matureAt = Math.max(...staying.map(({ claim }) => Date.parse(claim.metadata.creationTimestamp ?? "") || 0));
  const until = matureAt + parseDuration(delay ?? "0s");

  const findings = surplus.flatMap((replica, index): Finding[] => {
    const { name, lost, misfit } = replica;
    if (!lost && !misfit) return [discard(replica, REMOVING, `Removing ${name}, as the spec asks for only ${count}`)];
    // Its successor may have begun after that moment.
    if (stopBefore) return [];
    // Only one is kept for the successor that is being built.
    const isAwaited = lost ? hasVolume(replica) : index === 0;
    if (isAwaited && !staying.every(({ ready, misfit: moves }) => ready || moves)) return [];
    if (lost || index > 0 || now >= until) return [discard(replica, REMOVING, `Removing ${name}, which is replaced`)];
    const terms = { key: `delay/${name}`, until, next: `${name} is removed`, remedy: `delete PVC ${name} and its pod` };
    return [waitFor(`the replacement of ${name} to build up the whole delay`, terms)];
  });
  return findings.length > 0 ? findings : undefined;
}
