// Which members there should be. Scaling, replacing a lost member, a surge and a move to new volumes are all done by
// adding one and retiring one.
import { labels, memberName, memberOrdinal, walClaimName } from "../../../api/names.ts";
import { refuseMove } from "./disks.ts";
import { isEscapingDrain } from "./drain.ts";
import { act, type Act, type Finding, type Write } from "../finding.ts";
import { awaitDeparture, plannedHandOver, throughGate, unsettled } from "./gate.ts";
import { goalOf, podChanges } from "../rollout/intent.ts";
import { hasVolume, isClaimDeleted, isStranded, type Member } from "./members.ts";
import { withNotes } from "../memo.ts";
import { claimsFor } from "../objects/claims.ts";
import { remove } from "../objects/converge.ts";
import { isCordoned, isEnding, isNodeReady, isUnschedulable, nodeOf } from "../pod-state.ts";
import { deletePod, isLost, isReturning } from "./repair.ts";
import { awaitConfiguration, pendingUpdates, permission, wantsSpare } from "../rollout/rollout.ts";
import { named } from "../snapshot.ts";
import { callOffSpread, crowdingOf, spreadOut } from "./spread.ts";
import { inTurn } from "../rollout/turn.ts";
import type { View } from "../view.ts";
import { volumeMisfit } from "./volumes.ts";

/** Members that are simply missing. Nothing holds this up. */
export function addMissing(view: View): Act[] {
  const { founder, spec, members } = view;
  const lost = members.filter((member) => isLost(view, member));
  // An old record that names a founder may have been put back, and then there is data.
  const hasData = members.some(({ lastReport, notes }) => notes.joined ?? lastReport?.postgresVersion !== undefined);
  // Agents can write the record, so the name in it is not taken on trust.
  const first = memberName(view.name, 1);
  if (founder === first && !hasData && !named(view.objects.claims, first)) return [add(view, first, "it is the first")];

  // If replacements keep getting lost too, more of them will not help.
  const missing = Math.min(spec.instances - (members.length - lost.length), 2 * spec.instances - members.length);
  const why = lost[0] ? `${lost[0].name} is lost` : `${spec.instances} are asked for`;
  return Array.from({ length: Math.max(missing, 0) }, (_, index) => add(view, nextName(view, index), why));
}

const nextName = (view: View, offset = 0): string => memberName(view.name, view.memo.lastOrdinal + 1 + offset);

function add(view: View, name: string, why: string): Act {
  const claims = claimsFor(view, name).filter(({ metadata }) => !named(view.objects.claims, metadata.name));
  const writes = claims.map((object): Write => ({ verb: "create", kind: "claims", object }));
  return act("AddingMember", `Adding member ${name} because ${why}`, { writes });
}

/** A claim that never got a volume holds nothing, so a wrong class or size in it is put right at once. */
export function discardUnbound(view: View, member: Member): Act | undefined {
  const misfit = volumeMisfit(view.spec, member);
  const unused = !member.lastReport && !member.notes.joined && member.pod?.spec?.nodeName === undefined;
  const bound = hasVolume(member) && (!member.walClaim || member.walClaim.spec?.volumeName !== undefined);
  const chosen = nodeOf(view.nodes, member.pod, member.claim);
  if (unused && !hasVolume(member) && chosen && !isNodeReady(chosen)) {
    const lost = deletePod(
      member,
      "RemovingMember",
      `${member.name} was to get its volume on ${chosen.metadata.name}, which is lost`,
    );
    return { ...lost, writes: [...lost.writes, ...deleteClaims(member)] };
  }
  // With one of two claims bound, only a cluster that has no data yet is sure that it is empty.
  if (!misfit || !unused || bound || (hasVolume(member) && view.founder === undefined)) return undefined;
  const drop = deletePod(member, "RemovingMember", `${member.name} never got its volume, and now needs ${misfit}`);
  return { ...drop, writes: [...drop.writes, ...deleteClaims(member)] };
}

