// What must come true once faults stop.
import { isProtected, survivesItsPlace } from "../../../src/rules/ha/outputs.ts";
import { lastPrimary } from "../../../src/rules/ha/members.ts";
import type { ClusterRecord } from "../../../src/wire/record.ts";
import { heldBy, type Member } from "../model/member.ts";
import { forceFailover } from "../model/operator.ts";
import { until, type Routine } from "../model/scheduler.ts";
import { positionOf } from "../model/wal.ts";
import type { World } from "../model/world.ts";
import { membersOutside } from "./places.ts";
import { isAtLeast } from "./safety.ts";

/** Room for the longest backoff, a missed watch event and a repair, one after another. */
const PATIENCE_MS = 100_000;
/** A wait counts as the cluster's answer once it has stood for this long. */
const STEADY_MS = 4000;

const isUp = (member: Member | undefined): member is Member => member !== undefined && !member.power.isShut;

function serves({ api, served, now }: World): boolean {
  return served.by?.state === "primary" && served.by.epoch === api.latest?.epoch && now - served.at < 600;
}

/** Everything is as ordered, and nobody has anything left to do. */
export function isHealthy(world: World): boolean {
  const { api, members } = world;
  const { orders, latest } = api;
  if (!serves(world) || !latest || latest !== api.object?.record || members.length !== orders.instances) return false;
  const isAtRest = (member: Member) =>
    member.agent?.decision?.kind === "rest" &&
    member.agent.observer.view().leavingSince === undefined &&
    member.cachedOrders === orders &&
    member.stored.record === latest &&
    member.isIntact &&
    member.server?.process.runs &&
    (member.server === world.served.by || member.server.receiver?.from === world.served.by);
  if (!members.every(isAtRest)) return false;

  const required = orders.durability === "Async" ? 0 : Math.floor(orders.instances / 2);
  const primary = world.served.by!.member;
  const elsewhere = membersOutside(world, primary).map(({ name }) => name);
  const outside = elsewhere.length;
  const named = required === 0 ? 0 : Math.min(orders.instances - 1, outside > 0 ? outside + required - 1 : Infinity);
  if (latest.sync.required !== required || latest.sync.members.length !== named) return false;
  if (required > 0 && !elsewhere.every((name) => latest.sync.members.includes(name))) return false;
  const view = primary.agent!.observer.view();
  return isProtected(view) === required > 0 && (survivesItsPlace(view) ?? false) === (required > 0 && outside > 0);
}

/** Whether the members that are up could prove that one of them has every acknowledged commit. */
function isProvable(world: World, record: ClusterRecord): boolean {
  const votes = (name: string) => isUp(world.find(name)) && world.find(name)!.isIntact;
  const { members } = world.api.orders;
  const { sync, floor } = record;
  const hasFloor = (name: string) => votes(name) && isAtLeast(positionOf(heldBy(world.find(name)!.data!)), floor);
  const former = lastPrimary(record);
  // A record that was put back may name a member that has been removed since. It may have led, for all that is known.
  const rebuilds = record.lead.kind === "election" && record.lead.rebuild;
  if (rebuilds && sync.members.some((name) => !world.find(name))) return false;
  if (hasFloor(former)) return true;
  if (!members.some(hasFloor)) return false;
  if (record.async) return true;
  if (rebuilds) {
    return [...new Set([...members, former, ...sync.members])].filter((name) => !votes(name)).length <= sync.required;
  }
  return sync.required > 0 && sync.members.filter(votes).length + sync.required > sync.members.length;
}

/** Why the cluster is right not to serve, if it is. */
function reasonToWait(world: World): "absent members" | "no proof" | "no record" | undefined {
  const { latest, object, orders } = world.api;
  const away = world.members.filter((member) => !isUp(member));
  if (!latest) return away.length > 0 ? "absent members" : undefined;
  const isLost = latest !== object?.record || latest.home !== object.uid;
  if (isLost && world.members.every(({ stored }) => !stored.record)) return "no record";
  if (away.length > 0 && (isLost || (latest.lead.kind === "election" && latest.lead.rebuild))) return "absent members";
  if (!isProvable(world, latest)) return "no proof";

  const standbys = orders.members.filter((name) => name !== lastPrimary(latest) && isUp(world.find(name)));
  const tooFew = orders.durability === "Required" && standbys.length < Math.floor(orders.instances / 2);
  return tooFew && latest.lead.kind === "primary" ? "absent members" : undefined;
}

/** Whether some member says that it waits for one that is away or has lost its data. */
function namesTheAwaited(world: World): boolean {
  const present = world.members.filter(isUp);
  const isMissed = (name: string) => !isUp(world.find(name)) || !world.find(name)!.isIntact;
  const names = ({ agent }: Member) =>
    agent?.decision?.kind === "wait" &&
    (agent.decision.reason.match(/\b[A-Z]\b/g)?.some(isMissed) || agent.decision.reason.includes("a member with data"));
  return present.length === 0 || present.some(names);
}

/** Ends with nothing once `goal` is reached, or with the reason for which the cluster rightly and openly waits. */
function* settle(world: World, goal: (world: World) => boolean): Routine<ReturnType<typeof reasonToWait>> {
  let waitsSince = world.now;
  const isSettled = () => {
    if (goal(world)) return true;
    if (!reasonToWait(world) || !namesTheAwaited(world)) waitsSince = world.now;
    return world.now - waitsSince > STEADY_MS;
  };
  if (yield* until(isSettled, PATIENCE_MS)) return goal(world) ? undefined : reasonToWait(world);
  world.safety.checkRollbackIsKnown();
  const states = world.members.map(({ name, agent }) => `${name}: ${agent?.decision?.reason ?? "down"}`);
  return world.fail("liveness", `the cluster does not settle (${states.join("; ")})`);
}

/** With some members gone for good, the cluster must serve if it can. */
export function* expectService(world: World): Routine {
  const since = world.now;
  yield* settle(world, () => serves(world) && world.served.at > since);
}

/** With everything back, it must heal. If lost volumes make that unsafe, the remedy that it names must work. */
export function* expectHealth(world: World): Routine<"healed" | "forced" | "destroyed"> {
  if (!(yield* settle(world, isHealthy))) return "healed";
  const usable = world.members.filter(
    ({ name, hasTheData, stored }) =>
      hasTheData &&
      !stored.repair &&
      (!stored.probation || stored.probation.until) &&
      world.api.orders.members.includes(name),
  );
  if (usable.length === 0) return "destroyed";
  const chosen = world.random.pick(usable);
  world.trace?.("person", `forces a failover to ${chosen.name}`);
  forceFailover(world, chosen, "remedy");
  yield* until(() => world.api.latest?.lastOrder === "remedy", 10_000);
  const reason = yield* settle(world, isHealthy);
  if (reason) world.fail("liveness", `forcing ${chosen.name} did not help: ${reason}`);
  return "forced";
}
