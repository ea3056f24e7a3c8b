// What a member does while another leads: follow, and repair itself where it cannot.
import type { Position } from "../../wire/position.ts";
import type { ClusterRecord } from "../../wire/record.ts";
import { awaitsColdPrimary } from "./cold-start.ts";
import { awaitsStandbys, cloneSource } from "./clone-source.ts";
import { rest, step, store, task, waitFor, write, type Decision, type WalRange } from "./decision.ts";
import { forcedOrder } from "./election.ts";
import { takeOver } from "./switchover.ts";
import { ancestryOf, isOnLineage, reaches } from "./lineage.ts";
import { finalPosition, isAvailable, isStillCountedOn, leader, pendingRebuild, runningRepair } from "./members.ts";
import { apiServer, bringBack, primaryToLead, readTheLog } from "./outlooks.ts";
import { canWrite, openElection } from "./record.ts";
import { endProbation, repairMarks, type Repair } from "./repair.ts";
import { beginSpool, endSpool, isSpooling, receivesWal } from "./spool.ts";
import { isPrimaryGone, patience, primarySilence, shouldOpenElection } from "./suspicion.ts";
import { GRACE_MS, heartbeatInterval, STUCK_AFTER_MS } from "./timing.ts";
import type { Peer, RunningStandby, View } from "./view.ts";

export function decideAsStandby(view: View, record: ClusterRecord, primary: string): Decision {
  const { lead } = record;
  if (canWrite(view)) {
    if (forcedOrder(view, record)) return write(openElection(view, record, "a user forced a failover"));
    const claim = lead.kind === "handover" && lead.to === view.self ? takeOver(view, record, lead) : undefined;
    if (claim) return claim;
    if (shouldOpenElection(view, record)) {
      const why = isPrimaryGone(view, record)
        ? `the processes of ${primary} ended`
        : `${primary} failed its health check`;
      return write(openElection(view, record, why));
    }
  }

  const decision = follow(view, record, primary);
  if (decision.kind === "step" || decision.kind === "task") return decision;
  if (lead.kind === "handover" && primarySilence(view, record) < patience(view)) {
    return waitFor(`${lead.to} to take over`, primaryToLead(lead.to));
  }
  return awaitSilentPrimary(view, record, primary) ?? decision;
}

function awaitSilentPrimary(view: View, record: ClusterRecord, primary: string): Decision | undefined {
  const silence = primarySilence(view, record);
  if (silence < 2 * heartbeatInterval(view.orders)) return undefined;
  if (awaitsColdPrimary(view, primary)) return waitFor(`${primary} to start too`, primaryToLead(primary));
  if (silence < patience(view) + GRACE_MS)
    return waitFor(`${primary} to pass its health check`, primaryToLead(primary));
  if (!canWrite(view)) return waitFor(`${primary}, or the API server so that another can be elected`, apiServer);
  const what = `${primary}, or enough standbys to elect a new primary with no loss`;
  return waitFor(what, bringBack([primary], "an election opens as soon as it could finish"));
}

