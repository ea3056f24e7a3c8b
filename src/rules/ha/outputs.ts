// What follows from a view besides the next action: what to say, what to ask, whom to admit and when to look again.
import type { Heartbeat } from "../../wire/heartbeat.ts";
import { recordedPrimary } from "../../wire/record.ts";
import { holdsClientsBack } from "./admission.ts";
import { isCold } from "./cold-start.ts";
import type { Decision } from "./decision.ts";
import { healthAge } from "./disk-stall.ts";
import { ownBallot } from "./election.ts";
import { confirmedByStandbysAt, isReplaceable } from "./fencing.ts";
import { switchoverEnd, ownEnd } from "./switchover.ts";
import { restMs } from "./idle.ts";
import { isRecordLost } from "./lost-record.ts";
import {
  canVote,
  electorate,
  feedingPostgres,
  isFenced,
  relays,
  leadingPostgres,
  leads,
  others,
  pendingRebuild,
  pendingRestart,
} from "./members.ts";
import { domainToSurvive, isOutside } from "./places.ts";
import { isPeerAhead } from "./record.ts";
import { replicasHeard } from "./replica-holds.ts";
import { isSpooling } from "./spool.ts";
import { couldElect, primarySilence, suspects } from "./suspicion.ts";
import { acknowledgementsWanted, layoutOf, soundStandbys } from "./sync-set.ts";
import { ENDPOINTS_SETTLE_MS, FENCE_AFTER_MS, GRACE_MS, heartbeatInterval, REREAD_AFTER_MS } from "./timing.ts";
import type { RunningPrimary, View } from "./view.ts";

export function heartbeatOf(view: View): Heartbeat {
  const { record } = view.stored;
  const primary = record && recordedPrimary(record);
  const leading = record?.lead.kind === "primary" ? feedingPostgres(view) : undefined;
  const healthAgeMs = healthAge(view);
  return {
    format: 1,
    member: view.self,
    clock: { run: view.run, at: view.now },
    echo: primary === undefined ? undefined : view.peers.get(primary)?.heartbeat.clock,
    epoch: record?.epoch ?? 0,
    serial: record?.serial ?? 0,
    canVote: canVote(view),
    leaving: view.leavingSince !== undefined || pendingRebuild(view) !== undefined,
    restarting: pendingRestart(view) !== undefined || undefined,
    behind: view.replay.behind || undefined,
    replayed: isSpooling(view) ? view.replay.lsn : undefined,
    cold: isCold(view) || undefined,
    streamsAt: view.postgres.state === "standby" && view.postgres.streaming ? view.postgres.replayed : undefined,
    holds: record?.standby && view.postgres.state === "standby" ? view.postgres.position : undefined,
    suspects: record !== undefined && suspects(view, record),
    twins: view.twins,
    replicas: replicasHeard(view),
    ballot: ownBallot(view),
    healthAgeMs: primary === view.self && Number.isFinite(healthAgeMs) ? healthAgeMs : undefined,
    standbys: primary === view.self ? others(view) : undefined,
    end: ownEnd(view),
    leading: leading && { oldestWal: leading.oldestWal, checkpointed: leading.checkpointed, lsn: leading.position.lsn },
  };
}

/** Whose heartbeats to listen to. */
export const peersToHear = electorate;

/** Whether peers should hear of `next` at once, and not at the next interval. */
export function isNews(next: Heartbeat, last: Heartbeat | undefined): boolean {
  return (
    last === undefined ||
    next.serial !== last.serial ||
    next.canVote !== last.canVote ||
    next.leaving !== last.leaving ||
    next.restarting !== last.restarting ||
    next.suspects !== last.suspects ||
    next.logicalSlots !== last.logicalSlots ||
    next.ballot?.round !== last.ballot?.round ||
    next.ballot?.stands !== last.ballot?.stands ||
    next.end?.lsn !== last.end?.lsn ||
    next.leading?.checkpointed !== last.leading?.checkpointed
  );
}

/** Whether to read the record uncached now. While all is well, the watch and the heartbeats make that needless. */
export function wantsRead(view: View): boolean {
  const { api, stored, route, now } = view;
  const { record } = stored;
  // Nothing waits for a read replica, and a failover needs the API server.
  if (view.orders.replica && now - Math.max(api.readAt, api.failedAt) < 2 * GRACE_MS) return false;
  if (api.failedAt > api.readAt) return now - api.failedAt > heartbeatInterval(view.orders) / 2;
  if (api.inDoubt) return true;

  const primary = record && recordedPrimary(record);
  if (primary === view.self && route && route.member !== view.self && api.readAt < route.seenAt) return true;
  const stopped = view.postgres.state === "stopped" && !view.task;
  if (stopped && api.readAt < view.times.postgres) return true;

  const age = now - api.readAt;
  if (age > REREAD_AFTER_MS) return true;
  if (isPeerAhead(view)) return age > GRACE_MS / 8;
  if (age < GRACE_MS) return false;
  const aboutToAct = stopped && !isFenced(view, view.self);
  if (!record || aboutToAct || isRecordLost(view) || record.lead.kind !== "primary") return true;
  if (primary !== view.self) return primarySilence(view, record) > 2 * heartbeatInterval(view.orders);
  return isReplaceable(view, record) && now - confirmedByStandbysAt(view, record) > FENCE_AFTER_MS / 3;
}

