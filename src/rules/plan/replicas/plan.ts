// What each PgReplica needs next. None of it is part of the cluster's own plan: no replica holds up a member, or makes
// its cluster less than Ready.
import type { Claim } from "../../../api/resources.ts";
import { presentInput } from "../configuration.ts";
import { dated, type Dated } from "../dated.ts";
import { stall, type Act, type Finding } from "../finding.ts";
import { isDeleted } from "../lifecycle/volumes.ts";
import { converge, remove } from "../objects/converge.ts";
import { checkMetadataAt } from "../objects/metadata.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { diagnoseReplica } from "./health.ts";
import { configurationOfSet } from "./input.ts";
import { replicaService } from "./objects.ts";
import { reconcileSet } from "./reconcile.ts";
import { mostReplicas } from "./room.ts";
import { ordinalOf, replicaSetsOf, setNameOf, type ReplicaSet } from "./sets.ts";

export interface ReplicaPlan extends Dated {
  set: ReplicaSet;
  acts: Act[];
}

/** The oldest PgReplica is the first to get what room there is. */
export function planReplicas(view: View): ReplicaPlan[] {
  const sets = replicaSetsOf(view);
  let room = mostReplicas(view) - sets.flatMap(({ instances }) => instances).length;
  return sets.map((set) => {
    const findings = findingsOf(view, set, room).map((finding) =>
      finding.kind === "wait" ? { ...finding, key: `replica/${set.name}/${finding.key}` } : finding,
    );
    const acts = findings.filter((finding) => finding.kind === "act");
    room -= acts.filter(({ reason }) => reason === "AddingReplica").length;
    const withheld = view.spec.paused ? (acts[0]?.message ?? unsent(view, set)) : undefined;
    if (!withheld) return { set, acts, ...dated(view, findings) };
    const cause = `cluster ${view.name} is paused, which holds back: ${withheld}`;
    return { set, acts: [], ...dated(view, [stall("Paused", cause, "set its spec.paused to false"), ...findings]) };
  });
}

/** The agents' input is the cluster's to write. */
function unsent(view: View, set: ReplicaSet): string | undefined {
  const isSent = presentInput(view)?.replicas?.[set.name]?.revision === configurationOfSet(view, set).input.revision;
  return isSent || set.instances.length === 0 ? undefined : "the replicas' new configuration";
}

function findingsOf(view: View, set: ReplicaSet, room: number): Finding[] {
  const { input, refusal } = configurationOfSet(view, set);
  const { podTemplate, service } = set.object.spec;
  return [
    refusal,
    checkMetadataAt({ "podTemplate.metadata": podTemplate?.metadata, service }),
    reconcileService(view, set),
    ...reconcileSet(view, set, input, room),
    ...(view.group.running ? set.instances.map((replica) => diagnoseReplica(view, replica, input)) : []),
  ].filter((finding) => finding !== undefined);
}

/** One of an earlier PgReplica of this name is about to be collected, and is then made anew. */
function reconcileService(view: View, set: ReplicaSet): Finding | undefined {
  const live = named(view.objects.services, set.name);
  const isAlias = view.spec.services?.additional?.some(({ name }) => name === set.name);
  if (isAlias === true || (live && setNameOf(live) !== set.name))
    return stall("NameClash", `Service ${set.name} belongs to cluster ${view.name}`, "give the PgReplica another name");
  const isEarlier = live?.metadata.ownerReferences?.some(({ uid }) => uid !== set.object.metadata.uid);
  if (live && isEarlier && !live.metadata.deletionTimestamp) return remove("services", live, "its PgReplica is gone");
  return converge(view, "services", replicaService(set));
}

/** The pods and PVCs that belong to no instance, as after the deletion of their PgReplica. */
export function sweepReplicas(view: View): Act[] {
  if (!view.replicas) return [];
  const { pods, claims } = view.objects;
  const sets = replicaSetsOf(view);
  const instances = sets.flatMap((set) => set.instances.map(({ name }) => name));
  // The data PVC is made last, and may have been refused.
  const isAwaited = (claim: Claim): boolean =>
    sets.some(
      (set) =>
        set.name === setNameOf(claim) &&
        set.instances.every(({ name }) => ordinalOf(name) < ordinalOf(claim.metadata.name)) &&
        set.instances.filter(({ lost, misfit }) => !lost && !misfit).length < set.object.spec.instances,
    );
  const volumes = sets.flatMap((set) => set.instances.flatMap((each) => each.volumes));
  const isUsed = (claim: Claim): boolean => volumes.some((volume) => volume.claim === claim) || isAwaited(claim);
  const why = "no PgReplica asks for it";
  return [
    ...pods
      .filter((pod) => setNameOf(pod) && !instances.includes(pod.metadata.name) && !pod.metadata.deletionTimestamp)
      .map((pod) => remove("pods", pod, why)),
    ...claims
      .filter((claim) => setNameOf(claim) && !isUsed(claim) && !isDeleted(claim))
      .map((claim) => remove("claims", claim, why)),
  ];
}
