// Says what each member that is not healthy is waiting for, and how long that may take.
import { waitMs, type ShortenedWaits } from "../../../wire/waits.ts";
import { DAY, listed, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Stall, type Wait } from "../finding.ts";
import { podChanges } from "../rollout/intent.ts";
import { refusedImage } from "./collations.ts";
import { hasVolume } from "../lifecycle/instance.ts";
import { checkVolumes } from "../lifecycle/loss.ts";
import { isAdvancing, isProgressing, mayFailOfItsSpec, refusesItsImage, runsAlike, type Member } from "./members.ts";
import { awaitsDistantStandby } from "./places.ts";
import { isEnding, isReady, isRunning, isUnschedulable, podTrouble } from "../pod-state.ts";
import { keepsEnding } from "./repair.ts";
import { awaitReplay } from "./replay.ts";
import { awaitConfiguration, awaitWholePod } from "../rollout/rollout.ts";
import { afterRouteMoved } from "./routing.ts";
import { awaitsSnapshot } from "../snapshots/origins.ts";
import type { View } from "../view.ts";

/** The primary's come first, as the others usually wait for it. */
export function diagnose(view: View): (Wait | Stall)[] {
  const leads = (member: Member): number => Number(member.isPrimary || member.name === view.firstMember);
  const members = view.members.toSorted((a, b) => leads(b) - leads(a));
  return [
    ...members.flatMap((member) => [
      checkVolumes(member) ?? problemOf(view, member) ?? keepsEnding(member),
      member.fenced ? awaitFence(member) : (awaitReplay(member) ?? awaitMember(view, member)),
    ]),
    awaitPrimary(view),
    awaitConfiguration(view),
    afterRouteMoved(view),
  ].filter((finding) => finding !== undefined);
}

function problemOf(view: View, member: Member): Stall | undefined {
  const { name, report, pod } = member;
  if (refusesItsImage(member)) return refusedImage(view, member);
  if (member.isPrimary && report?.collationMismatch) {
    return stall(
      "CollationMismatch",
      `the image of the primary ${name} sorts text differently, so indexes may be corrupt: ${report.collationMismatch}`,
      "go back to the earlier image, or run REINDEX DATABASE and ALTER DATABASE ... REFRESH COLLATION VERSION in each database",
    );
  }
  if (!report?.problem) return undefined;
  // A configuration may need the image that comes with it, which this pod is about to get.
  const excused = report.revision !== view.configuration.revision && podChanges(view, pod).length > 0;
  return excused ? undefined : stall("MemberProblem", `${name}: ${report.problem.cause}`, report.problem.remedy);
}

function awaitFence({ name, report }: Member): Wait | undefined {
  if (!report || report.state === "Fenced") return undefined;
  const terms = { key: `fence/${name}`, patienceMs: report.stopping ? DAY : 2 * MINUTE, next: THEN_STALLED };
  return waitFor(`Postgres to stop on ${name}`, { ...terms, remedy: readTheLog(name) });
}

function awaitMember(view: View, member: Member): Wait | undefined {
  const { name, report, notes, escalation } = member;
  if (awaitsSnapshot(view, member.claim)) return undefined;
  const waiting = member.state === "Unreachable" || report?.restoring ? undefined : report?.waiting;
  if (member.healthy && !waiting) return isReady(member.pod) ? undefined : awaitWholePod(member);

  const { what, remedy, patienceMs } = ailmentOf(member, view.waits);
  // A pod that a new spec keeps from running needs a person long before the member is given up.
  const wedged = podTrouble(member.pod) !== undefined && !runsAlike(member, view.primary);
  if (escalation && escalation.at > view.now && !wedged) {
    const next = escalation.step === "pod" ? "its pod is replaced" : "a new member is built in its place";
    return waitFor(what, { key: `ailing/${name}`, since: notes.ailingSince, until: escalation.at, next, remedy });
  }
  if (member.lost && !wedged) {
    const terms = { key: `lost/${name}`, patienceMs: DAY, next: THEN_STALLED, remedy };
    return waitFor(`a new member to take the place of ${name}`, terms);
  }
  if (waiting) {
    const isExcused = isAdvancing(member) || isAdvancing(view.primary);
    const since = Math.min(Date.parse(waiting.since), view.now);
    const { next, remedy } = waiting;
    const patienceMs = Math.min(isExcused ? DAY : waiting.patienceMs, waitMs(view.waits, "agentWait"));
    return waitFor(`${waiting.what} (says ${name})`, { key: `agent/${name}`, since, patienceMs, next, remedy });
  }
  const terms = { key: `member/${name}/${patienceMs}`, patienceMs, next: THEN_STALLED };
  return waitFor(what, { ...terms, remedy: remedy + whyNotReplaced(view, member) });
}