function follow(view: View, record: ClusterRecord, primary: string): Decision {
  const { postgres, stored } = view;
  const source = leader(view, record);
  if (runningRepair(view)) {
    return waitFor(`its ${view.task} to finish`, readTheLog(view.self, `then this member follows ${primary}`, 24 * 60));
  }

  const repair = orderedRebuild(view, record, source) ?? neededRepair(view, record, source);
  if (repair) return beginRepair(view, record, { ...repair, primary, source });

  const position = finalPosition(view);
  const stopped = postgres.state === "stopped";
  if (stopped && isInTheWay(view, record, source)) return waitFor(`${primary} to serve`, primaryToLead(primary));
  // It need not wait for the promotion: a stream that is already open simply moves on to the new timeline.
  if (position && !stored.upstream) return store({ upstream: primary }, `this member follows ${primary}`);
  if (stopped && position) return step({ kind: "start", as: "standby", position }, "this member is a standby");

  if (!stored.upstream) {
    // Only a stopped member, or one that answers queries, can be known not to have diverged.
    const unknown = !position && view.now - Math.max(view.times.epoch, view.times.postgres) > GRACE_MS;
    if (source && unknown)
      return step({ kind: "kill" }, `this member's WAL position must be known before it follows ${primary}`);
    return waitFor(`${primary} to serve`, primaryToLead(primary));
  }
  const needsRestart = isStuck(view) && !view.restartedWhileStuck;
  const change = endSpool(view) ?? (needsRestart ? undefined : beginSpool(view, record, primary));
  if (change) return change;
  if (postgres.state !== "standby" && isStuck(view)) return awaitStream(view, primary, source);
  if (postgres.state !== "standby")
    return waitFor("Postgres to start", readTheLog(view.self, "then this member streams", 10));
  if (isSpooling(view))
    return awaitRebuild(view, primary) ?? rest(`this member replays a backlog, and spools the WAL of ${primary}`);
  if (!postgres.streaming) return awaitStream(view, primary, source);
  return (
    serveProbation(view, record, postgres, primary) ??
    awaitRebuild(view, primary) ??
    rest(`this member streams from ${primary}`)
  );
}

function awaitRebuild(view: View, primary: string): Decision | undefined {
  if (!pendingRebuild(view)) return undefined;
  if (!canWrite(view))
    return waitFor(
      `the API server to confirm that ${primary} is the primary, before this member is rebuilt`,
      apiServer,
    );
  return waitFor(
    `${primary} to remove this member from the synchronous standbys, before it is rebuilt`,
    primaryToLead(primary),
  );
}

/** While a new primary is promoted, a member that its commits do not need would only compete with those that they do. */
function isInTheWay(view: View, { sync }: ClusterRecord, source: Peer | undefined): boolean {
  const isPrompt = (member: string): boolean => isAvailable(view, member) && !view.peers.get(member)?.heartbeat.behind;
  const others = sync.members.filter((member) => member !== view.self && isPrompt(member));
  const young = view.now - view.times.lead < GRACE_MS;
  return young && others.length >= sync.required && source?.heartbeat.leading?.checkpointed !== true;
}

/** Until it can be carried out, the standby goes on as if there were no order. */
function orderedRebuild(view: View, record: ClusterRecord, source: Peer | undefined): Repair | undefined {
  if (!pendingRebuild(view) || !isHealthy(view, source) || !canWrite(view)) return undefined;
  return isStillCountedOn(view, record, view.times.ordered)
    ? undefined
    : { kind: "clone", why: "a rebuild was requested" };
}

function isHealthy(view: View, source: Peer | undefined): source is Peer {
  return source !== undefined && view.now - source.healthyAt < view.orders.detectAfterMs;
}

export function neededRepair(view: View, record: ClusterRecord, source: Peer | undefined): Repair | undefined {
  const { stored, postgres } = view;
  const { probation } = stored;
  const clone = (why: string): Repair => ({ kind: "clone", why });
  if (stored.repair) return clone(`its ${stored.repair} did not finish`);
  if (view.systemId === undefined) return clone("it has no data");
  if (postgres.state === "stopped" && !postgres.position) return clone("its WAL cannot be read");

  // Until a copy has become consistent, its files are ahead of its WAL, so its position does not tell what it holds.
  const inconsistent = probation !== undefined && probation.until === undefined;
  if (inconsistent && probation.timeline !== record.timeline) return clone("the primary changed during its repair");
  if (inconsistent && (view.failures.start?.count ?? 0) >= 3) return clone("it does not start after its repair");

  const final = finalPosition(view);
  // In a standby cluster, its WAL may be the source's next timeline, which the leader has yet to reach.
  const isAhead = record.standby !== undefined && final !== undefined && final.timeline > record.timeline;
  if (final && !inconsistent && !isAhead && !isOnLineage(final, record)) {
    return { kind: "rewind", why: "it has WAL that the primary does not", drops: droppedBySite(record, final) };
  }
  const position: Position | undefined = postgres.state === "standby" && !receivesWal(view) ? postgres.position : final;
  const oldest = source?.heartbeat.leading?.oldestWal ?? 0;
  return position && position.lsn < oldest ? clone("the primary no longer has the WAL that it needs") : undefined;
}

