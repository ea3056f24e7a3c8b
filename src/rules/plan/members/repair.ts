// The operator's rungs of the repair ladder: replace the pod, then give the member up. Restarting Postgres, rewinding
// and cloning again are the agent's. Repair never waits for the rest of the cluster to be healthy.
import { parseDuration } from "../../../api/duration.ts";
import { waitMs } from "../../../wire/waits.ts";
import { act, MINUTE, readTheLog, SECOND, stall, waitFor, type Act, type Finding, type Stall } from "../finding.ts";
import { podChanges, stampedIntent } from "../rollout/intent.ts";
import { refusesItsImage } from "./collations.ts";
import { isClaimDeleted, isProgressing, isStranded, type Member } from "./members.ts";
import { withNotes } from "../memo.ts";
import { stableJson } from "../hash.ts";
import { createPod, settleForLess } from "./placing.ts";
import { isEnding, isPostgresReady, isRunning, nodeChangedAt, podTrouble, postgresStatus } from "../pod-state.ts";
import type { View } from "../view.ts";

/** Longer than a standby takes to follow a new primary. */
const BLIP_MS = 15 * SECOND;
const ENDINGS_TO_STALL = 3;
/** For a primary that nobody takes over from. Its agent ends the pod far sooner, unless the shutdown still advances. */
const CLEAN_SHUTDOWN_SECONDS = 6 * 3600;

export function repairPod(view: View, member: Member): Finding | undefined {
  const { pod } = member;
  if (!pod) return createPod(view, member);
  // A pod on a lost node cannot be ended, and its volume must not be used from elsewhere.
  if (isEnding(pod) || member.nodeLost || isClaimDeleted(member)) return undefined;
  return (
    replaceBrokenAttempt(view, member) ??
    settleForLess(view, member) ??
    replaceEnded(view, member) ??
    replaceAiling(view, member)
  );
}

/** A sidecar may ignore its signal, and would then use up any grace period that it is given. */
function graceSecondsFor({ pod, isPrimary, healthy }: Member): number | undefined {
  if (!isRunning(pod)) return 1;
  const { containers = [], initContainers = [] } = pod?.spec ?? {};
  const hasSidecar = containers.length > 1 || initContainers.some(({ restartPolicy }) => restartPolicy === "Always");
  return isPrimary && healthy && !hasSidecar ? CLEAN_SHUTDOWN_SECONDS : undefined;
}

export function deletePod(member: Member, reason: string, message: string): Act {
  const { pod } = member;
  const graceSeconds = graceSecondsFor(member);
  return act(reason, message, {
    writes: pod ? [{ verb: "delete", kind: "pods", target: pod.metadata, graceSeconds }] : [],
  });
}

/** A new spec replaces an attempt that does not work at once, so that reverting a change always takes effect. */
function replaceBrokenAttempt(view: View, member: Member): Act | undefined {
  const changes = podChanges(view, member.pod);
  if (changes.length === 0 || !stampedIntent(member.pod) || !isBroken(view, member)) return undefined;
  return deletePod(
    member,
    "ReplacingPod",
    `${member.name} does not work as it is, so it gets ${changes.join(", ")} now`,
  );
}

function isBroken(view: View, member: Member): boolean {
  const { pod, report, notes, state } = member;
  // A kubelet that has just restarted may for a moment know nothing of a container that runs.
  if (!isRunning(pod)) return member.lastReport?.podUid !== pod?.metadata.uid || podTrouble(pod) !== undefined;
  if (refusesItsImage(member) && !member.healthy && state !== "Serving") return true;
  if (isPostgresReady(pod) || member.fenced || isProgressing(member) || state === "Serving") return false;
  if (notes.ailingSince !== undefined) return view.now >= notes.ailingSince + BLIP_MS;
  if (view.serving) return false;
  // With no primary, only a member that is itself at fault is touched: the others are needed for the election.
  const responsible = member.isPrimary || member.name === view.founder || view.members.length === 1;
  const started = Date.parse(postgresStatus(pod)?.state?.running?.startedAt ?? "");
  if (!report) return view.now >= started + MINUTE;
  return state === "Waiting" && (report.problem !== undefined || (responsible && report.waiting !== undefined));
}

