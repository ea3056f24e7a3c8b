// Detach, report, and claim the lead with proof.
import type { Ballot } from "../../wire/heartbeat.ts";
import type { Order } from "../../wire/input.ts";
import type { Position } from "../../wire/position.ts";
import type { ClusterRecord, SyncSet } from "../../wire/record.ts";
import { step, waitFor, write, type Decision } from "./decision.ts";
import { NOWHERE, reaches } from "./lineage.ts";
import { canVote, electorate, finalPosition, isAvailable, isFenced, lastPrimary, listed, others } from "./members.ts";
import { bringBack, readTheLog } from "./outlooks.ts";
import { awaited, backlogOf, candidates, proofFor, type Election } from "./proof.ts";
import { takeLead, withRoom } from "./record.ts";
import { firstSyncSet } from "./sync-set.ts";
import { backoff, FENCE_AFTER_MS, FENCE_MARGIN_MS, GRACE_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** This member's ballot, once the election's epoch is on its disk and it can acknowledge nothing more. */
export function ownBallot(view: View): Ballot | undefined {
  const lead = view.stored.record?.lead;
  const position = finalPosition(view);
  if (lead?.kind !== "election" || view.task || (!position && view.postgres.state !== "stopped")) return undefined;

  const { start } = view.failures;
  const failsToStart = start !== undefined && view.now < start.at + Math.max(2 * GRACE_MS, backoff(start.count));
  // A deposed primary is stopped. The leader of a standby cluster runs on, and its open session may outlast its postmaster.
  const isHung =
    view.postgres.state === "standby" &&
    lead.former === view.self &&
    view.now - view.times.answered >= view.orders.detectAfterMs;
  return {
    round: lead.round,
    position: canVote(view) ? position : undefined,
    stands: view.leavingSince === undefined && !isFenced(view, view.self) && !failsToStart && !isHung,
    running: view.postgres.state === "standby",
    replayed: view.postgres.state === "standby" ? view.postgres.replayed : undefined,
    recoversFrom: view.postgres.state === "stopped" ? view.postgres.recoversFrom : undefined,
    twins: view.twins?.length,
  };
}

function pendingFailover({ orders: { failover } }: View, record: ClusterRecord): Order | undefined {
  return failover?.id === record.lastOrder ? undefined : failover;
}

/** The id of an order that this member take over without proof, if it is able to. */
export function forcedOrder(view: View, record: ClusterRecord): string | undefined {
  const { stored, postgres } = view;
  const order = pendingFailover(view, record);
  // A member on probation may be forced, since it may be all that is left, but not with half a data directory.
  const readable = postgres.state !== "stopped" || postgres.position !== undefined;
  const whole = readable && !stored.repair && view.systemId === record.systemId;
  const consistent = !stored.probation || stored.probation.until !== undefined;
  return order?.member === view.self && whole && consistent ? order.id : undefined;
}

export function decideInElection(view: View, record: ClusterRecord, lead: Election["lead"]): Decision {
  const ballot = ownBallot(view);
  if (!ballot) return detach(view);

  const ballots = new Map([[view.self, ballot]]);
  for (const [member, { heartbeat }] of view.peers) {
    if (heartbeat.ballot?.round === lead.round) ballots.set(member, heartbeat.ballot);
  }
  const age = view.now - view.times.epoch;
  const fenceTimePassed = age >= FENCE_AFTER_MS + FENCE_MARGIN_MS;
  const election: Election = { record, lead, members: view.orders.members, ballots, fenceTimePassed };

  const ranking = candidates(election);
  const proof = ballot.position && ranking.includes(view.self) ? proofFor(election, ballot.position) : undefined;
  if (ballot.position && proof) {
    // Any proven member is safe, and the compare-and-swap lets only one through. Waiting only picks a better one.
    const allReported = others(view).every((member) => ballots.has(member));
    const favourite = pendingFailover(view, record)?.member ?? ranking[0];
    // Where no proof is needed, only the others' ballots show who has the most.
    const isPrompt = ballot.running && backlogOf(ballot) === 0 && !record.standby;
    const due = favourite === view.self ? (isPrompt || allReported ? 0 : GRACE_MS) : 2 * GRACE_MS;
    const waited = record.async && fenceTimePassed ? age - FENCE_AFTER_MS - FENCE_MARGIN_MS : age;
    // A late ballot may prove several members at once, long after their waits have run out.
    const defers = favourite !== view.self && backlogOf(ballot) > 0 && view.now - view.times.ballot < GRACE_MS;
    if (waited >= due && !defers) return claim(view, election, ballot.position, `${view.self} won because ${proof}`);
  }
  return force(view, election) ?? claimToCopy(view, election) ?? awaitWinner(election, ranking);
}

function detach(view: View): Decision {
  const patient = view.postgres.state === "standby" && view.now - view.times.epoch < GRACE_MS;
  if (patient) return waitFor("the WAL receiver to exit", readTheLog(view.self, "otherwise Postgres is stopped"));
  return step({ kind: "kill" }, "a member reports its WAL position only once it can acknowledge no more commits");
}

/** A winner at `position` counts on the peers that need no rewind, but not on one alone that must first recover. */
function winnersSyncSet(view: View, { ballots, lead }: Election, position: Position): SyncSet {
  const standbys = others(view).filter((member) => {
    const theirs = ballots.get(member)?.position;
    return isAvailable(view, member) && (theirs ? reaches(position, theirs) : member !== lead.former);
  });
  const running = standbys.filter((member) => ballots.get(member)?.running ?? true);
  return firstSyncSet(view, standbys, running);
}

function claim(view: View, election: Election, position: Position, why: string): Decision {
  const { record, lead } = election;
  const reason = lead.rebuild || record.reason.length > 200 ? why : `${record.reason}; ${why}`;
  const lastOrder = forcedOrder(view, record) ?? record.lastOrder;
  // A returning primary's last WAL may be on its disk alone. As a floor, that would bar every successor.
  const returns = lastPrimary(record) === view.self && !lead.rebuild;
  const { sync, floor } = returns ? record : { sync: winnersSyncSet(view, election, position), floor: position };
  return write({ ...takeLead(view, record, { position, sync, floor, reason }), lastOrder });
}

function force(view: View, election: Election): Decision | undefined {
  const { record } = election;
  const lastOrder = forcedOrder(view, record);
  const position = finalPosition(view);
  if (!lastOrder || !position) return undefined;

  const sync = winnersSyncSet(view, election, position);
  const reason = `a user forced a failover to ${view.self}, accepting data loss`;
  // Whoever opened a rebuild counted on every member to raise it.
  const base = election.lead.rebuild ? withRoom(record) : record;
  return write({ ...takeLead(view, base, { position, sync, floor: position, reason }), lastOrder });
}

/** A standby cluster whose members have all lost their data needs a leader all the same, to copy the source again. */
function claimToCopy(view: View, { record, ballots }: Election): Decision | undefined {
  const isEmpty = [view.self, ...electorate(view)].every(
    (member) => ballots.has(member) && !ballots.get(member)?.position,
  );
  const [first] = view.orders.members.filter((member) => ballots.get(member)?.stands);
  if (!record.standby || !isEmpty || first !== view.self) return undefined;
  const reason = `no member has a complete data directory, so ${view.self} copies the source`;
  return write(takeLead(view, record, { position: NOWHERE, sync: record.sync, floor: NOWHERE, reason }));
}

function awaitWinner(election: Election, [best]: string[]): Decision {
  if (best) return waitFor(`${best} to become the primary`, readTheLog(best, "otherwise the next best member does"));
  const unwilling = [...election.ballots].find(([, { position }]) => position && proofFor(election, position))?.[0];
  if (unwilling) {
    return waitFor(
      `${unwilling} to become a candidate: it has every acknowledged commit, but is fenced, terminating or unable to start`,
      {
        next: "the election finishes as soon as that member is a candidate",
        patienceMs: 60_000,
        remedy: `take ${unwilling} out of spec.fenced, or read the log of its pod`,
      },
    );
  }
  const members = awaited(election);
  const what = `${listed(members)} to report: no member present can prove that it has every acknowledged commit`;
  return waitFor(what, bringBack(members, "the election finishes as soon as there is proof"));
}
