// Changes that need a restart: standbys first, then one switchover, each member once, by the cheapest path.
import { annotations } from "../../../api/names.ts";
import { listed, MINUTE, readTheLog, stall, THEN_STALLED, waitFor } from "../finding.ts";
import type { Act, Finding, Stall, Wait } from "../finding.ts";
import { plannedSwitchover, throughGate } from "../members/gate.ts";
import { goalOf, podChanges, stampedIntent } from "./intent.ts";
import { wouldBeOutgrown } from "./limits.ts";
import { isClaimDeleted } from "../lifecycle/instance.ts";
import type { Member } from "../members/members.ts";
import { rolloutRun, withNotes, type OperatorState } from "../operator-state.ts";
import { podFor } from "../objects/pod.ts";
import { giveOrder } from "../members/orders.ts";
import { isEnding, isReady, podTrouble } from "../pod-state.ts";
import { deletePod, isReturning, repairOf } from "../members/repair.ts";
import { inSlot, slotEnds } from "./slot.ts";
import { checkArchitecture } from "../members/architecture.ts";
import { tablespaceChanges } from "../tablespaces/volumes.ts";
import type { View } from "../view.ts";
import { awaitWindow } from "./windows.ts";
import { awaitExtensions } from "../extensions/reconcile.ts";

export interface Update {
  member: Member;
  /** A new pod picks up everything; a restart in place, only parameters. */
  path: "replace" | "restart";
  changes: string[];
}

/** What each member lacks, in the order in which they get it. */
export function pendingUpdates(view: View): Update[] {
  const updates = view.members.flatMap((member): Update[] => {
    const { pod, report } = member;
    if (!pod || isEnding(pod) || isClaimDeleted(member)) return [];
    const asked = rolloutRun(view.state)?.rollout?.pods.includes(pod.metadata.uid ?? "") ? ["a restart"] : [];
    const forPod = [...podChanges(view, pod), ...tablespaceChanges(view, member), ...asked];
    const parameters = (report?.pendingRestart ?? []).map((name) => `a new ${name}`);
    const changes = [...forPod, ...parameters];
    return changes.length > 0 ? [{ member, path: forPod.length > 0 ? "replace" : "restart", changes }] : [];
  });
  // One that is down goes first: the gate would wait for it before any other.
  const rank = ({ member }: Update): number => (member.isPrimary ? 2 : Number(isUp(member)));
  return updates.sort((a, b) => rank(a) - rank(b));
}

/** Whether members may be stopped for an update now. */
export function permission(view: View): { kind: "granted" } | Wait | Stall {
  const { policy, windows = [] } = view.spec.updates;
  if (rolloutRun(view.state)) return { kind: "granted" };
  const remedy = `run \`howdah restart ${view.name}\``;
  if (policy === "Manual")
    return stall("RestartNeeded", "a change needs a restart, and updates.policy is Manual", remedy);
  return awaitWindow(windows, view.now, `${remedy} to apply it now`) ?? { kind: "granted" };
}

export const wantsSpare = (view: View): boolean => needsSpare(view) && permission(view).kind === "granted";

/** Under `Surge`, from the first planned stop until the last member is back. */
export function needsSpare(view: View): boolean {
  const { spec, members } = view;
  // A member that is about to be scaled away spares commits the wait for the only other standby.
  const hasOne = members.length > spec.instances && spec.instances === 2 && view.durability === "Required";
  if ((rolloutRun(view.state)?.rollout?.method ?? spec.updates.method) !== "Surge" && !hasOne) return false;
  const updates = pendingUpdates(view);
  // The spare of a single instance stays, and the member that it took over from goes. Lower limits need no switchover.
  const switches = ({ member, path }: Update): boolean =>
    member.isPrimary && (path === "replace" || !view.serving?.lowersLimits);
  if (spec.instances === 1) return updates.some(switches);
  const returning = members.some((member) => isReturning(view, member));
  return updates.length > 0 || (returning && members.length > spec.instances);
}

export function nextRolloutStep(view: View): Finding | undefined {
  const updates = pendingUpdates(view);
  const first = nextUpdate(view, updates);
  if (!first) return undefined;
  const allowed = permission(view);
  if (allowed.kind !== "granted") return allowed;

  const blocker =
    checkArchitecture(view) ??
    awaitExtensions(view) ??
    collationsDiffer(view, first) ??
    awaitSidecars(view, first) ??
    awaitConfiguration(view);
  if (blocker) return blocker;

  const { member, path, changes } = first;
  // A standby would take over with the limits that it has. A single instance's new pod needs no restart before it.
  const getsNewPod = path === "replace" && view.members.length === 1;
  if (member.isPrimary && view.serving?.lowersLimits && !getsNewPod) return inSlot(view, restartInPlace(view, first));

  if (member.fenced) {
    return stall("Fenced", `${member.name} needs ${changes.join(", ")}, but is fenced`, "take it out of spec.fenced");
  }
  if (member.isPrimary && view.members.length > 1) {
    const id = goalOf(view, member.name, view.configuration.revision, ...tablespaceChanges(view, member));
    return inSlot(view, plannedSwitchover(view, member, { id, why: `it needs ${changes.join(", ")}` }));
  }
  const step = path === "replace" ? replacePod(view, first) : restartInPlace(view, first);
  // For a member that does not work, the change may be the cure.
  return isUp(member) ? inSlot(view, step) : step;
}

/**
 * No standby may run with lower limits than its primary. So the primary goes first when one goes down, but after the
 * standbys that need another to go up: they would all stop replaying, and restart at once.
 */
