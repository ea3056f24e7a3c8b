// Whether each of a cluster's conditions holds, and why.
import type { ClusterConditionType } from "../../../api/cluster-status.ts";
import { trueCondition } from "../../../api/kinds.ts";
import { backupVerdicts } from "../backups/status.ts";
import { sentence, type Verdict } from "./conditions.ts";
import { progressOf, type Progress } from "./progress.ts";
import { isImporting } from "../import/status.ts";
import { listed, SECOND, type Stall } from "../finding.ts";
import { isStandbyCluster, sourceAddress } from "../standby-cluster/input.ts";
import { protectionByPlace } from "../members/places.ts";
import { activityOf } from "../operations/table.ts";
import type { Plan } from "../plan.ts";
import { permission } from "../rollout/rollout.ts";
import { isUnrouted, routeVerdict } from "../routes/write-route.ts";
import { SLOT_WAIT } from "../rollout/slot.ts";
import { tlsVerdict } from "../tls.ts";
import type { View } from "../view.ts";
import { pendingChanges } from "./pending.ts";
import { toolkitCommand } from "../protocol.ts";

const RECONNECTION_MS = 10 * SECOND;

export function verdictsOf(plan: Plan, stalls: Stall[]): Record<ClusterConditionType, Verdict> {
  const { view } = plan;
  return {
    Available: availability(view),
    ...progress(plan, stalls),
    Protected: protection(view),
    ...backupVerdicts(view),
    TlsRequired: tlsVerdict(view),
  };
}

function availability(view: View): Verdict {
  const { serving, primary, spec, record, firstMember } = view;
  if (isStandbyCluster(view) && !spec.hibernate)
    return [
      false,
      "Following",
      `The cluster follows ${sourceAddress(view) ?? "another server"}, and takes only reads.`,
    ];
  if (serving?.writable) return routeVerdict(view) ?? [true, "Serving", `${primary?.name} takes commits.`];
  if (serving) return [false, "AwaitingStandbys", `Commits on ${primary?.name} wait for a standby.`];
  if (spec.hibernate) return [false, "Hibernated", "The cluster is hibernating."];
  if (primary) return [false, "PrimaryDown", `The primary ${primary.name} is ${primary.state}.`];
  if (firstMember) return [false, "Creating", "The cluster is being created."];
  return [false, "NoPrimary", record ? `There is an election: ${sentence(record.reason)}` : "There is no primary."];
}

function protection(view: View): Verdict {
  const { serving, spec, durability } = view;
  if (serving?.protected) {
    const refusal = serving.failoverRefusal ?? view.failoverRefusal;
    if (refusal !== undefined) {
      const remedy = "Fix that webhook or policy, or exempt this cluster's objects from it.";
      return [false, "FailoverRefused", `No failover could finish, because ${refusal.replace(/\.$/, "")}. ${remedy}`];
    }
    const byPlace = protectionByPlace(view);
    const [survives] = byPlace;
    return (survives ? (withoutCommitGuard(view) ?? withSlowStandbys(serving.slowStandbys)) : undefined) ?? byPlace;
  }
  if (isStandbyCluster(view)) return [false, "Following", "A standby cluster takes no commits."];
  if (durability === "Async")
    return [false, "Async", "Commits do not wait for a standby, so a failover may lose some."];
  if (spec.instances === 1) return [false, "SingleInstance", "There is no standby to fail over to."];
  if (!serving) return [false, "NoPrimary", "No primary is serving."];
  return [false, "TooFewStandbys", "Too few standbys are in sync to prove that a new primary would have every commit."];
}

function withSlowStandbys(names: string[] | undefined): Verdict | undefined {
  if (!names) return undefined;
  const risk = `A failover would lose nothing, but commits could wait for replay to catch up on ${names.join(" or ")}.`;
  return [false, "SlowStandby", risk];
}

function withoutCommitGuard({ name, primary }: View): Verdict | undefined {
  const guard = primary?.report?.commitGuard;
  if (guard?.loaded) return undefined;
  const risk = `${primary?.name} runs without the commit guard, so a failover may lose a commit whose client cancelled it.`;
  const advice = guard
    ? `The guard does not load: ${sentence(guard.obstacle ?? "")} Set postgres.image to a standard build of PostgreSQL.`
    : `Its toolkit has none: run ${toolkitCommand(name)}.`;
  return [false, "NoCommitGuard", `${risk} ${advice}`];
}

function progress({ view, acts, waits, operations }: Plan, stalls: Stall[]): Progress {
  const isQueued = waits[0]?.key === SLOT_WAIT && acts.every(({ quiet }) => quiet);
  const reason = (): string => (isQueued ? "AwaitingTurn" : kindOfWork(view));
  // The plan in which an operation is cut short stops nobody, and so shows nothing of what is still to do.
  const isDue = operations.ending === true && pendingChanges(view).length > 0;
  const atRest = (): Verdict =>
    isDue ? [false, "Settling", "A change is still to be applied."] : restingReadiness(view);
  return progressOf({ acts, waits, stalls }, { reason, atRest });
}

/** The word that `kubectl get` shows. */
function kindOfWork(view: View): string {
  const { spec, members, everyone, state } = view;
  if (spec.hibernate) return "Hibernating";
  const activity = activityOf(view);
  if (activity) return activity;
  if (members.some(({ report }) => report?.restoring)) return "Restoring";
  if (isStandbyCluster(view)) return spec.follow ? "Following" : "Promoting";
  if (view.record?.unprepared) return "Promoting";
  if (!members.some(({ notes }) => notes.joined)) return "Creating";
  if (state.order?.kind === "switchover" || view.record?.lead.kind === "handover") return "SwitchingOver";
  const before = trueCondition(view.cluster, "Reconciling")?.reason;
  const isRollingOut = state.turn !== undefined;
  // With no standby to take over, the primary itself is restarted.
  if (!view.serving && isRollingOut && everyone.length === 1) return "Updating";
  if (!view.serving) return view.primary ? "AwaitingPrimary" : "Electing";
  if (isUnrouted(view)) return "AwaitingRoute";
  // A switchover ends when its new primary has a standby to acknowledge commits, or has had time to get one.
  const isNewPrimary = view.now < (state.route?.since ?? 0) + RECONNECTION_MS;
  if (!view.serving.writable && isNewPrimary && (isRollingOut || before === "SwitchingOver")) return "SwitchingOver";
  if (pendingChanges(view).length > 0) return permission(view).kind === "granted" ? "Updating" : "AwaitingWindow";
  if (isRollingOut) return "Updating";
  // It is being created until it has nothing to do for the first time.
  if (before === "Creating" && !isImporting(view)) return "Creating";
  if (everyone.length !== spec.instances || members.some(({ notes }) => !notes.joined)) return "Scaling";
  if (!members.every(({ healthy, fenced }) => healthy || fenced)) return "Recovering";
  return isImporting(view) ? "Importing" : "Configuring";
}

function restingReadiness({ spec, members }: View): Verdict {
  if (spec.hibernate) return [true, "Hibernated", "The pods are gone and the volumes are kept, as asked."];
  const fenced = members.filter((member) => member.fenced);
  if (fenced.length > 0) return [false, "Fenced", `Postgres is stopped on ${listed(fenced)}, as spec.fenced asks.`];
  const whole = members.length === spec.instances && members.every(({ healthy }) => healthy);
  return whole
    ? [true, "Ready", "Every member runs as the spec asks."]
    : [false, "Settling", "Not every member is there yet."];
}
