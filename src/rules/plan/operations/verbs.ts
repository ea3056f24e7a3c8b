// Each verb is a function from what is observed to how far it has come, so an operator that restarts resumes it.
import type { OperationSpec } from "../../../api/operation.ts";
import { listed, MINUTE, readTheLog, stall, THEN_STALLED, waitFor, type Finding } from "../finding.ts";
import { bestSuccessor, handOver, throughGate, unsettled } from "../members/gate.ts";
import { unreplicatedOf } from "../members/losses.ts";
import type { Member } from "../members/members.ts";
import type { RunningOperation } from "../memo.ts";
import { giveOrder } from "../members/orders.ts";
import { isEnding } from "../pod-state.ts";
import { awaitConfiguration, pendingUpdates } from "../rollout/rollout.ts";
import { memberNamed, type View } from "../view.ts";
import { volumeMisfit } from "../members/volumes.ts";
import { promote } from "./promote.ts";
import { rotatePassword } from "./rotate-password.ts";
import { errand } from "./errands.ts";
import { finishUpgrade, rollbackUpgrade } from "./former-version.ts";
import { majorUpgrade } from "./major-upgrade.ts";
import { restore } from "./restore.ts";
import { failed, type Progress, type Step, type Turn } from "./status.ts";

export function advance(view: View, spec: OperationSpec, run: RunningOperation): Turn {
  if (spec.switchover) return switchover(view, run, spec.switchover.to);
  if (spec.failover) return failover(view, run, spec.failover.to);
  if (spec.promote) return promote(view, run);
  if (spec.rebuild) return rebuild(view, run, spec.rebuild.member);
  if (spec.rotatePassword) return rotatePassword(view, run, spec.rotatePassword.role);
  if (spec.restore) return restore(view, run, spec.restore);
  if (spec.majorUpgrade) return majorUpgrade(view, run, spec.majorUpgrade);
  if (spec.rollbackUpgrade) return rollbackUpgrade(view, run);
  if (spec.finishUpgrade) return finishUpgrade(view);
  if (spec.vacuum ?? spec.benchmark) return errand(view, run);
  if (run.rollout) return rollout(view, run);
  return failed("UnknownVerb", "This operator knows none of its verbs. Upgrade the operator");
}

/** With no message of its own, a running operation shows what the cluster is doing. */
const running = (steps: Step[], finding?: Finding): Turn => ({ phase: "Running", message: "", steps, finding });

/** The operation notes its order in the same write that gives it, so it never gives a second. */
function ordering(finding: Finding, run: RunningOperation, member: Member): Finding {
  if (finding.kind !== "act") return finding;
  return {
    ...finding,
    remember: (memo) => ({ ...(finding.remember?.(memo) ?? memo), operation: { ...run, ordered: member.name } }),
  };
}

function noSuchMember(view: View, name: string): Progress {
  return failed("NoSuchMember", `${name} is not a member of ${view.name}, whose members are ${listed(view.members)}`);
}

/** What a switchover and a failover have in common once the order is given. */
function takeover(view: View, run: RunningOperation, to: string): Turn {
  const { record, primary, serving, memo } = view;
  const leads = primary?.name === to;
  const steps = [
    { name: `Promote ${to}`, done: leads },
    { name: "Move the write Service", done: leads && serving !== undefined },
  ];
  if (leads && serving)
    return { phase: "Complete", message: `${to} is the primary${run.note ? `. ${run.note}` : ""}`, steps };
  if (memo.order?.id === run.uid || leads) return running(steps);
  const what = record?.lastOrder === run.uid ? "did not finish taking over" : "did not become able to take over";
  return { ...failed("NotPromoted", `${to} ${what}; ${readTheLog(to)}`), steps };
}

function switchover(view: View, run: RunningOperation, name: string | undefined): Turn {
  if (run.ordered) return takeover(view, run, run.ordered);
  const to = name === undefined ? bestSuccessor(view) : memberNamed(view, name);
  if (name !== undefined && !to) return noSuchMember(view, name);
  if (to?.isPrimary) return { phase: "Complete", message: `${to.name} is the primary already` };
  if (view.members.length < 2) return failed("NoStandby", `${view.name} has no standby. Raise spec.instances first`);
  if (to?.fenced) return failed("Fenced", `${to.name} is fenced. Take it out of spec.fenced first`);

  const steps = [{ name: `Promote ${name ?? "a standby"}`, done: false }];
  const blocker = unsettled(view);
  if (to?.healthy && !blocker) {
    const loss = view.primary && unreplicatedOf(view.primary);
    const order = handOver(view, to, { id: run.uid, why: "an operation asks for it" });
    return running(steps, ordering(order, { ...run, note: loss && `That has lost ${loss}` }, to));
  }
  const until = run.since + 2 * MINUTE;
  const what = blocker?.what ?? `${name ?? "a standby"} to stream`;
  if (view.now >= until) return { ...failed("NotReady", `It waited in vain for ${what}; nothing was changed`), steps };
  const remedy = `see \`howdah status ${view.name}\``;
  return running(steps, waitFor(what, { key: "operation", until, next: "the switchover fails", remedy }));
}

