// Which members there should be. Scaling, replacing a lost member, a surge and a move to new volumes are all done by
// adding one and retiring one.
import { labels, memberOrdinal } from "../../../api/names.ts";
import { act, DAY, stall, THEN_STALLED, waitFor, type Act, type Finding, type Wait } from "../finding.ts";
import type { DroppedWal } from "../../../wire/follow.ts";
import { isClaimDeleted } from "../lifecycle/instance.ts";
import { addInstance, discard } from "../lifecycle/reconcile.ts";
import { refuseMove } from "../lifecycle/sizes.ts";
import { isDeleted, roleOfClaim } from "../lifecycle/volumes.ts";
import { withNotes } from "../operator-state.ts";
import { remove } from "../objects/converge.ts";
import { isCordoned, isUnschedulable } from "../pod-state.ts";
import { goalOf, podChanges } from "../rollout/intent.ts";
import { awaitConfiguration, pendingUpdates, permission, wantsSpare } from "../rollout/rollout.ts";
import { inSlot } from "../rollout/slot.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { isEscapingDrain } from "./drain.ts";
import { awaitDeparture, plannedSwitchover, throughGate, unsettled } from "./gate.ts";
import { hasLastingCopy, isScratch, type Member } from "./members.ts";
import { memberPolicy } from "./policy.ts";
import { isReturning } from "./repair.ts";
import { compareInOrder } from "./room.ts";
import { callOffSpread, crowdingOf, spreadOut } from "./spread.ts";

/** The next change of the roster that involves a member with data. */
export function reshape(view: View): Finding | undefined {
  const { group, members } = view;
  const lost = members.filter((member) => member.lost);
  const sound = members.filter((member) => !member.lost);
  // Its data is kept until its replacement has it all, in case its node comes back first.
  const replaced = sound.filter(({ healthy }) => healthy).length >= group.count;
  if (lost[0] && replaced) return retire(view, lost[0], "it is lost, and has been replaced");
  const crowded = sound.some(({ pod, notes }) => isUnschedulable(pod) && !notes.joined);
  const inTheWay = crowded ? lost.find(({ stranded }) => !stranded) : undefined;
  if (inTheWay) return retire(view, inTheWay, "it is lost, and its replacement needs its node");

  const calledOff = callOffSpread(view);
  if (calledOff) return calledOff;

  const refusal = refuseMove(view);
  const allowed = !refusal && permission(view).kind === "granted";
  const needOf = (member: Member): string | undefined => {
    if (member.notes.crowding) return "a node or zone of its own";
    if (isEscapingDrain(view, member)) return "a node that is not being drained";
    return allowed || (isClaimDeleted(member) && !refusal) ? member.misfit : undefined;
  };
  const moving = sound.filter(needOf).sort(byDispensability(view));
  // Until a member whose PVC is deleted has gone, the others may have the only data that lasts.
  const mover = moving.find(isClaimDeleted) ?? moving[0];
  const wanted = group.count + (mover || wantsSpare(view) ? 1 : 0);

  const [surplus] = surplusOf(view, sound, wanted);
  // A configuration that is still being loaded may turn out to need a spare.
  const loading = awaitConfiguration(view);
  if (surplus) return (surplus.healthy && loading) || retire(view, surplus, `the spec asks for only ${group.count}`);
  const isRepair = moving.some((each) => isEscapingDrain(view, each) || isClaimDeleted(each));
  if (sound.length < group.count) return refusal;
  if (sound.length < wanted) {
    const why = mover ? `${mover.name} needs ${needOf(mover)}` : "a spare keeps the count up during the rollout";
    const policy = memberPolicy(view);
    const addition = unsettled(view) ?? addInstance(policy, view.objects.claims, policy.nextName(0), why);
    return isRepair ? addition : inSlot(view, addition);
  }
  if (!mover) return refusal ?? spreadOut(view);
  const why = `it needs ${needOf(mover)}`;
  const id = goalOf(view, mover.name, mover.notes.cordonedSince);
  // The successor gets its updates first, or it would have to switch over again for them.
  if (mover.isPrimary && !isRepair && (loading ?? pendingUpdates(view).some(({ member }) => !member.isPrimary)))
    return loading;
  if (mover.isPrimary) return plannedSwitchover(view, mover, { id, why });
  return isReturning(view, mover) ? undefined : retire(view, mover, why);
}