/** A kubelet may never restart a container: by a webhook's restart policy, after an eviction, or by a bug. */
function replaceEnded(view: View, member: Member): Finding | undefined {
  const { pod, name } = member;
  const ended = postgresStatus(pod)?.state?.terminated;
  const over = pod?.status?.phase === "Failed" || pod?.status?.phase === "Succeeded";
  if (!pod || (!ended && !over)) return undefined;

  // Counting from the pod's creation keeps one that can never run from being replaced without pause.
  const final = over || pod.spec?.restartPolicy === "Never";
  const since = Date.parse((final ? undefined : ended?.finishedAt) ?? pod.metadata.creationTimestamp ?? "");
  const patienceMs = waitMs(view.waits, "endedContainer");
  if (view.now < since + patienceMs) {
    const terms = { key: `ended/${name}`, since, patienceMs, remedy: readTheLog(name) };
    return waitFor(`the kubelet to restart the container of ${name}`, { ...terms, next: "its pod is replaced" });
  }
  const endedPods = [...new Set([...(member.notes.endedPods ?? []), pod.metadata.uid ?? ""])].slice(-ENDINGS_TO_STALL);
  const replace = deletePod(
    member,
    "ReplacingPod",
    `The postgres container of ${name} has ended and was not restarted`,
  );
  return { ...replace, remember: (memo) => withNotes(memo, name, { endedPods }) };
}

/** Its pod goes on being replaced, but a person should know. */
export function keepsEnding({ name, notes }: Member): Stall | undefined {
  if ((notes.endedPods?.length ?? 0) < ENDINGS_TO_STALL) return undefined;
  const cause = `${ENDINGS_TO_STALL} pods of ${name} in a row have ended before it was healthy`;
  return stall("KeepsEnding", cause, `correct or revert the spec; ${readTheLog(name)}`);
}

function replaceAiling(view: View, member: Member): Act | undefined {
  const rung = nextRung(view, member);
  if (rung?.step !== "pod" || view.now < rung.at) return undefined;
  const replace = deletePod(
    member,
    "ReplacingPod",
    `${member.name} has not come back by itself, so its pod is replaced`,
  );
  return { ...replace, remember: (memo) => withNotes(memo, member.name, { repairedPod: member.pod?.metadata.uid }) };
}

/** What the ladder does next about a standby that makes no progress, and when. Some faults it would not cure. */
export function nextRung(view: View, member: Member): { step: "pod" | "member"; at: number } | undefined {
  const { notes, pod, report } = member;
  if (notes.ailingSince === undefined) return undefined;
  const patience = parseDuration(view.spec.failover.replaceAfter);
  const giveUp = { step: "member", at: notes.ailingSince + patience } as const;
  if (isStranded(member)) return giveUp;

  // A new member would fare no better if the agent asks for a person, or if the cause may lie in the spec.
  const needsPerson = report?.problem !== undefined || refusesItsImage(member) || report?.waiting?.patienceMs === 0;
  if (needsPerson || !pod || !runsLikePrimary(view, member) || !notes.joined) return undefined;

  // Each pod gets its time to start, also on a node that has only just come back.
  const since = Math.max(
    notes.ailingSince,
    Date.parse(pod.metadata.creationTimestamp ?? "") || 0,
    nodeChangedAt(member.node),
  );
  const repaired = notes.repairedPod !== undefined && notes.repairedPod !== pod.metadata.uid;
  if (repaired) return { ...giveUp, at: Math.max(giveUp.at, since + MINUTE) };
  return { step: "pod", at: since + Math.max(patience / 2, MINUTE) };
}

export function runsLikePrimary({ primary }: View, { pod }: Member): boolean {
  return stableJson(stampedIntent(pod)) === stableJson(stampedIntent(primary?.pod));
}

/** Down for no longer than a restart may take, so it is waited for and not written off. */
export function isReturning({ now }: View, { healthy, notes }: Member): boolean {
  return !healthy && notes.joined === true && now < (notes.ailingSince ?? now) + 2 * MINUTE;
}

/** Whether a new member is to be built in its place. */
export function isLost(view: View, member: Member): boolean {
  const rung = nextRung(view, member);
  return rung?.step === "member" && view.now >= rung.at;
}