/** A member takes no client while it cannot write and the write Service, or a proxy that lags, still leads to it. */
export function admitsClients(view: View): boolean {
  const { postgres, route, stored } = view;
  if (holdsClientsBack(view)) return false;
  // The write Service leads here before and after a change of sites, and a session goes on through the promotion.
  if (relays(view) || (leads(view) && stored.record?.unprepared === "online")) return true;
  if (leadingPostgres(view) || (leads(view) && postgres.state === "starting" && !postgres.asStandby)) return true;
  if (view.now - view.times.unrouted < 2 * ENDPOINTS_SETTLE_MS) return false;
  return route ? route.member !== view.self : stored.upstream !== undefined;
}

/** Whether the standbys could prove a successor, were this primary lost now. */
export const isProtected = (view: View): boolean => couldBeSucceeded(view, () => true);

/** The same, were its zone lost with it, or its node if no standby is in another zone. Nothing, if places are unknown. */
export function survivesItsPlace(view: View): boolean | undefined {
  if (!view.orders.places) return undefined;
  const layout = layoutOf(view);
  const withData = others(view).filter((member) => view.peers.get(member)?.heartbeat.canVote);
  const domain = domainToSurvive(layout, withData);
  return couldBeSucceeded(view, (member) => isOutside(layout, domain, member));
}

/**
 * The standbys that are behind in replay, unless the others are enough for a successor and for its commits. A spool
 * confirms commits for them, but one that alone has the last commit must win, and is promoted only after its replay.
 */
export function slowStandbys(view: View, primary: RunningPrimary): string[] {
  const sound = soundStandbys(view, primary);
  const slow = sound.filter((member) => view.peers.get(member)?.heartbeat.behind);
  const needed = 1 + (view.orders.durability === "Required" ? acknowledgementsWanted(view.orders) : 0);
  return sound.length - slow.length < needed ? slow : [];
}

function couldBeSucceeded(view: View, survives: (member: string) => boolean): boolean {
  const primary = leadingPostgres(view);
  const { record } = view.stored;
  if (!primary || !record || record.async || isRecordLost(view)) return false;
  const { floor } = record;
  const sound = soundStandbys(view, primary).filter(survives);
  const hasFloor = primary.senders.some(({ member, flushed }) => sound.includes(member) && flushed >= floor.lsn);
  return hasFloor && couldElect(record, sound);
}

/** How long to sleep if nothing happens. Postgres announces nothing, so an urgent wait is polled closely. */
export function pauseAfter(view: View, decision: Decision, waitedMs: number): number {
  const interval = heartbeatInterval(view.orders);
  if (view.orders.replica && (decision.kind === "wait" || isSpooling(view))) return interval / 2;
  // A rewind waits for the first checkpoint, which falls due with no news.
  const owesCheckpoint = view.postgres.state === "primary" && !view.postgres.checkpointed;
  // In a spool, each look hands Postgres what is whole, and sees whether it waits for the slot.
  if (decision.kind === "rest") return owesCheckpoint || isSpooling(view) ? interval / 5 : restMs(view);
  if (decision.kind !== "wait") return 0;
  const cap = waitedMs < 2 * FENCE_AFTER_MS ? interval / 10 : interval;
  return Math.min(cap, Math.max(holdsUpCommits(view) ? 3 : cap, waitedMs / 8));
}

/** Whether the others can go on only when this member has seen its Postgres move. Each look takes CPU from that. */
function holdsUpCommits(view: View): boolean {
  const { self, stored, postgres } = view;
  const lead = stored.record?.lead;
  if (postgres.state === "stopped" || postgres.state === "primary") return false;
  if (lead?.kind === "handover") {
    return lead.member === self ? !ownEnd(view) : lead.to === self && switchoverEnd(view, lead) !== undefined;
  }
  // The other site waits for the token, which only a running Postgres shows.
  if (relays(view)) return postgres.state !== "standby" && stored.record?.site?.token?.end !== undefined;
  return postgres.state === "standby" ? !postgres.detached && !stored.upstream : postgres.state === "stopping";
}
