// What the recorded primary does.
import { formatPosition, type Position } from "../../wire/position.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import { startsWith } from "./cold-start.ts";
import { rest, step, task, waitFor, write, type Decision } from "./decision.ts";
import { diskStall } from "./disk-stall.ts";
import { newestEpoch, unconfirmedFor } from "./fencing.ts";
import { firstPossible, route, switchover } from "./duties.ts";
import { prepareOffline, prepareOnline } from "./promotion.ts";
import { noteSoleWriter, passToken, yieldToSuccessor } from "./sites.ts";
import { servesClients } from "./admission.ts";
import { reaches } from "./lineage.ts";
import { canVote, finalPosition, hasListened, isAvailable, leadingPostgres, listed, others } from "./members.ts";
import { apiServer, bringBack, readTheLog, standbysToStream } from "./outlooks.ts";
import { canWrite, openElection } from "./record.ts";
import { couldElect } from "./suspicion.ts";
import { nextSyncChange } from "./sync-change.ts";
import { blockingStandbys, describe } from "./sync-set.ts";
import { FENCE_AFTER_MS, GRACE_MS } from "./timing.ts";
import type { RunningPrimary, View } from "./view.ts";

export function decideAsPrimary(view: View, record: ClusterRecord): Decision {
  const { postgres } = view;
  const replaced = canWrite(view) && canVote(view) ? yieldToSuccessor(view, record) : undefined;
  if (replaced) return replaced;
  // An agent that has restarted may be doing it again when it hears that the record no longer asks for that.
  const isPreparing = view.task === "prepare" && postgres.state === "stopped";
  if (isPreparing || (record.unprepared === "offline" && canVote(view))) return prepareOffline(view, record);
  const leading = leadingPostgres(view);
  if (leading) return serve(view, record, leading);
  if (postgres.state === "primary")
    return step({ kind: "kill" }, "the promotion did not begin the timeline that the failover state names");
  if (postgres.state === "stopped") return bringUp(view, record, postgres.position);
  if (postgres.state === "stopping" && postgres.crashed && isReplaceable(view, record)) {
    return write(openElection(view, record, `Postgres on ${view.self} stopped`));
  }

  const from = record.lineage.at(-1)?.from;
  // While its claim was on the way, its source was promoted by force, and sent it a timeline that the record lacks.
  const end =
    postgres.state === "starting" && postgres.asStandby ? (postgres.walEnd ?? view.lineage) : finalPosition(view);
  if (from && end && end.timeline > from.timeline)
    return write(openElection(view, record, `${view.self} is past the timeline that it claimed`));
  const promotable = postgres.state === "starting" ? postgres.asStandby : finalPosition(view) !== undefined;
  if (from && promotable) return step({ kind: "promote", from, timeline: record.timeline }, record.reason);
  // A new route takes about as long to reach the proxies as a promotion takes.
  const early = postgres.state === "starting" ? route(view) : undefined;
  if (early?.kind === "step") return early;
  return waitFor("Postgres to become the primary", readTheLog(view.self, "then this member serves", 10));
}

const votersOf = (view: View): string[] => others(view).filter((member) => isAvailable(view, member));

const isReplaceable = (view: View, record: ClusterRecord): boolean =>
  couldElect(record, votersOf(view)) && canWrite(view);

function bringUp(view: View, record: ClusterRecord, position: Position | undefined): Decision {
  const stepDown = (why: string): Decision => write(openElection(view, record, why));
  const from = record.lineage.at(-1)?.from ?? record.floor;
  if (!position || !canVote(view) || !reaches(position, from) || position.timeline > record.timeline) {
    return stepDown(`the data of ${view.self} is missing or incomplete`);
  }

  const voters = votersOf(view);
  const replaceable = isReplaceable(view, record);
  if (position.timeline < record.timeline) {
    const failed = (view.failures.start?.at ?? -Infinity) > view.times.epoch;
    if (failed && replaceable) return stepDown(`Postgres on ${view.self} does not start`);
    return awaitConfirmation(view, record) ?? step({ kind: "start", as: "winner", position }, record.reason);
  }

  // A standby takes over sooner than this member could recover, unless it has to recover as well.
  const planned = view.now - view.times.restart < GRACE_MS;
  const together = startsWith(view, voters) && !view.failures.start;
  if (replaceable && !planned && !together) return stepDown(`Postgres on ${view.self} stopped`);
  if (!hasListened(view))
    return waitFor("a heartbeat from the other members", readTheLog(view.self, "otherwise this member starts alone"));
  // After a restart of its container, its standbys may be heard before the API server is.
  const isAsking = view.api.inDoubt && view.api.failedAt <= view.api.readAt;
  if (isAsking && couldElect(record, voters)) return waitFor("the API server, to let a standby take over", apiServer);
  const why = `the failover state names this member as the primary, at ${formatPosition(position)}`;
  return awaitConfirmation(view, record) ?? step({ kind: "start", as: "primary", position }, why);
}

/** Without it, Postgres would be fenced as soon as it had started. */
function awaitConfirmation(view: View, record: ClusterRecord): Decision | undefined {
  const newest = newestEpoch(view);
  if (newest > record.epoch) {
    const outlook = view.api.inDoubt ? apiServer : readTheLog(view.self, "then this member rejoins the cluster");
    return waitFor(`the failover state of epoch ${newest}, which has begun without this member`, outlook);
  }
  if (unconfirmedFor(view, record) <= FENCE_AFTER_MS / 2) return undefined;
  const what = "the API server or the standbys to confirm that this member is still the primary";
  return waitFor(what, votersOf(view).length > 0 ? apiServer : bringBack(others(view), "then Postgres starts"));
}

function serve(view: View, record: ClusterRecord, primary: RunningPrimary): Decision {
  const duties = [
    route(view),
    nextSyncChange(view, record, primary),
    switchover(view, record, primary),
    prepareOnline(view, record),
    servesClients(view) ? passToken(view, record, primary) : undefined,
    noteSoleWriter(view, record),
    firstCheckpoint(view, primary),
    awaitStandbys(view, primary),
    awaitVolume(view),
  ];
  return (
    firstPossible(view, duties) ??
    rest(`this member is the primary, and commits wait for ${describe(view.stored.sync)}`)
  );
}

function firstCheckpoint(view: View, primary: RunningPrimary): Decision | undefined {
  if (primary.checkpointed || view.task || view.now - view.times.promoted < GRACE_MS) return undefined;
  return task({ kind: "checkpoint" }, "no member can be rewound before the first checkpoint on this timeline");
}

function awaitVolume(view: View): Decision | undefined {
  if (diskStall(view) < view.orders.detectAfterMs) return undefined;
  return waitFor("the primary's volume to accept a write", {
    next: "a standby takes over after failover.diskStallAfter, if one can",
    patienceMs: 60_000,
    remedy: `look at the storage behind PVC ${view.self}`,
  });
}

function awaitStandbys(view: View, primary: RunningPrimary): Decision | undefined {
  const absent = blockingStandbys(view, primary);
  if (view.unacknowledged !== undefined) {
    const awaited = absent.length > 0 ? absent : view.stored.sync.members;
    const what = `${describe(view.stored.sync)} to receive the commits from before the primary started; no client is admitted until then`;
    return waitFor(what, standbysToStream(awaited));
  }
  return absent.length > 0 ? waitFor(`${listed(absent)} to stream`, standbysToStream(absent)) : undefined;
}