/** Which of these members go if only `wanted` are to stay. The primary is never among them. */
export function surplusOf(view: View, members: Member[], wanted: number): Member[] {
  const standbys = members.filter(({ isPrimary }) => !isPrimary).sort(byDispensability(view));
  return standbys.slice(0, Math.max(members.length - wanted, 0));
}

/** Those that would be missed least come first. */
function byDispensability(view: View): (a: Member, b: Member) => number {
  const worth = (member: Member): number[] => [
    Number(member.isPrimary),
    Number(!isClaimDeleted(member)),
    Number(member.healthy),
    Number(!member.stranded),
    Number(!member.misfit),
    Number(!isCordoned(member.node)),
    Number(podChanges(view, member.pod).length === 0),
    ...crowdingOf(view, member).map((count) => -count),
    -view.members.indexOf(member),
  ];
  return (a, b) => compareInOrder(worth(a), worth(b));
}

function retire(view: View, member: Member, why: string): Finding {
  const leave = act("RemovingMember", `Removing ${member.name} because ${why}`, {
    remember: (state) => withNotes(state, member.name, { leaving: true }),
  });
  return member.healthy ? throughGate(view, member, leave) : (unsettled(view) ?? leave);
}

/** Data is discarded only while a primary serves and no commit, past or future, depends on this member. */
function isDispensable({ record, primary }: Pick<View, "record" | "primary">, member: string): boolean {
  return record !== undefined && primary?.healthy === true && !record.sync.members.includes(member);
}

/** A member's other volumes are of no use without the data PVC that a person has deleted. */
export function dropOrphanedVolumes(view: View): Act[] {
  const { claims } = view.objects;
  // A job's name is taken before its PVCs are made, so its data PVC may be yet to come.
  const ofMembers = claims.filter((claim) => !isScratch(claim, view.record));
  return ofMembers.flatMap((claim) => {
    const member = claim.metadata.labels?.[labels.member] ?? "";
    const orphaned = roleOfClaim(member, claim.metadata.name) && !named(claims, member) && !isDeleted(claim);
    const former = memberOrdinal(member) <= view.state.lastOrdinal;
    return orphaned && former && isDispensable(view, member) ? [remove("claims", claim, `${member} is gone`)] : [];
  });
}

function soleDroppedWal({ members }: View, { lastReport }: Member): DroppedWal[] {
  const elsewhere = members.flatMap((other) => other.lastReport?.droppedWal ?? []);
  return (lastReport?.droppedWal ?? []).filter(
    ({ directory }) => !elsewhere.some((kept) => kept.directory === directory),
  );
}

/** A primary whose PVC is deleted vouches for nothing: its data goes with its pod. */
function awaitLastingCopy({ members }: View, member: Member): Wait | undefined {
  if (member.lost || members.some(hasLastingCopy)) return undefined;
  const what = `a standby to catch up before the volume of ${member.name} goes, as the primary's PVC is deleted`;
  const remedy = "see which member does not stream, and read its log";
  return waitFor(what, { key: `lasting/${member.name}`, patienceMs: DAY, next: THEN_STALLED, remedy });
}

export function dismiss(view: View, member: Member): Finding {
  if (!isDispensable(view, member.name)) return awaitDeparture(view, member);
  const doomed = awaitLastingCopy(view, member);
  if (doomed) return doomed;
  const [sole] = soleDroppedWal(view, member);
  if (sole) {
    const cause = `${member.name} has left, but its volume has the only copy of dropped WAL, in ${sole.directory}`;
    return stall(
      "DroppedWal",
      cause,
      `copy that if it is needed; then delete the directory, or PVC ${member.name} and its pod`,
    );
  }
  return discard(member, "RemovedMember", `Deleting the pod and the volume of ${member.name}, which has left`);
}
