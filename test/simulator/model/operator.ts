// The little that the operator does which the protocol can notice.
import { lastPrimary } from "../../../src/rules/ha/members.ts";
import type { Member } from "./member.ts";
import { until, type Routine } from "./scheduler.ts";
import type { World } from "./world.ts";

export function recreateRecord({ api }: World, uid: string) {
  if (!api.object) api.put({ uid });
}

/** The order is withdrawn once it has been taken up, or has had its chance. */
export function forceFailover(world: World, { name }: Member, id: string) {
  const { api } = world;
  function* watch(): Routine {
    yield* until(() => api.latest?.lastOrder === id, 10_000);
    if (api.orders.failover?.id === id) api.order({ failover: undefined });
  }
  api.order({ failover: { id, member: name }, switchover: undefined });
  world.outside.spawn(watch());
}

export function scale(world: World, by: number) {
  const { api } = world;
  if (!api.latest) return;
  const primary = lastPrimary(api.latest);
  const members = [...api.orders.members];
  const removed = by < 0 ? members.filter((name) => name !== primary).slice(by) : [];
  while (by-- > 0 && members.length < 5) members.push(world.addMember().name);
  const kept = members.filter((name) => !removed.includes(name));
  if (kept.length === 0) return;
  setMembers(world, kept);
  for (const name of removed) world.outside.spawn(remove(world, world.find(name)!));
}

function setMembers({ api, safety, places }: World, members: string[]) {
  api.order({ members, instances: members.length, places });
  safety.ordersChanged();
}

/** A member is deleted once a serving primary's record does without it. One that came to lead meanwhile stays. */
function* remove(world: World, member: Member): Routine {
  const { api } = world;
  const leads = () => api.latest!.lead.kind === "primary" && lastPrimary(api.latest!) === member.name;
  const isSpare = () => {
    const record = api.latest!;
    const serves = record.lead.kind === "primary" && world.served.by?.epoch === record.epoch;
    return serves && record === api.object?.record && !record.sync.members.includes(member.name);
  };
  yield 100;
  yield* until(() => leads() || isSpare());
  if (leads()) return setMembers(world, [...api.orders.members, member.name]);
  world.trace?.("operator", `deletes ${member.name}`);
  member.deleted = true;
  member.powerOff();
  member.emptyVolume();
  world.members = world.members.filter((other) => other !== member);
}
