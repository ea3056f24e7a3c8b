// When standbys give up on their primary. A wrong answer here costs a moment's outage, and never data.
import { recordedPrimary, type ClusterRecord } from "../../wire/record.ts";
import { awaitsColdPrimary } from "./cold-start.ts";
import { canVote, electorate, isHibernating, isVoter, lastPrimary, reachable } from "./members.ts";
import { votesNeeded } from "./sync-set.ts";
import { AGENT_RESTART_MS, heartbeatInterval } from "./timing.ts";
import type { Deposal, View } from "./view.ts";

const DEPOSAL_MEMORY_MS = 60_000;

/** How long the recorded primary has shown no health while this member was there to hear it. */
export function primarySilence(view: View, record: ClusterRecord): number {
  const primary = recordedPrimary(record);
  if (primary === undefined || primary === view.self || isHibernating(view)) return 0;
  const healthyAt = view.peers.get(primary)?.healthyAt ?? -Infinity;
  return view.now - Math.max(healthyAt, view.times.lead, view.times.awake);
}

const recentDeposals = ({ deposals, now }: View): Deposal[] =>
  deposals.filter(({ at }) => now - at < DEPOSAL_MEMORY_MS);

export function withDeposalOf(view: View, member: string): Deposal[] {
  return [...recentDeposals(view), { at: view.now, member, run: view.peers.get(member)?.heartbeat.clock.run }];
}

/** The deposed primary had only stalled, so a longer wait might have spared it. No wait would have helped one that died. */
function wasFalseAlarm(view: View, { at, member, run }: Deposal): boolean {
  // Only a primary probes its flush, so this process has led.
  if (member === view.self) return view.times.flushed > -Infinity;
  const peer = view.peers.get(member);
  return peer !== undefined && peer.heardAt > at && peer.heartbeat.clock.run === run;
}

/** Commits go on meanwhile. Its node is asked again and again, so this ends soon after that falls silent. */
function isAgentRestarting(view: View): boolean {
  const { record } = view.stored;
  const primary = record && recordedPrimary(record);
  const at = primary === undefined ? undefined : view.peers.get(primary)?.restartingAt;
  return at !== undefined && view.now - at < view.orders.detectAfterMs;
}

/** From the third false alarm within a minute, each doubles the wait, so that a cluster that flaps gets to serve. */
export function patience(view: View): number {
  const falseAlarms = recentDeposals(view).filter((deposal) => wasFalseAlarm(view, deposal)).length;
  const usual = view.orders.detectAfterMs * 2 ** Math.min(3, Math.max(0, falseAlarms - 2));
  return isAgentRestarting(view) ? Math.max(usual, AGENT_RESTART_MS) : usual;
}

/** Whether all the primary's processes have ended, as in an OOM kill. No wait can then bring it back without recovery. */
export function isPrimaryGone(view: View, record: ClusterRecord): boolean {
  const primary = recordedPrimary(record);
  const peer = primary === undefined ? undefined : view.peers.get(primary);
  // One that was last heard before it took the lead may have come back at another address.
  return peer?.gone === true && peer.heardAt >= view.times.lead && !isHibernating(view);
}

/** The primary, unless it is known to be gone. When its agent hangs up, a standby asks whether its Postgres listens. */
export function primaryToKnockAt(view: View): string | undefined {
  const { record } = view.stored;
  const primary = record && recordedPrimary(record);
  const peer = primary === undefined ? undefined : view.peers.get(primary);
  return peer && !peer.gone ? primary : undefined;
}

export function suspects(view: View, record: ClusterRecord): boolean {
  if (isPrimaryGone(view, record)) return true;
  // A member that could not reach the API server either was probably the one cut off, so it listens anew.
  const { now, api, orders } = view;
  const silence = primarySilence(view, record);
  const connected =
    now - api.failedAt >= orders.detectAfterMs && api.readAt > now - silence + heartbeatInterval(orders);
  return silence >= patience(view) && connected && !awaitsColdPrimary(view, lastPrimary(record));
}

/** Whether `voters` are enough to elect a primary without the present one. */
export function couldElect(record: ClusterRecord, voters: string[]): boolean {
  if (record.async) return voters.length > 0;
  const votes = record.sync.members.filter((member) => voters.includes(member)).length;
  return record.sync.required > 0 && votes >= votesNeeded(record.sync);
}

/** Whether enough standbys suspect the primary for an election to finish without it. */
export function shouldOpenElection(view: View, record: ClusterRecord): boolean {
  if (!suspects(view, record)) return false;
  const standbys = electorate(view).filter((member) => member !== recordedPrimary(record) && isVoter(view, member));
  const agreeing = standbys.filter((member) => {
    const heartbeat = reachable(view, member)?.heartbeat;
    return heartbeat?.suspects && heartbeat.epoch === record.epoch;
  });
  if (record.async && agreeing.length < standbys.length) return false;
  return couldElect(record, canVote(view) ? [view.self, ...agreeing] : agreeing);
}