/** Only a person can tell whether a new member would do better than one that was never seen to work as it is. */
function whyNotReplaced({ members }: View, member: Member): string {
  const { name, notes, pod } = member;
  if (notes.ailingSince === undefined || !isRunning(pod)) return "";
  const replace = `if the volume is at fault, delete PVC ${name} and its pod`;
  const sound = members.filter(({ healthy }) => healthy);
  if (mayFailOfItsSpec(member, sound))
    return `. No working member has the spec of ${name}, so it is not replaced: revert the spec, or ${replace}`;
  return notes.joined ? "" : `. ${name} was never seen to stream, so it is not replaced: ${replace}`;
}

function ailmentOf(
  member: Member,
  waits: ShortenedWaits | undefined,
): { what: string; remedy: string; patienceMs: number } {
  const { name, pod, state, report } = member;
  const node = pod?.spec?.nodeName;
  if (state === "Unreachable") {
    const remedy =
      `bring node ${node} back. If it is off for good and the volume can move, taint it with ` +
      "node.kubernetes.io/out-of-service:NoExecute";
    return { what: `${name}, which cannot be reached on node ${node}`, remedy, patienceMs: 2 * MINUTE };
  }
  if (isEnding(pod)) {
    return {
      what: `pod ${name} to terminate`,
      remedy: `see which finalizer or container holds pod ${name}`,
      patienceMs: 5 * MINUTE,
    };
  }
  const trouble = podTrouble(pod);
  if (trouble) {
    const remedy = isUnschedulable(pod)
      ? `make room for it, or correct or revert the spec${hasVolume(member) ? "" : `; see \`kubectl describe pvc ${name}\``}`
      : `correct or revert the spec; ${readTheLog(name)}`;
    return {
      what: `pod ${name} to run: ${trouble}`,
      remedy,
      patienceMs: waitMs(waits, isUnschedulable(pod) ? "unschedulable" : "podTrouble"),
    };
  }
  const remedy = readTheLog(name);
  if (report?.restoring) return { what: `${name}: ${report.restoring}`, remedy, patienceMs: DAY };
  if (isProgressing(member) || isAdvancing(member))
    return { what: `${name}, which is ${state}`, remedy, patienceMs: DAY };
  if (report?.waiting)
    return { what: `${name}, which waits for ${report.waiting.what}`, remedy, patienceMs: 10 * MINUTE };
  return { what: `${name} to ${member.isPrimary ? "serve" : "stream"}`, remedy, patienceMs: 10 * MINUTE };
}

function awaitPrimary(view: View): Wait | undefined {
  const { serving, members, primary, configuration } = view;
  if (members.every(({ fenced }) => fenced) || members.some(({ report }) => report?.restoring)) return undefined;
  if (members.some(({ claim }) => awaitsSnapshot(view, claim)) && view.firstMember) return undefined;
  const terms = {
    patienceMs: isAdvancing(primary) ? DAY : 10 * MINUTE,
    next: THEN_STALLED,
    remedy: readTheLog(primary?.name ?? members[0]?.name ?? ""),
  };
  const candidates = `${members.length > 1 ? "one of " : ""}${listed(members)}`;
  if (!primary) return waitFor(`${candidates} to become the primary`, { ...terms, key: "election" });
  if (!serving)
    return primary.fenced
      ? waitFor(`a new primary in place of ${primary.name}`, { ...terms, key: "election" })
      : undefined;
  if (!view.record) return waitFor("the members to rebuild the lost failover state", { ...terms, key: "record" });
  const standsBy = view.record.standby !== undefined;
  if (!standsBy && !serving.writable)
    return waitFor("enough standbys to acknowledge a commit", { ...terms, key: "writable" });
  if (serving.sqlRevision !== configuration.revision && !primary.report?.problem) {
    const work = standsBy ? "check the roles' Secrets" : "set up the roles and databases";
    return waitFor(`${primary.name} to ${work}`, { ...terms, key: "sql" });
  }
  if (standsBy) return undefined;
  const protectable = view.durability !== "Async" && view.spec.instances > 1 && members.every(({ healthy }) => healthy);
  return protectable && (!serving.protected || awaitsDistantStandby(view))
    ? waitFor("the standbys to become synchronous", { ...terms, key: "sync" })
    : undefined;
}
