// What is done about a member's pod that does not work. Restarting Postgres, rewinding and cloning again are the
// agent's. Repair never waits for the rest of the cluster to be healthy.
import type { Pod } from "../../../api/resources.ts";
import { waitMs } from "../../../wire/waits.ts";
import { act, MINUTE, readTheLog, SECOND, stall, waitFor, type Act, type Finding, type Stall } from "../finding.ts";
import { podChanges, stampedIntent } from "../rollout/intent.ts";
import { isProgressing, refusesItsImage, type Member } from "./members.ts";
import { withNotes, type MemberNotes } from "../operator-state.ts";
import { settleForLess } from "./placing.ts";
import { isPostgresReady, isRunning, podTrouble, postgresStatus } from "../pod-state.ts";
import { tablespaceChanges } from "../tablespaces/volumes.ts";
import type { View } from "../view.ts";

/** Longer than a standby takes to follow a new primary. */
const BLIP_MS = 15 * SECOND;
const ENDINGS_TO_STALL = 3;
/** For a primary that nobody takes over from. Its agent ends the pod far sooner, unless the shutdown still advances. */
const CLEAN_SHUTDOWN_SECONDS = 6 * 3600;

export function repairPod(view: View, member: Member, pod: Pod): Finding | undefined {
  return (
    replaceBrokenAttempt(view, member) ??
    settleForLess(view, member) ??
    replaceEnded(view, member, pod) ??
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
  const changes = [...podChanges(view, member.pod), ...tablespaceChanges(view, member)];
  if (changes.length === 0 || !stampedIntent(member.pod) || !isBroken(view, member)) return undefined;
  const message = `${member.name} does not work as it is, so it gets ${changes.join(", ")} now`;
  return {
    ...deletePod(member, "ReplacingPod", message),
    remember: (state) => withNotes(state, member.name, repairOf(member)),
  };
}

/** Whatever an ailing member gets a new pod for, that is its repair. So an update does not make its spec the suspect. */
export const repairOf = ({ escalation, pod }: Member): MemberNotes =>
  escalation?.step === "pod" ? { repairedPod: pod?.metadata.uid } : {};

function isBroken(view: View, member: Member): boolean {
  const { pod, report, notes, state } = member;
  // A kubelet that has just restarted may for a moment know nothing of a container that runs.
  if (!isRunning(pod)) return member.lastReport?.podUid !== pod?.metadata.uid || podTrouble(pod) !== undefined;
  if (refusesItsImage(member) && !member.healthy && state !== "Serving") return true;
  if (isPostgresReady(pod) || member.fenced || isProgressing(member)) return false;
  // Commits may depend on either.
  if (state === "Serving" || state === "ReplayStuck") return false;
  if (notes.ailingSince !== undefined) return view.now >= notes.ailingSince + BLIP_MS;
  if (view.serving) return false;
  // With no primary, only a member that is itself at fault is touched: the others are needed for the election.
  const responsible = member.isPrimary || member.name === view.firstMember || view.members.length === 1;
  const started = Date.parse(postgresStatus(pod)?.state?.running?.startedAt ?? "");
  if (!report) return view.now >= started + MINUTE;
  return state === "Waiting" && (report.problem !== undefined || (responsible && report.waiting !== undefined));
}

/** A kubelet may never restart a container: by a webhook's restart policy, after an eviction, or by a bug. */
function replaceEnded(view: View, member: Member, pod: Pod): Finding | undefined {
  const { name } = member;
  const ended = postgresStatus(pod)?.state?.terminated;
  const over = pod.status?.phase === "Failed" || pod.status?.phase === "Succeeded";
  if (!ended && !over) return undefined;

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
  return { ...replace, remember: (state) => withNotes(state, name, { endedPods }) };
}

/** Its pod goes on being replaced, but a person should know. */
export function keepsEnding({ name, notes }: Member): Stall | undefined {
  if ((notes.endedPods?.length ?? 0) < ENDINGS_TO_STALL) return undefined;
  const cause = `${ENDINGS_TO_STALL} pods of ${name} in a row have ended before it was healthy`;
  return stall("KeepsEnding", cause, `correct or revert the spec; ${readTheLog(name)}`);
}

function replaceAiling(view: View, member: Member): Act | undefined {
  const { escalation } = member;
  if (escalation?.step !== "pod" || view.now < escalation.at) return undefined;
  const replace = deletePod(
    member,
    "ReplacingPod",
    `${member.name} has not come back by itself, so its pod is replaced`,
  );
  return { ...replace, remember: (state) => withNotes(state, member.name, repairOf(member)) };
}

/** Down for no longer than a restart may take, so it is waited for and not written off. */
export function isReturning({ now }: Pick<View, "now">, { healthy, notes, state }: Member): boolean {
  return !healthy && state !== "Replaying" && notes.joined === true && now < (notes.ailingSince ?? now) + 2 * MINUTE;
}
