// The most that one fault may cost a healthy cluster.
import type { Member } from "../model/member.ts";
import { contains } from "../model/wal.ts";
import { DISK_STALL_MS, type World } from "../model/world.ts";
import type { Fault } from "../scenario.ts";
import { membersOutside } from "./places.ts";

/** Clients commit at least twice a second, so this much of a gap is no outage. */
const NO_OUTAGE_MS = 800;
/** The model's slowest shutdown, promotion and start, and the writes between them. */
const TAKEOVER_MS = 2500;
const ASYNC_WAIT_MS = 6500;

interface Allowance {
  elections: number;
  gapMs: number;
}

const NOTHING: Allowance = { elections: 0, gapMs: NO_OUTAGE_MS };

/** From the third false alarm within a minute, each may double the standbys' patience, three times at most. */
function damping({ safety, now }: World): number {
  const recent = safety.elections.filter(({ at, isFalseAlarm }) => isFalseAlarm && now - at < 60_000).length;
  return 2 ** Math.min(3, Math.max(0, recent - 2));
}

function allowance(world: World, { kind, who, lastsMs }: Fault, member: Member): Allowance {
  const { api, served } = world;
  const { instances, durability } = api.orders;
  const detectAfterMs = api.orders.detectAfterMs * damping(world);
  const hitsPrimary = member === served.by?.member;
  const hasSpare = instances > 2 || (instances === 2 && durability === "Async");
  const goesOn = hasSpare || (instances === 2 && durability === "Preferred");
  const isSilent = kind.startsWith("hang-") || ["power-off", "isolate", "pause", "empty-volume"].includes(kind);

  if (kind === "api-outage" || kind === "cut-api" || kind === "kill-agent" || kind === "durability") return NOTHING;
  // Where standbys are kept out of the set, there may be no spare in it. One that is lost is replaced, but not at once.
  const { members, required } = api.latest!.sync;
  const isTight = instances > 2 && required > 0 && members.length === required;
  const failover = { elections: 1, gapMs: detectAfterMs + 2 * TAKEOVER_MS };
  if (who === "all") return { elections: 0, gapMs: Infinity };
  if (kind === "power-off-and-reboot") return failover;
  if (who === "place") {
    const remaining = membersOutside(world, served.by!.member).length;
    const enough = remaining > (durability === "Required" ? Math.floor(instances / 2) : 0);
    return enough ? failover : { ...failover, gapMs: Infinity };
  }
  if (kind === "cut-link" && isTight) return failover;
  if (kind === "cut-link") return instances === 2 ? { elections: Infinity, gapMs: Infinity } : NOTHING;
  if (kind === "cut-wal" && hitsPrimary) return { elections: 0, gapMs: Infinity };
  if (kind === "delete-record" || kind === "restore-record") return { elections: instances, gapMs: 2 * TAKEOVER_MS };
  if (kind === "hibernate") return { elections: 0, gapMs: Infinity };
  if (kind === "scale") return { elections: 0, gapMs: TAKEOVER_MS };
  if (kind === "switchover") return { elections: 0, gapMs: TAKEOVER_MS };
  if (!hitsPrimary) {
    const isPlanned = ["restart", "rebuild", "fence", "terminate"].includes(kind);
    if (isTight && !isPlanned && members.includes(member.name)) {
      return { elections: 0, gapMs: detectAfterMs + TAKEOVER_MS };
    }
    return hasSpare ? NOTHING : { elections: 0, gapMs: goesOn ? detectAfterMs + TAKEOVER_MS : Infinity };
  }
  if (kind === "rebuild") return NOTHING;
  if (kind === "restart") return { elections: 0, gapMs: TAKEOVER_MS };
  // Nobody can hang up on an agent that has just restarted, and is not yet connected. It can only notice the silence.
  const isHeard = world.members.every((other) => other === member || other.agent!.heard.has(member.name));
  if (kind === "kill-container" && durability !== "Async" && isHeard) {
    return { elections: 1, gapMs: goesOn ? TAKEOVER_MS + NO_OUTAGE_MS : Infinity };
  }
  if (!isSilent && kind !== "kill-container") {
    return { elections: kind === "kill-postgres" ? 1 : 0, gapMs: goesOn ? TAKEOVER_MS + NO_OUTAGE_MS : Infinity };
  }
  const wait = durability === "Async" ? ASYNC_WAIT_MS : 0;
  const patience = kind === "hang-disk" ? DISK_STALL_MS : detectAfterMs;
  if (kind === "hang-disk" && lastsMs < DISK_STALL_MS - 1500) return { elections: 0, gapMs: lastsMs + NO_OUTAGE_MS };
  return { elections: 1, gapMs: goesOn ? patience + wait + 2 * TAKEOVER_MS : Infinity };
}

/** Call before the fault. Call what it returns once the cluster is healthy again. */
export function measureCost(world: World, fault: Fault, member: Member): () => void {
  const allowed = allowance(world, fault, member);
  const elections = world.safety.elections.length;
  const primary = world.served.by!;
  world.longestGap = 0;

  return () => {
    const cause = `${fault.kind} of ${member.name}`;
    const held = world.safety.elections.length - elections;
    if (held > allowed.elections) world.fail("disruption", `${cause} led to ${held} elections`);
    if (world.longestGap > allowed.gapMs) {
      world.fail("disruption", `${cause} stopped commits for ${Math.round(world.longestGap)} ms`);
    }
    if (allowed === NOTHING && world.served.by !== primary) world.fail("disruption", `${cause} stopped the primary`);
    if (fault.kind === "switchover" && world.served.by?.member !== member) {
      world.fail("orders", `${member.name} does not lead after the switchover to it`);
    }
  };
}

/** Call as a lone fence ends. */
export function expectFenced(world: World) {
  const fenced = world.members.filter(({ name }) => world.api.orders.fenced?.includes(name));
  const running = fenced.find(({ server }) => server);
  if (running) world.fail("orders", `Postgres runs on ${running.name}, which is fenced`);
  if (fenced.length < world.members.length) return;
  const last = world.served.by!.data.flushed;
  const behind = fenced.find(({ data }) => !contains(data!.flushed, last));
  if (behind) world.fail("orders", `${behind.name} hibernates without all of the primary's WAL`);
}

/** Call once the cluster is healthy. */
export function expectOrdersDone(world: World) {
  const { restart, rebuild } = world.api.orders;
  const restarted = world.find(restart?.member);
  if (restarted && restarted.stored.restarted !== restart?.id)
    world.fail("orders", `${restarted.name} did not restart`);
  const rebuilt = world.find(rebuild?.member);
  if (rebuilt && rebuilt !== world.served.by?.member && rebuilt.stored.rebuilt !== rebuild?.id) {
    world.fail("orders", `${rebuilt.name} was not rebuilt`);
  }
}
