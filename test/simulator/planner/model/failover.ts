// An ideal failover protocol, which sees every volume. The real one has a simulator of its own.
import { acknowledgementsWanted, isSameSet, NONE, syncSet } from "../../../../src/rules/ha/sync-set.ts";
import type { Orders } from "../../../../src/wire/input.ts";
import type { ClusterRecord } from "../../../../src/wire/record.ts";
import type { Agent } from "./agent.ts";
import { Job } from "./job.ts";
import type { World } from "./world.ts";

/** How long a standby that is down stays in the sync set, if commits can do without it. */
const KEPT_MS = 20_000;

export class Failover {
  readonly #world: World;
  readonly #lastUp = new Map<string, number>();
  #heardAt = 0;

  constructor(world: World) {
    this.#world = world;
  }

  get isPrimarySilent() {
    return this.#world.record?.lead.kind === "primary" && this.#world.now > this.#heardAt;
  }

  /** Those that stream from the primary. */
  get standbys() {
    return this.#world.agents.filter(({ isUp, postgres }) => isUp && postgres?.role === "standby");
  }

  service() {
    const { sync, async, standby } = this.#world.record!;
    const streaming = this.standbys.map(({ name }) => name).sort();
    const writable = !standby && streaming.filter((name) => sync.members.includes(name)).length >= sync.required;
    const isProtected = writable && sync.required > 0 && !async;
    return { writable, protected: isProtected, survivesItsPlace: isProtected, streaming };
  }

  found({ name, volume }: Agent, orders: Orders) {
    const required = orders.durability === "Required" ? acknowledgementsWanted(orders) : 0;
    const others = orders.members.filter((member) => member !== name);
    this.#world.writeRecord({
      ...{ format: 1, home: this.#world.recordObject!.metadata.uid, epoch: 1, reason: "it is the first" },
      ...{ async: orders.durability === "Async", floor: { timeline: 1, lsn: 0 }, timeline: 1, lineage: [] },
      lead: { kind: "primary", member: name },
      sync: syncSet(others, required),
      systemId: volume.data!.history.id,
      ...(orders.source && { format: 2, standby: { since: 1 }, sync: NONE, async: true }),
    });
  }

  /** By a cutover, while its agent hung. Nobody streams from it, and its writes of the record fail. */
  #isReplaced({ name, volume }: Agent) {
    const { record, history } = this.#world;
    return volume.data?.history !== history || record?.succession?.superseded.includes(name);
  }

  sendLastWal(primary: Agent) {
    if (this.#isReplaced(primary)) return;
    for (const { volume } of this.standbys) volume.data = { ...primary.volume.data! };
    for (const program of this.#world.kubernetes.programs()) if (program instanceof Job) program.receive(primary);
  }

  switchOver(primary: Agent, to: Agent, lastOrder = this.#world.record!.lastOrder) {
    primary.stop("Stopping");
    if (this.#isReplaced(primary)) return;
    this.#world.writeRecord({ lead: { kind: "handover", member: primary.name, to: to.name }, lastOrder });
  }

  switchOverToAny(primary: Agent) {
    const { members, fenced = [] } = primary.input!.orders;
    const to = this.standbys.find(({ name }) => members.includes(name) && !fenced.includes(name));
    if (to) this.switchOver(primary, to);
  }

  step() {
    const { record, primary, now } = this.#world;
    if (!record) return;
    const { lead } = record;
    if (lead.kind !== "primary" || primary || this.#world.agent(lead.member)?.excused) this.#heardAt = now;
    if (this.#force(record)) return;
    if (primary) this.#serve(primary, record);
    else if (lead.kind !== "primary") this.#elect(record);
    else if (now > this.#heardAt + 3000 && this.#candidates(record).some(({ name }) => name !== lead.member))
      this.#world.writeRecord({ lead: { kind: "election", former: lead.member, round: "", rebuild: false } });
  }

  #serve(primary: Agent, { sync, standby: standsBy }: ClusterRecord) {
    const world = this.#world;
    const data = primary.volume.data!;
    const { standbys } = this;
    const lags = ({ name }: Agent) => Number(world.has(`lagging ${name}`));
    const named = standbys.filter(({ name }) => sync.members.includes(name)).sort((a, b) => lags(a) - lags(b));
    if (named.length >= sync.required && !standsBy) data.history.acknowledged = ++data.lsn;
    for (const standby of standbys) {
      this.#lastUp.set(standby.name, world.now);
      if (!lags(standby) || named.slice(0, sync.required).includes(standby)) standby.volume.data = { ...data };
    }

    const wanted = standsBy ? NONE : this.#wantedSync(primary);
    if (!primary.isSlow && !isSameSet(wanted, sync) && world.random.chance(0.6)) world.writeRecord({ sync: wanted });
  }

  #wantedSync({ name: self, input }: Agent) {
    const { orders } = input!;
    const { record, now } = this.#world;
    const others = orders.members.filter((name) => name !== self);
    const sound = this.standbys.map(({ name }) => name).filter((name) => others.includes(name));
    const named = record!.sync.members.filter((name) => others.includes(name));
    const required = Math.min(acknowledgementsWanted(orders), Math.max(record!.sync.required, sound.length));
    if (orders.durability !== "Required" && sound.length < required) return syncSet(sound, required);
    const kept = named.filter((name) => now < (this.#lastUp.get(name) ?? 0) + KEPT_MS);
    const choices = [[...sound, ...kept], [...sound, ...named], others];
    return syncSet(choices.find((names) => new Set(names).size >= required) ?? others, required);
  }

  #candidates({ systemId, succession: cutover }: ClusterRecord) {
    return this.#world.agents.filter(
      ({ name, input, volume, isFenced, isSlow }) =>
        volume.data?.history.id === systemId &&
        input?.orders.members.includes(name) &&
        !(volume.broken || isFenced || isSlow || cutover?.superseded.includes(name)),
    );
  }

  #elect(record: ClusterRecord) {
    const { lead } = record;
    const able = this.#candidates(record).filter(({ volume }) => volume.hasAllOf(volume.data!.history));
    const chosen = able.find(({ name }) => lead.kind === "handover" && name === lead.to);
    const winner = chosen ?? this.#world.random.pick(able);
    if (winner) this.#promote(winner, record);
  }

  #force(record: ClusterRecord) {
    const winner = this.#candidates(record).find(({ name, input }) => {
      const order = input!.orders.failover;
      return order?.member === name && order.id !== record.lastOrder;
    });
    if (!winner) return false;
    const { history, lsn } = winner.volume.data!;
    history.acknowledged = lsn;
    for (const { data } of this.#world.kubernetes.volumes.values()) {
      if (data?.history === history) data.lsn = Math.min(data.lsn, lsn);
    }
    for (const agent of this.#world.agents) if (agent.postgres?.role === "primary") agent.postgres = undefined;
    this.#promote(winner, record, winner.input!.orders.failover!.id);
    return true;
  }

  #promote({ name, input }: Agent, { epoch, timeline, sync, lastOrder }: ClusterRecord, order = lastOrder) {
    const others = input!.orders.members.filter((member) => member !== name);
    this.#world.writeRecord({
      ...{ epoch: epoch + 1, timeline: timeline + 1, lastOrder: order },
      lead: { kind: "primary", member: name },
      sync: syncSet(others, sync.required),
    });
  }
}
