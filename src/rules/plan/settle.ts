// Brings the operator's state up to date with what has been observed, before anything is decided from it.
import { trueCondition } from "../../api/kinds.ts";
import { memberOrdinal } from "../../api/names.ts";
import { lastPrimary } from "../ha/members.ts";
import { refuseInheritance } from "./backups/bootstrap.ts";
import { soleCopies } from "./backups/surplus.ts";
import { seizedAt } from "./standby-cluster/input.ts";
import { stampedIntent } from "./rollout/intent.ts";
import { isClaimDeleted } from "./lifecycle/instance.ts";
import { hasLastingCopy, isMemberName, isProgressing, type Member } from "./members/members.ts";
import type { MemberNotes, OperatorState, Pins, RunningOperation } from "./operator-state.ts";
import { isFinished } from "./operations/status.ts";
import { provenArchitecture } from "./members/architecture.ts";
import { isOrderOver } from "./members/orders.ts";
import { isCordoned } from "./pod-state.ts";
import { replicaNotes } from "./replicas/sets.ts";
import { remainingSlot } from "./rollout/rollout.ts";
import { placeOf } from "./members/places.ts";
import { fruitlessSpread, vacatedNode } from "./members/spread.ts";
import { areAllStopped, pastAfter, unreadRecord, withHaltDated } from "./cutover.ts";
import { settleOnline } from "./sides/course.ts";
import { otherSideOf, withOther } from "./sides/other-side.ts";
import { followTerm } from "./sides/term.ts";
import { operationWithUid, type Snapshot } from "./snapshot.ts";
import { viewOf, type View } from "./view.ts";

export function settleBothSides(snapshot: Snapshot, stored: OperatorState): OperatorState {
  const state = settle(viewOf(snapshot, followTerm(snapshot, stored)));
  const other = state.online && otherSideOf(viewOf(snapshot, state));
  return other ? withOther(state, settle(other)) : state;
}

export function settle(view: View): OperatorState {
  const { state, everyone, now, spec, cluster } = view;
  const names = [...view.objects.pods, ...view.objects.claims].map(({ metadata }) => metadata.name);
  const running = state.operations.filter(({ uid }) => {
    const operation = operationWithUid(view, uid);
    return operation !== undefined && !isFinished(operation);
  });
  const ended = state.operations.filter((run) => !running.includes(run));
  const orphaned = ended.some(({ uid }) => uid === state.order?.id);
  const { succession: cutover } = state;
  const isWanted = cutover?.commit !== undefined || running.some(({ uid }) => uid === cutover?.id);
  const landed = cutover?.id === view.record?.succession?.id ? cutover : undefined;
  const hasData = everyone.length > 0 && view.firstMember === undefined;
  return {
    ...state,
    clusterUid: hasData && !refuseInheritance(view) ? cluster.metadata.uid : state.clusterUid,
    lastOrdinal: Math.max(
      state.lastOrdinal,
      ...names.filter((name) => isMemberName(view.name, name)).map(memberOrdinal),
    ),
    pins: landed?.pins ?? (everyone.length > 0 ? pinsAfter(view, ended) : state.pins),
    architecture: provenArchitecture(view),
    ...pastAfter(view, landed),
    upgrade: landed?.kind === "rollback" ? undefined : (landed?.former ?? state.upgrade),
    ...settleOnline(view, running, landed !== undefined),
    seizedAt: seizedAt(view),
    succession: cutover && !landed && isWanted && !view.record?.standby ? withHaltDated(view, cutover) : undefined,
    unread: unreadRecord(view, landed !== undefined),
    members: Object.fromEntries(
      everyone.map((member) => [member.name, notesOf(view, member, landed?.kind === "rollback")]),
    ),
    replicas: replicaNotes(view),
    soleCopies: soleCopies(view),
    order: state.order && !orphaned && !isOrderOver(view, state.order) ? state.order : undefined,
    operations: running.map((run) => (landed?.id === run.uid ? { ...run, landed: true } : run)),
    turn: remainingSlot(view),
    route: routeOf(view),
    vacated: vacatedNode(view),
    spread: fruitlessSpread(view),
    hibernatingSince: !view.group.running && !spec.paused ? (state.hibernatingSince ?? now) : undefined,
  };
}

/** A security upgrade that is cut short is undone, unless the primary already runs well on its images. */
function pinsAfter(view: View, ended: RunningOperation[]): Pins {
  const { pins, primary } = view;
  const { uid, formerPins: former } = ended.find(({ formerPins }) => formerPins) ?? {};
  const operation = operationWithUid(view, uid);
  if (!former || (operation && trueCondition(operation, "Complete"))) return pins;
  const { toolkit, image } = stampedIntent(primary?.pod) ?? {};
  const arrived = primary?.healthy && toolkit === pins.toolkit && image === pins.image;
  return arrived
    ? pins
    : { ...pins, toolkit: former.toolkit, defaultImage: former.defaultImage, digests: former.digests };
}

function routeOf({ state: { route }, serving, primary, now }: View): OperatorState["route"] {
  if (!serving || !primary || route?.member === primary.name) return route;
  return { member: primary.name, since: route && now };
}

/** The members that a rollback brings back have worked before, so they are repaired like any other. */
function notesOf(view: View, member: Member, isRolledBack: boolean): MemberNotes {
  const { now, serving, spec } = view;
  const { notes, healthy, isPrimary } = member;
  const stopped = member.fenced || areAllStopped(view);
  const excused = healthy || isPrimary || stopped || spec.paused || isProgressing(member);
  // Without a primary no standby can stream, and that is not its fault. But an election cures nothing either.
  const withoutPrimary = member.stranded || notes.repairedPod ? notes.ailingSince : undefined;
  return {
    ...notes,
    joined: notes.joined ?? (healthy || isRolledBack || undefined),
    ailingSince: excused ? undefined : serving ? (notes.ailingSince ?? now) : withoutPrimary,
    endedPods: healthy ? undefined : notes.endedPods,
    repairedPod: healthy ? undefined : notes.repairedPod,
    cordonedSince: isCordoned(member.node) ? (notes.cordonedSince ?? now) : undefined,
    place: placeOf(member),
    placing: member.pod?.spec?.nodeName ? undefined : notes.placing,
    crowding: isPrimary ? undefined : notes.crowding,
    // It may have won an election before it heard that it was to leave, or have the only data that will last.
    leaving: isPrimary || isLastHope(view, member) ? undefined : notes.leaving,
  };
}

function isLastHope({ record, everyone, members }: View, member: Member): boolean {
  if (!member.notes.leaving || !record) return false;
  const primary = everyone.find(({ name }) => name === lastPrimary(record));
  return !primary || (isClaimDeleted(primary) && hasLastingCopy(member) && !members.some(hasLastingCopy));
}