/** Within a site, what a rewind drops was never acknowledged. Between sites it may have been. */
function droppedBySite(record: ClusterRecord, to: Position): WalRange | undefined {
  const from = ancestryOf(record).history.findLast(({ timeline }) => timeline <= to.timeline);
  return (record.standby ?? record.site?.seized) && from ? { from, to } : undefined;
}

/** Data is discarded only beside a healthy primary that the API server has just named. */
export function beginRepair(
  view: View,
  record: ClusterRecord,
  repair: Repair & { primary: string; source?: Peer },
): Decision {
  const { kind, why, primary, source, drops, fork } = repair;
  if (!isHealthy(view, source)) return waitFor(`${primary} to serve, because ${why}`, primaryToLead(primary));
  if (view.task) return step({ kind: "cancelTask" }, why);
  if (view.postgres.state !== "stopped") return step({ kind: "kill" }, why);
  if (kind === "rewind" && !source.heartbeat.leading?.checkpointed) {
    return waitFor(`the first checkpoint of ${primary}`, primaryToLead(primary));
  }
  if (!canWrite(view) || !isReadFresh(view))
    return waitFor(`the API server to confirm that ${primary} is the primary`, apiServer);

  const before = repairMarks(view, kind, record.timeline);
  if (kind === "rewind") return task({ kind, source: primary, before, drops, fork }, why);
  if (awaitsStandbys(view, record))
    return waitFor("a heartbeat from the standbys", readTheLog(view.self, "then this member is cloned"));
  const { member: from, reason } = cloneSource(view, record, source);
  return task({ kind, source: primary, from, before }, `${why}, and copies ${from}, because ${reason}`);
}

/** Whether the record was read uncached just now, and after Postgres stopped. */
function isReadFresh({ api, times, now }: View): boolean {
  return api.readAt >= times.postgres && now - api.readAt < 4 * GRACE_MS;
}

/** Whether this standby has neither streamed nor replayed for too long. */
export function isStuck({ postgres, stored: { probation }, replay, now, times }: View): boolean {
  // A copy answers no query until it is consistent, so only a stop can show that the WAL which it needs is gone.
  const follows = postgres.state === "standby" || (postgres.state === "starting" && !!probation && !probation.until);
  return follows && now - Math.max(times.progress, replay.movedAt, times.epoch, times.awake) > STUCK_AFTER_MS;
}

export function awaitStream(view: View, primary: string, source: Peer | undefined): Decision {
  if (source && isStuck(view) && !view.restartedWhileStuck) {
    return step({ kind: "shutDown", spare: [] }, `it does not stream from ${primary}, which is healthy`);
  }
  return waitFor(`the WAL stream from ${primary}`, primaryToLead(primary));
}

/** A repaired member may have forgotten commits that it acknowledged. It has them again once it has caught up. */
export function serveProbation(
  view: View,
  record: ClusterRecord,
  standby: RunningStandby,
  primary: string,
): Decision | undefined {
  const { probation } = view.stored;
  if (!probation) return undefined;
  const right = view.orders.replica ? "serve" : "vote";
  if (probation.until && reaches(standby.position, probation.until)) {
    // A primary that was cut off before this member was added would not stop for an election that this member wins.
    const isStranger = view.peers.get(primary)?.heartbeat.standbys?.includes(view.self) === false;
    if (isStranger && !view.orders.replica)
      return waitFor(`${primary} to learn of this member`, primaryToLead(primary));
    return endProbation(view, `this member has caught up since its repair, and may ${right} again`);
  }
  if (!probation.until && !view.task) {
    const sample = { kind: "samplePrimary", source: primary, timeline: record.timeline } as const;
    return task(sample, `this member may not ${right} until it has what the primary has now`);
  }
  return waitFor(`this member to catch up with ${primary}`, readTheLog(view.self, `then this member may ${right}`, 60));
}
