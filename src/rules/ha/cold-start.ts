// After hibernation or a power cut, members come up seconds apart. A primary that is merely last has not failed.
// Deposing it gains no time, since the standbys must recover too, and costs a rewind if it has WAL that they lack.
import { reachable } from "./members.ts";
import { COLD_START_MS } from "./timing.ts";
import type { View } from "./view.ts";

/** Whether this member has seen no primary in health, not even itself, since it started with Postgres stopped. */
export function isCold({ times, peers }: View): boolean {
  if (Math.min(times.answered, times.flushed) >= times.coldStart) return false;
  return [...peers.values()].every(({ healthyAt }) => healthyAt < times.coldStart);
}

/** Whether this member and all of `members` are at a cold start. */
export function startsWith(view: View, members: string[]): boolean {
  return isCold(view) && members.every((member) => view.peers.get(member)?.heartbeat.cold);
}

/** Whether this standby still gives `primary` time to start: first for its agent to be heard, then for its Postgres. */
export function awaitsColdPrimary(view: View, primary: string): boolean {
  const { now, times, peers } = view;
  if (!isCold(view) || hasWitness(view)) return false;
  // The primary has been up, even if it failed before its first heartbeat arrived.
  if (times.streamed >= times.coldStart && now - times.streamed >= view.orders.detectAfterMs) return false;
  const heard = peers.get(primary);
  if (heard && heard.heardAt >= times.coldStart && !heard.heartbeat.cold) return false;
  return now - Math.max(times.coldStart, heard?.firstHeardAt ?? -Infinity) < COLD_START_MS;
}

/** A peer that knew a primary in health and has lost it shows that this is a real failure. */
function hasWitness(view: View): boolean {
  return [...view.peers.keys()].some((member) => {
    const heartbeat = reachable(view, member)?.heartbeat;
    return heartbeat?.suspects && !heartbeat.cold;
  });
}
