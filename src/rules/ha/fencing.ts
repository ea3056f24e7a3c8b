// When a primary stops by itself. With synchronous standbys this only bounds stale reads.
import { recordedPrimary, type ClusterRecord } from "../../wire/record.ts";
import { others } from "./members.ts";
import { recordIn } from "./record.ts";
import { FENCE_AFTER_MS } from "./timing.ts";
import type { View } from "./view.ts";

// Each looks at the intent as well as the record, because a write that timed out may have landed.
const isAsync = (view: View, record: ClusterRecord): boolean => record.async || view.orders.durability === "Async";

export function isReplaceable(view: View, record: ClusterRecord): boolean {
  const awaitsStandbys = view.stored.sync.required > 0;
  if (!isAsync(view, record)) return awaitsStandbys;
  if (awaitsStandbys && !record.standby) return true;
  // The last standby may have opened an election just before it was taken out.
  return others(view).length > 0 || view.api.readAt < view.times.resized;
}

/** The latest moment at which enough standbys to block an election were still in this epoch. */
export function confirmedByStandbysAt(view: View, record: ClusterRecord): number {
  const everyone = others(view);
  const { members, required } = isAsync(view, record)
    ? { members: everyone, required: everyone.length }
    : view.stored.sync;
  const moments = members.map((member) => {
    const heartbeat = view.peers.get(member)?.heartbeat;
    return heartbeat?.epoch === record.epoch && heartbeat.echo?.run === view.run ? heartbeat.echo.at : -Infinity;
  });
  return moments.sort((a, b) => (a > b ? -1 : 1))[required - 1] ?? -Infinity;
}

/** How long ago this member was last certain that nobody had replaced it. */
export function unconfirmedFor(view: View, record: ClusterRecord): number {
  if (!isReplaceable(view, record)) return 0;
  const seen = recordIn(view.api.object);
  const sameEpoch = seen?.home === record.home && seen.epoch === record.epoch;
  // An election that is put back can be won a second time, in the same epoch.
  const byApi = sameEpoch && (recordedPrimary(seen) ?? view.self) === view.self ? view.api.readAt : -Infinity;
  return view.now - Math.max(byApi, confirmedByStandbysAt(view, record), view.times.confirmed);
}

/** The latest epoch that the API server or any peer has told of. */
export function newestEpoch({ api, peers }: View): number {
  let newest = recordIn(api.object)?.epoch ?? 0;
  for (const { heartbeat } of peers.values()) newest = Math.max(newest, heartbeat.epoch);
  return newest;
}

/** Why Postgres must stop at once, if it could take writes and should not. */
export function reasonToFence(view: View): string | undefined {
  const { postgres, stored } = view;
  const writable = postgres.state === "primary" || (postgres.state === "starting" && !postgres.asStandby);
  if (!writable) return undefined;

  const { record } = stored;
  if (!record || recordedPrimary(record) !== view.self) return "the failover state names another primary";
  if (record.standby) return "this cluster is now a standby cluster";
  return signOfReplacement(view, record);
}

/** What tells the recorded primary that it has been replaced, or may have been. */
export function signOfReplacement(view: View, record: ClusterRecord): string | undefined {
  const newest = newestEpoch(view);
  if (newest > record.epoch) return `epoch ${newest} has begun`;

  // An agent that has just adopted its postmaster has had no time to ask.
  const askingFor = view.now - view.times.born;
  if (Math.min(unconfirmedFor(view, record), askingFor) >= FENCE_AFTER_MS) {
    return "neither the API server nor the standbys confirm that this member is still the primary";
  }
  return undefined;
}