function failover(view: View, run: RunningOperation, name: string): Turn {
  if (run.ordered) return takeover(view, run, run.ordered);
  const to = memberNamed(view, name);
  if (!to) return noSuchMember(view, name);
  if (to.isPrimary && view.serving) return { phase: "Complete", message: `${name} is the primary already` };
  if (to.fenced) return failed("Fenced", `${name} is fenced. Take it out of spec.fenced first`);
  const message = `A person asked that ${name} take over without proof that it has every commit`;
  const order = giveOrder(view, "failover", to, { id: run.uid, message });
  return running([{ name: `Promote ${name}`, done: false }], ordering(order, run, to));
}

function rebuild(view: View, run: RunningOperation, name: string): Turn {
  const member = memberNamed(view, name);
  if (!member) return noSuchMember(view, name);
  const rebuilt = member.lastReport?.rebuilt === run.uid;
  const begun = run.ordered !== undefined && !member.healthy && !member.isPrimary && !member.fenced;
  const steps = [
    { name: `Discard the data of ${name}`, done: rebuilt || begun },
    { name: "Clone the primary and catch up", done: rebuilt && member.healthy },
  ];
  if (rebuilt && member.healthy) return { phase: "Complete", message: `${name} streams from a fresh clone`, steps };
  // A long clone outlasts its order.
  if (begun || view.memo.order?.id === run.uid) return running(steps);
  if (member.isPrimary)
    return failed("IsPrimary", `${name} is the primary. Run \`howdah switchover ${view.name}\` first`);
  if (member.fenced) return failed("Fenced", `${name} is fenced. Take it out of spec.fenced first`);
  if (run.ordered) return { ...failed("NotRebuilt", `${name} did not take up the order; ${readTheLog(name)}`), steps };

  if (!member.report) {
    const terms = { key: "operation", patienceMs: 5 * MINUTE, next: THEN_STALLED };
    return running(
      steps,
      waitFor(`the agent of ${name} to run`, { ...terms, remedy: `delete claim ${name} and its pod` }),
    );
  }
  const order = giveOrder(view, "rebuild", member, {
    id: run.uid,
    message: `An operation asks that ${name} be cloned again`,
  });
  const gated = member.healthy ? throughGate(view, member, order) : (unsettled(view) ?? { ...order, stops: undefined });
  return running(steps, ordering(gated, run, member));
}

/** The rollout does the work. The operation only lifts its policy, and watches. */
function rollout(view: View, run: RunningOperation): Turn {
  const { members, everyone, spec } = view;
  const pending = pendingUpdates(view).map(({ member }) => member);
  const isDone = (member: Member | undefined): boolean =>
    !member || (member.healthy && !isEnding(member.pod) && !pending.includes(member) && !volumeMisfit(spec, member));
  const updates = run.members.map((name) => ({ name: `Update ${name}`, done: isDone(memberNamed(view, name)) }));
  const last = updates.splice(-1);
  const surge = run.rollout?.method === "Surge";
  const settled = everyone.length === spec.instances && members.every(isDone) && !awaitConfiguration(view);

  const moved = view.primary?.name !== run.members.at(-1) && view.serving !== undefined;
  const spare = members.some(({ name, notes }) => notes.joined && !run.members.includes(name));
  const steps = [
    ...(surge ? [{ name: "Add a spare member", done: spare || members.every(isDone) }] : []),
    ...updates,
    ...(surge || updates.length > 0 ? [{ name: "Switch over", done: moved }] : []),
    ...last,
    ...(surge ? [{ name: "Remove the spare member", done: settled }] : []),
  ];
  if (settled) return { phase: "Complete", message: "Every member is up to date", steps };

  const fenced = members.filter((member) => member.fenced);
  if (fenced.length === 0) return running(steps);
  const cause = `an operation cannot finish while ${listed(fenced)} is fenced`;
  return running(steps, stall("Fenced", cause, `take ${listed(fenced)} out of spec.fenced, or cancel the operation`));
}