/** The next change of the roster that involves a member with data. */
export function reshape(view: View): Finding | undefined {
  const { spec, members } = view;
  const lost = members.filter((member) => isLost(view, member));
  const sound = members.filter((member) => !lost.includes(member));
  // Its data is kept until its replacement has it all, in case its node comes back first.
  const replaced = sound.filter(({ healthy }) => healthy).length >= spec.instances;
  if (lost[0] && replaced) return retire(view, lost[0], "it is lost, and has been replaced");
  const crowded = sound.some(({ pod, notes }) => isUnschedulable(pod) && !notes.joined);
  const inTheWay = crowded ? lost.find((member) => !isStranded(member)) : undefined;
  if (inTheWay) return retire(view, inTheWay, "it is lost, and its replacement needs its place");

  const calledOff = callOffSpread(view);
  if (calledOff) return calledOff;

  const refusal = refuseMove(view);
  const allowed = !refusal && permission(view).kind === "granted";
  const needOf = (member: Member): string | undefined => {
    if (member.notes.crowding) return "a place of its own";
    if (isEscapingDrain(view, member)) return "a node that is not being drained";
    return allowed || (isClaimDeleted(member) && !refusal) ? volumeMisfit(spec, member) : undefined;
  };
  const moving = sound.filter(needOf).sort(byDispensability(view));
  const [mover] = moving;
  const wanted = spec.instances + (mover || wantsSpare(view) ? 1 : 0);

  const [surplus] = surplusOf(view, sound, wanted);
  // A configuration that is still being loaded may turn out to need a spare.
  const loading = awaitConfiguration(view);
  if (surplus) return (surplus.healthy && loading) || retire(view, surplus, `only ${spec.instances} are asked for`);
  const isRepair = moving.some((each) => isEscapingDrain(view, each) || isClaimDeleted(each));
  if (sound.length < spec.instances) return refusal;
  if (sound.length < wanted) {
    const why = mover ? `${mover.name} needs ${needOf(mover)}` : "a spare keeps the count up during the rollout";
    const addition = unsettled(view) ?? add(view, nextName(view), why);
    return isRepair ? addition : inTurn(view, addition);
  }
  if (!mover) return refusal ?? spreadOut(view);
  const why = `it needs ${needOf(mover)}`;
  const id = goalOf(view, mover.name, mover.notes.cordonedSince);
  // The successor gets its updates first, or it would have to switch over again for them.
  if (mover.isPrimary && !isRepair && (loading ?? pendingUpdates(view).some(({ member }) => !member.isPrimary)))
    return loading;
  if (mover.isPrimary) return plannedHandOver(view, mover, { id, why });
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
    Number(member.healthy),
    Number(!isStranded(member)),
    Number(!volumeMisfit(view.spec, member)),
    Number(!isCordoned(member.node)),
    Number(podChanges(view, member.pod).length === 0),
    ...crowdingOf(view, member).map((count) => -count),
    -view.members.indexOf(member),
  ];
  return (a, b) => {
    const theirs = worth(b);
    return (
      worth(a)
        .map((value, at) => value - (theirs[at] ?? 0))
        .find((gap) => gap !== 0) ?? 0
    );
  };
}

function retire(view: View, member: Member, why: string): Finding {
  const leave = act("RemovingMember", `Removing ${member.name} because ${why}`, {
    remember: (memo) => withNotes(memo, member.name, { leaving: true }),
  });
  return member.healthy ? throughGate(view, member, leave) : (unsettled(view) ?? leave);
}

/** Data is discarded only while a primary serves and no commit, past or future, depends on this member. */
function isDispensable({ record, primary }: View, member: string): boolean {
  return record !== undefined && primary?.healthy === true && !record.sync.members.includes(member);
}

/** WAL is of no use without the data claim that a person has deleted. */
export function dropStrayWal(view: View): Act[] {
  return view.objects.claims.flatMap((claim) => {
    const { name, labels: own, deletionTimestamp } = claim.metadata;
    const member = own?.[labels.member] ?? "";
    const stray = name === walClaimName(member) && !named(view.objects.claims, member) && !deletionTimestamp;
    const former = memberOrdinal(member) <= view.memo.lastOrdinal;
    return stray && former && isDispensable(view, member) ? [remove("claims", claim, `${member} is gone`)] : [];
  });
}

export function dismiss(view: View, member: Member): Finding {
  const { name, pod } = member;
  if (!isDispensable(view, name)) return awaitDeparture(view, member);
  // The claim outlasts the pod by its finalizer. On a lost node both stay until Kubernetes can clean up there.
  const drop = deletePod(member, "RemovedMember", `Deleting the pod and the volume of ${name}, which has left`);
  return { ...drop, writes: [...(isEnding(pod) ? [] : drop.writes), ...deleteClaims(member)] };
}

/** The data claim goes last, so that a member is never forgotten while something of it is left. */
export function deleteClaims({ walClaim, claim }: Member): Write[] {
  const claims = [walClaim, claim].flatMap((each) => (each && !each.metadata.deletionTimestamp ? [each] : []));
  return claims.map(({ metadata }) => ({ verb: "delete", kind: "claims", target: metadata }));
}
