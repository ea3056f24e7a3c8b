// The members, as a group of the lifecycle.
import { memberName } from "../../../api/names.ts";
import { waitMs } from "../../../wire/waits.ts";
import { areCopiesStarting } from "../backups/copies.ts";
import type { Finding, Wait } from "../finding.ts";
import { isStandbyCluster } from "../standby-cluster/input.ts";
import { hasVolume } from "../lifecycle/instance.ts";
import { reconcileGroup, type GroupPolicy } from "../lifecycle/reconcile.ts";
import { claimsFor } from "../objects/claims.ts";
import { isEnding, isNodeReady, nodeOf } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import { fromSnapshot } from "../snapshots/new-volumes.ts";
import { firstSeed, standbySeed } from "../snapshots/seeds.ts";
import { tablespaceStalls } from "../tablespaces/status.ts";
import { reconcileTablespaceVolumes } from "../tablespaces/volumes.ts";
import type { View } from "../view.ts";
import { isMemberName, type Member } from "./members.ts";
import { createPod } from "./placing.ts";
import { deletePod, repairPod } from "./repair.ts";
import { awaitPodEnd, awaitStop } from "./stopping.ts";

/** Adds the members that are simply missing and repairs pods, which nothing holds up; or stops them all. */
export function reconcileMembers(view: View): Finding[] {
  const { group, members, everyone, objects } = view;
  if (!group.running)
    return [...reconcileGroup(group, everyone, memberPolicy(view), objects.claims), ...awaitDepartedPods(view)];
  return [
    ...members.flatMap((member) => reconcileTablespaceVolumes(view, member)),
    ...reconcileGroup(group, members, memberPolicy(view), objects.claims),
    ...tablespaceStalls(view),
  ];
}

/** A pod outlasts its membership once its PVC is deleted. One on a lost node may stay for good. */
function awaitDepartedPods({ name, objects, nodes }: View): Wait[] {
  return objects.pods.flatMap((pod) => {
    const node = nodeOf(nodes, pod, undefined);
    const ends = isMemberName(name, pod.metadata.name) && isEnding(pod) && node && isNodeReady(node);
    return ends ? [awaitPodEnd(pod.metadata.name)] : [];
  });
}

export function memberPolicy(view: View): GroupPolicy<Member> {
  const { group, firstMember, state, now } = view;
  const policy: GroupPolicy<Member> = {
    kind: "Member",
    demand: `the spec asks for ${group.count}`,
    most: 2 * group.count,
    first: missingFirstMember(view),
    nextName: (offset) => memberName(view.name, state.lastOrdinal + 1 + offset),
    claimsFor: (name) => claimsFor(view, name),
    isBlank(member) {
      const unused = !member.lastReport && !member.notes.joined && member.pod?.spec?.nodeName === undefined;
      // Once its data PVC is bound, only a cluster that has no data yet is sure that it is empty.
      return unused && (!hasVolume(member) || firstMember !== undefined);
    },
    createPod(member) {
      const early = member.name === firstMember && !isStandbyCluster(view) && areCopiesStarting(view);
      return early ? undefined : createPod(view, member);
    },
    repairPod: (member, pod) => repairPod(view, member, pod),
    // Every member is fenced first, so that Postgres stops cleanly and nobody takes the primary's end for a failure.
    beforeStop: () =>
      awaitStop(view, {
        key: "hibernate",
        since: state.hibernatingSince ?? now,
        patienceMs: waitMs(view.waits, "hibernation"),
        next: "the pods are deleted anyway",
      }),
    stopPod(member, pod) {
      const { name } = member;
      if (!isEnding(pod)) return deletePod(member, "Hibernating", `Deleting pod ${name}; its volume is kept`);
      return awaitPodEnd(name);
    },
  };
  return fromSnapshot(view, policy, (name) => (name === firstMember ? firstSeed(view) : standbySeed(view)));
}

function missingFirstMember({ name, firstMember, members, objects }: View): string | undefined {
  // An old record that names a first member may have been put back, and then there is data.
  const hasData = members.some(({ lastReport, notes }) => notes.joined ?? lastReport?.postgresVersion !== undefined);
  // Agents can write the record, so the name in it is not taken on trust.
  const first = memberName(name, 1);
  return firstMember === first && !hasData && !named(objects.claims, first) ? first : undefined;
}