function nextUpdate({ serving, primary }: View, updates: Update[]): Update | undefined {
  if (!serving?.lowersLimits) return updates[0];
  const outgrown = updates.find(({ member }) => !member.isPrimary && wouldBeOutgrown(member, primary));
  return outgrown ?? updates.find(({ member }) => member.isPrimary) ?? updates[0];
}

const isUp = ({ healthy, pod }: Member): boolean => healthy && isReady(pod);

/** A rollout slot lasts until the last member is back, or until nothing more may be done. */
export function remainingSlot(view: View): OperatorState["turn"] {
  const { state, members, everyone, spec } = view;
  if (view.now >= slotEnds(state) || spec.paused || !view.group.running) return undefined;
  const due = pendingUpdates(view).length > 0 || members.some(({ misfit }) => misfit);
  const whole = everyone.length === spec.instances && members.every((member) => isUp(member) && !isEnding(member.pod));
  return !whole || (due && permission(view).kind === "granted") ? state.turn : undefined;
}

/** Only a member that shows the mismatch may be touched, which is how a revert gets through. */
function collationsDiffer(view: View, next: Update): Stall | undefined {
  const differs = (member: Member): boolean =>
    member.report?.collationMismatch !== undefined &&
    stampedIntent(member.pod)?.image === view.pins.image &&
    stampedIntent(view.primary?.pod)?.image !== view.pins.image;
  const witness = view.members.find(differs);
  if (!witness || witness === next.member) return undefined;
  return stall(
    "CollationMismatch",
    `the rollout stopped at ${witness.name}, because ${view.pins.image} sorts text differently, which would corrupt ` +
      `indexes: ${witness.report?.collationMismatch}`,
    "go back to the earlier image, or choose one built on the same C library and ICU versions",
  );
}

/** Postgres may run well in a new pod whose other containers do not. That must not spread. */
function awaitSidecars(view: View, next: Update): Wait | undefined {
  const isSuspect = ({ healthy, pod }: Member): boolean =>
    healthy && !isReady(pod) && podChanges(view, pod).length === 0;
  const suspect = podChanges(view, next.member.pod).length > 0 ? view.members.find(isSuspect) : undefined;
  return suspect && awaitWholePod(suspect);
}

export function awaitWholePod({ name, pod, nodeLost }: Member): Wait {
  const trouble = nodeLost ? `node ${pod?.spec?.nodeName} does not report` : podTrouble(pod);
  return waitFor(`pod ${name} to be ready, though Postgres runs in it${trouble ? `: ${trouble}` : ""}`, {
    key: `unready/${name}`,
    patienceMs: 2 * MINUTE,
    next: THEN_STALLED,
    remedy: nodeLost
      ? "check that node's kubelet"
      : `correct or revert podTemplate; see \`kubectl describe pod ${name}\``,
  });
}

/** A member is stopped only for a configuration that all have tried, so that one restart picks up all of it. */
export function awaitConfiguration({ members, configuration }: View): Wait | undefined {
  const { revision } = configuration;
  // The refusal of an earlier configuration says nothing of its correction.
  const hasTried = ({ report }: Member): boolean =>
    report?.revision === revision ||
    (report?.problem !== undefined && (report.refusedRevision ?? revision) === revision);
  const behind = members.filter((member) => member.healthy && !hasTried(member));
  const [first] = behind;
  if (!first) return undefined;
  const terms = { key: `configuration/${configuration.revision}`, patienceMs: 2 * MINUTE, next: THEN_STALLED };
  return waitFor(`${listed(behind)} to load the configuration`, { ...terms, remedy: readTheLog(first.name) });
}

/** Deletes a pod, but only if the API server would accept its successor. */
export function replacement(view: View, { member, changes }: Update): Act {
  const deletion = deletePod(member, "ReplacingPod", `Replacing pod ${member.name}, which needs ${changes.join(", ")}`);
  return { ...deletion, writes: deletion.writes.map((write) => ({ ...write, successor: podFor(view, member) })) };
}

function replacePod(view: View, update: Update): Finding {
  const { member, changes } = update;
  const { name, notes, pod } = member;
  const replaced = { podUid: pod?.metadata.uid ?? "", goal: goalOf(view, ...tablespaceChanges(view, member)) };
  if (notes.replaced?.goal === replaced.goal && notes.replaced.podUid !== replaced.podUid) {
    const cause = `${name} still lacks ${changes.join(", ")} after its pod was replaced, and is not restarted again`;
    return stall("RestartedInVain", cause, `find the webhook that rewrites the pods' annotation ${annotations.intent}`);
  }
  return throughGate(view, member, {
    ...replacement(view, update),
    remember: (state) => withNotes(state, name, { ...repairOf(member), replaced }),
  });
}

function restartInPlace(view: View, { member, changes }: Update): Finding {
  const { name, report, healthy } = member;
  if (!healthy) {
    const terms = { key: `restart/${name}`, patienceMs: 30 * MINUTE, next: THEN_STALLED, remedy: readTheLog(name) };
    return waitFor(`${name} to run, which shows whether it still needs a restart`, terms);
  }
  const id = goalOf(view, name, view.configuration.revision, report?.pendingRestart);
  if (report?.restarted === id) {
    const cause = `${name} still lacks ${changes.join(", ")} after a restart, and is not restarted again`;
    return stall("RestartedInVain", cause, readTheLog(name));
  }
  const message = `Restarting Postgres on ${name}, which needs ${changes.join(", ")}`;
  return throughGate(view, member, giveOrder(view, "restart", member, { id, message }));
}
