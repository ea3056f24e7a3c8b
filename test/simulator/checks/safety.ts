// What must hold at every moment. It is judged from the model's own truth, and shares no rule with src/rules/ha.
import { lastPrimary } from "../../../src/rules/ha/members.ts";
import { isProtected, survivesItsPlace } from "../../../src/rules/ha/outputs.ts";
import type { View } from "../../../src/rules/ha/view.ts";
import type { Orders } from "../../../src/wire/input.ts";
import type { Position } from "../../../src/wire/position.ts";
import { recordedPrimary, type ClusterRecord } from "../../../src/wire/record.ts";
import type { StoredState } from "../../../src/wire/stored.ts";
import type { Agent } from "../model/agent.ts";
import { heldBy, type Member } from "../model/member.ts";
import type { Server } from "../model/postgres.ts";
import { commonHistory, contains, positionOf, show, type Point } from "../model/wal.ts";
import type { World } from "../model/world.ts";
import { membersOutside } from "./places.ts";
import { UndetectableRollback } from "./violation.ts";

/** How long a replaced primary may go on, counted from when its agent was able to stop it. */
const STALE_LIMIT_MS = 6500;
/** How old a member's knowledge of its peers may be. */
const NEWS_MS = 3500;

export const isAtLeast = (a: Position, b: Position) => (a.timeline - b.timeline || a.lsn - b.lsn) >= 0;

/** A win, and whether it had to prove anything. */
interface Claim {
  epoch: number;
  at: number;
  kind: "proven" | "async" | "forced";
}

/** What a member had been told when it sent a write. */
interface Knowledge {
  wasWarned: boolean;
  members: string[];
}

export class Safety {
  /** The history that ends with the last acknowledged commit. */
  promised: Point | undefined;
  /** When each was opened, and whether the agent that it deposed was still there. */
  readonly elections: { at: number; isFalseAlarm: boolean }[] = [];
  /** A promotion of this site, or of the other, did without the token. */
  seized = false;
  /** When a fault last did something that members may not have heard of yet. */
  disturbedAt = 0;
  /** The ConfigMap holds something other than what members last wrote, and no rebuild has finished since. */
  tampered = false;
  readonly #world: World;
  /** In the order of their epochs. */
  #claims: Claim[] = [{ epoch: 0, at: 0, kind: "proven" }];
  /** Commits from before this epoch were given up by a forced or asynchronous failover. */
  #waivedBefore = 0;
  /** For each member, the place in the API server's history of the newest record on its volume, rebuilds aside. */
  readonly #knows = new Map<Member, number>();
  #forgotten = -1;
  /** Records that were rolled back and built over while no volume had them. An agent may still have one in hand. */
  readonly #overwritten = new Set<ClusterRecord>();
  /** The WAL with which this site last stopped writing, to pass the write token on. */
  #passedOn: Point | undefined;
  /** Until then, a record that was put back told a replaced primary that it still led. */
  #misledUntil = 0;
  /** When a record of each epoch was last put back. */
  readonly #putBackAt = new Map<number, number>();
  readonly #repairedAt = new Map<Member, number>();
  /** The fewest standbys that the orders have ever asked a commit to wait for. */
  #copies: number;

  constructor(world: World) {
    this.#world = world;
    this.#copies = copiesWanted(world.scenario);
  }

  get #claim() {
    return this.#claims.at(-1)!;
  }

  #claimed(epoch: number, kind: Claim["kind"]) {
    this.#claims = [...this.#claims.filter((claim) => claim.epoch < epoch), { epoch, at: this.#world.now, kind }];
  }

  acknowledged(server: Server, commit: Point) {
    const { promised } = this;
    if (server.epoch < this.#waivedBefore) return;
    // A replaced primary that wakes may still answer for a commit which its standbys had, and which was passed on.
    const wasPassedOn = this.#passedOn !== undefined && contains(this.#passedOn, commit);
    if (this.#world.api.latest?.standby && !this.seized && !this.tampered && !wasPassedOn)
      this.#world.fail("writers", `${server.member.name} acknowledged ${show(commit)} in a standby cluster`);
    if (!promised || contains(commit, promised)) this.promised = commit;
    else if (!contains(promised, commit)) {
      const what = `${server.member.name} acknowledged ${show(commit)}, which diverges from ${show(promised)}`;
      this.#world.fail("divergence", what);
    }
    this.#checkCopies(server, commit);
    this.#checkExposure();
  }

  /** For what a fault does after it has ended, such as the start of an agent. */
  disturbed() {
    this.disturbedAt = Math.max(this.disturbedAt, this.#world.now);
  }

  ordersChanged() {
    this.#copies = Math.min(this.#copies, copiesWanted(this.#world.api.orders));
  }

  #checkCopies({ member }: Server, commit: Point) {
    if (this.#copies === 0) return;
    let copies = 0;
    for (const other of this.#world.members) if (other !== member && this.#holdsOrAbstains(other, commit)) copies++;
    if (copies < this.#copies) {
      this.#world.fail("exposure", `${member.name} acknowledged ${show(commit)} with only ${copies} other copies`);
    }
  }

  #holdsOrAbstains(member: Member | undefined, commit: Point) {
    return !member?.isIntact || contains(heldBy(member.data!), commit);
  }

  /** Every quorum of the recorded set must have a member with the last commit, unless the floor covers that. */
  #checkExposure() {
    const { promised } = this;
    const record = this.#world.api.latest;
    if (!promised || !record || record.async || this.tampered || isAtLeast(record.floor, positionOf(promised))) return;
    let holders = 0;
    for (const name of record.sync.members) if (this.#holdsOrAbstains(this.#world.find(name), promised)) holders++;
    if (holders < record.sync.required) {
      const set = `${record.sync.required} of ${record.sync.members.join(", ")}`;
      this.#world.fail(
        "exposure",
        `record ${record.serial} says that ${set} have ${show(promised)}, but ${holders} do`,
      );
    }
  }

  stored(member: Member, before: StoredState) {
    const { record, probation } = member.stored;
    if (before.probation && !probation) this.#repairedAt.set(member, this.#world.now);
    const wasInHand = record && this.#overwritten.has(record) && record !== this.#world.api.object?.record;
    if (wasInHand) throw new UndetectableRollback();
    if (record && !isRebuild(record)) this.#knows.set(member, this.#world.api.history.lastIndexOf(record));
    this.#checkExposure();
  }

  putBack({ epoch }: ClusterRecord) {
    this.tampered = true;
    this.#putBackAt.set(epoch, this.#world.now);
  }

  volumeEmptied(member: Member) {
    this.#forgotten = Math.max(this.#forgotten, this.#knows.get(member) ?? -1);
    this.#knows.delete(member);
  }

  /** Takes note of what the writer could know. Returns what to call if the write lands. */
  writing({ member, heard }: Agent, record: ClusterRecord): (before: ClusterRecord | undefined) => void {
    const world = this.#world;
    const history = member.data && heldBy(member.data);
    const forced = member.cachedOrders?.failover?.member === member.name && member.cachedOrders.failover.id;
    const members = member.cachedOrders?.members ?? [];
    const serials = [...heard].flatMap(([name, { heartbeat, at }]) =>
      members.includes(name) || world.now - at < 500 ? heartbeat.serial : [],
    );
    const knowledge = { wasWarned: Math.max(...serials) >= record.serial, members };

    return (before) => {
      world.trace?.("record", `${record.serial}, by ${member.name}: ${describe(record)}`);
      if (before && before.epoch < this.#claim.epoch) this.#misledUntil = world.now;
      if (this.tampered && !isRebuild(record)) this.#buildsOnTampered(member, before, knowledge);
      if (record.standby && before && !before.standby) this.#passedOn = record.site?.token?.end && history;
      if (record.lead.kind === "election")
        this.elections.push({ at: world.now, isFalseAlarm: world.find(record.lead.former)?.agent !== undefined });
      else if (record.standby) return;
      else if (before?.standby) this.#checkPromotion(member, record);
      else if (before && history && (before.lead.kind === "election" || record.epoch > before.epoch)) {
        const isForced = forced === record.lastOrder && before.lastOrder !== forced;
        const isAsync = before.async && before.lead.kind === "election";
        this.#claimed(record.epoch, isForced ? "forced" : isAsync ? "async" : "proven");
        this.#checkWinner(member, history, before);
      }
      this.#checkExposure();
    };
  }

  /** From here on this site keeps the other's promises, unless a person has waived them. */
  #checkPromotion({ name, data, cachedOrders }: Member, { epoch, unprepared }: ClusterRecord) {
    const other = this.#world.other!;
    const { promised } = other.safety;
    const owed = other.safety.#passedOn;
    const isForced = cachedOrders?.promote !== undefined && unprepared === "offline";
    this.#claimed(epoch, "proven");
    this.#waivedBefore = epoch;
    if (isForced) this.seized = other.safety.seized = true;
    if (!this.seized && !other.isForeign && !other.api.latest?.standby)
      this.#world.fail("writers", `${name} was promoted while the other site is no standby cluster`);
    if (!this.seized && promised && !contains(data!.flushed, promised))
      this.#world.fail(
        "loss",
        `${name} was promoted with ${show(data!.flushed)}, but ${show(promised)} was acknowledged`,
      );
    if (!this.seized && owed && !contains(data!.flushed, owed))
      this.#world.fail("loss", `${name} was promoted without ${show(owed)}, with which the other site stopped`);
    this.promised = this.seized ? undefined : promised;
  }

  #buildsOnTampered(member: Member, before: ClusterRecord | undefined, { wasWarned, members }: Knowledge) {
    const { history } = this.#world.api;
    const base = before ? history.lastIndexOf(before) : -1;
    const remembered = Math.max(-1, ...this.#knows.values());
    this.tampered = false;
    if (before && isRebuild(before) && base === history.length - 2) {
      // A member that is being removed is asked only if the record still names it.
      const asked = [...members, lastPrimary(before), ...before.sync.members];
      const heard = Math.max(
        -1,
        ...[...this.#knows].flatMap(([{ name }, known]) => (asked.includes(name) ? known : [])),
      );
      if (Math.max(this.#forgotten, remembered) > heard) throw new UndetectableRollback();
    } else if (Math.max(remembered, this.#forgotten) > base) {
      if (!wasWarned && (this.#knows.get(member) ?? -1) <= base) throw new UndetectableRollback();
      this.#world.fail("rules", `${member.name} built on a record that it could tell had been rolled back`);
    } else {
      for (const record of history.slice(base + 1, -1)) if (!isRebuild(record)) this.#overwritten.add(record);
    }
  }

  /**
   * Members may serve on a record that was put back, and never write another, if all that knew better were emptied or are
   * down, or if none had stored a later one.
   */
  checkRollbackIsKnown(record = this.#world.api.object?.record) {
    const { api, members } = this.#world;
    const base = record ? api.history.lastIndexOf(record) : -1;
    const knowing = [...this.#knows].filter(([, known]) => known > base);
    if (!this.tampered || base < 0 || knowing.some(([{ power }]) => !power.isShut)) return;
    const later = api.history.slice(base + 1);
    const wasNeverStored = later.length > 0 && !members.some(({ stored }) => later.includes(stored.record!));
    if (this.#forgotten > base || knowing.length > 0 || wasNeverStored) throw new UndetectableRollback();
  }

  #checkWinner(member: Member, history: Point, before: ClusterRecord) {
    const { promised } = this;
    if (this.#claim.kind !== "proven") {
      this.#waivedBefore = this.#claim.epoch;
      this.promised = promised && commonHistory(promised, history);
    } else if (promised && !contains(history, promised)) {
      const what = `${member.name} won epoch ${before.epoch} with ${show(history)}, but ${show(promised)} was acknowledged`;
      this.#world.fail("loss", what);
    }
  }

  becamePrimary({ member, data, epoch }: Server) {
    const base = this.#world.api.history.lastIndexOf(member.stored.record!);
    if (this.tampered && this.#forgotten > base && Math.max(...this.#knows.values()) <= base)
      throw new UndetectableRollback();
    if (data.consistentAt) this.#world.fail("loss", `${member.name} was promoted from an inconsistent copy`);
    if (
      epoch >= this.#claim.epoch &&
      !this.#world.api.latest?.standby &&
      this.promised &&
      !contains(data.flushed, this.promised)
    ) {
      this.#world.fail("loss", `${member.name} became the primary without ${show(this.promised)}`);
    }
  }

  streamOpened(from: Server, to: Server) {
    if (contains(from.data.flushed, heldBy(to.data))) return;
    const what = `${to.member.name} streams from ${from.member.name}, whose ${show(heldBy(to.data))} is another one`;
    this.#world.fail("divergence", what);
  }

  /** An asynchronous winner has waited the fence time out, so for its predecessor no time is left. */
  takesWrites({ member, epoch }: Server) {
    if (epoch >= this.#claim.epoch) return;
    const { kind, at } = this.#claims.find((claim) => claim.epoch > epoch)!;
    if (kind === "forced") return;
    if (this.#world.api.object?.record?.epoch === epoch) this.#misledUntil = this.#world.now;
    const since = Math.max(kind === "async" ? 0 : at, member.watchedSince, this.#misledUntil);
    if (this.#world.now - since > STALE_LIMIT_MS && !member.agent?.process.pause.isShut) {
      // A record that was put back and named it may have been deleted or replaced since. A deletion alone excuses nothing.
      const wasMisled = (this.#putBackAt.get(epoch) ?? -Infinity) > at;
      const { object } = this.#world.api;
      if (wasMisled && (!object || object.record?.home !== object.uid)) this.checkRollbackIsKnown(member.stored.record);
      const ago = Math.round(this.#world.now - at);
      this.#world.fail("staleness", `${member.name} still takes writes, ${ago} ms after it was replaced`);
    }
  }

  /** If a primary calls itself protected, the others must be able to prove a successor, also without its place. */
  viewed(member: Member, view: View) {
    const world = this.#world;
    const record = world.api.latest;
    if (view.postgres.state !== "primary" || world.now - this.disturbedAt < NEWS_MS) return;
    if (record !== view.stored.record || !record || !isProtected(view)) return;
    const members = world.members.filter((other) => other !== member && other.isIntact && other.agent);
    // A member that is being removed neither helps to survive a place, nor widens the place to be survived.
    // Nor does one whose repair has just ended, until the news has arrived.
    const isNews = (other: Member) =>
      world.now - (this.#repairedAt.get(other) ?? -Infinity) < NEWS_MS &&
      !view.peers.get(other.name)?.heartbeat.canVote;
    const staying = members.filter((other) => view.orders.members.includes(other.name) && !isNews(other));
    const intact = survivesItsPlace(view) ? membersOutside({ members: staying }, member) : members;
    const voters = intact.filter(({ name }) => record.sync.members.includes(name));
    const hasQuorum = record.sync.required > 0 && voters.length + record.sync.required > record.sync.members.length;
    const hasFloor = intact.some(({ data }) => isAtLeast(positionOf(heldBy(data!)), record.floor));
    if (record.async || !hasQuorum || !hasFloor) {
      world.fail("protection", `${member.name} calls itself protected, but no successor could be proven`);
    }
  }
}

const copiesWanted = ({ durability, instances }: Pick<Orders, "durability" | "instances">) =>
  durability === "Required" ? Math.floor(instances / 2) : 0;

const isRebuild = ({ lead }: ClusterRecord) => lead.kind === "election" && lead.rebuild;

function describe(record: ClusterRecord): string {
  const { epoch, lead, sync, floor, timeline } = record;
  const who =
    `${record.standby ? "standby, " : ""}${isRebuild(record) ? "rebuild" : lead.kind} ${recordedPrimary(record) ?? ""}`.trim();
  const set = `${sync.required} of [${sync.members.join(", ")}]${record.async ? " (async)" : ""}`;
  const floorPoint = { branch: { timeline: floor.timeline }, lsn: floor.lsn };
  return `epoch ${epoch}, ${who}, timeline ${timeline}, ${set}, floor at ${show(floorPoint)}`;
}
