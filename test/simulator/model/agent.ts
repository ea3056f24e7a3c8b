// The agent's shell: a loop, a watchdog and watches. Every choice that it makes is made by src/rules/ha.
import { decide } from "../../../src/rules/ha/decide.ts";
import type { Decision, Step, Task } from "../../../src/rules/ha/decision.ts";
import { reasonToFence } from "../../../src/rules/ha/fencing.ts";
import { restMs } from "../../../src/rules/ha/idle.ts";
import { Observer } from "../../../src/rules/ha/observer.ts";
import { heartbeatOf, isNews, pauseAfter, peersToHear, wantsRead } from "../../../src/rules/ha/outputs.ts";
import { noticeOf } from "../../../src/rules/ha/sites.ts";
import { lookInterval } from "../../../src/rules/ha/source.ts";
import { primaryToKnockAt } from "../../../src/rules/ha/suspicion.ts";
import { heartbeatInterval } from "../../../src/rules/ha/timing.ts";
import type { RecordObject } from "../../../src/rules/ha/view.ts";
import type { Heartbeat } from "../../../src/wire/heartbeat.ts";
import { recordedPrimary } from "../../../src/wire/record.ts";
import { SOURCE, type StoredState } from "../../../src/wire/stored.ts";
import { carryOut, connect, perform, store } from "./actions.ts";
import type { Member } from "./member.ts";
import { API } from "./network.ts";
import type { Server } from "./postgres.ts";
import { Process, until, type Routine } from "./scheduler.ts";
import { historyOf, positionOf } from "./wal.ts";
import type { World } from "./world.ts";

const STANDBY_PROBE_MS = 2000;
const REDIAL_MS = 100;

export class Agent {
  readonly member: Member;
  readonly world: World;
  readonly process: Process;
  readonly observer: Observer;
  readonly clock: () => number;
  decision: Decision | undefined;
  /** The last heartbeat from each peer, and when it came. */
  readonly heard = new Map<string, { heartbeat: Heartbeat; at: number }>();
  /** The server that it has told to stop. */
  stopping: Server | undefined;
  #started = false;
  #task: Task | undefined;
  #busy = false;
  #reading = false;
  #watchesSource = false;
  #sent: Heartbeat | undefined;
  #decidedAt = 0;
  #lookedAt = 0;
  #lookAt = Infinity;
  #watchEvents = { sent: 0, received: 0 };

  constructor(member: Member, run: string) {
    const { world, name, stored } = member;
    this.member = member;
    this.world = world;
    this.process = new Process(world.scheduler);
    this.clock = member.newClock();
    this.observer = new Observer(
      { self: name, run, stored, orders: member.cachedOrders ?? world.api.orders },
      this.clock,
    );
    world.safety.disturbed();
    this.watch();
    if (member.cachedOrders) this.process.after(0, () => this.#start());
  }

  #start() {
    if (this.#started) return;
    this.#started = true;
    this.member.watchedSince = this.world.now;
    this.world.trace?.(this.member.name, "the agent starts");
    this.member.server?.spooler?.closeReceiver();
    // The last agent may have died between a write to the volume and the reload.
    this.member.server?.reload();
    this.#observe(this.member.server?.process.runs ?? false);
    this.#watchdog();
    this.wake();
  }

  /** A watch lags and skips, but never goes back. */
  watch() {
    const { api, network, random } = this.world;
    const { object, route, orders } = api;
    const event = ++this.#watchEvents.sent;
    const receive = () => {
      if (event < this.#watchEvents.received) return;
      this.#watchEvents.received = event;
      this.observer.orders((this.member.cachedOrders = orders));
      this.observer.recordWatched(object);
      if (Number(route.version) >= Number(this.observer.view().route?.version ?? 0)) this.observer.route(route);
      this.#start();
      this.wake();
    };
    network.send(API, this.member.name, "watches", (latency) =>
      this.process.after(latency + random.delay(1, 40), receive),
    );
  }

  wake(delay = 1) {
    const at = this.world.now + delay;
    if (this.#busy || !this.#started || at >= this.#lookAt) return;
    this.#lookAt = at;
    this.process.after(delay, () => this.#lookAt === at && this.#look());
  }

  wakeIfWaiting() {
    if (this.decision?.kind === "wait") this.wake();
  }

  #observe(answers: boolean) {
    const { server, data, stored } = this.member;
    const position = data && !stored.repair ? positionOf(data.flushed) : undefined;
    const seen = server?.observe(answers) ?? {
      state: "stopped",
      position,
      recoversFrom: data?.replayed ?? position?.lsn,
      oldestWal: data?.oldestWal,
    };
    const toldToStop = server && server === this.stopping && seen.state !== "stopping";
    this.observer.postgres(toldToStop ? { state: "stopping" } : seen, data?.systemId);
    if (seen.state === "standby" && seen.relay)
      this.observer.inspected({ fit: true, searchedAfter: seen.relay.lastCommit });
  }

  *#watchSource(): Routine {
    const { observer, world, member } = this;
    for (;;) {
      yield* until(() => this.clock() - observer.view().source.lookedAt >= (lookInterval(observer.view()) ?? Infinity));
      const beganAt = this.clock();
      yield world.random.delay(1, 10);
      const server = connect(this, SOURCE);
      const seen = server && {
        systemId: server.data.systemId,
        position: positionOf(server.data.flushed),
        history: historyOf(server.data.flushed),
        writable: server.state === "primary",
        site: server.member.world.isForeign ? undefined : server.member.notice,
      };
      const routed = world.other?.find(world.other.api.route.member);
      const isRefused = routed && !routed.power.isShut && member.reaches(routed);
      yield seen || isRefused ? world.random.delay(1, 10) : 2000;
      observer.sourceLooked(seen, beganAt);
      this.wake();
    }
  }

  /** While queries hang, what was last seen stands. Now and then one fails, which looks like a start. */
  #look() {
    const { server } = this.member;
    const { random, scenario } = this.world;
    this.#lookedAt = this.world.now;
    this.#lookAt = Infinity;
    if (!server?.process.alive || server.process.runs) this.#observe(scenario.calm || !random.chance(0.002));
    this.#decide();
  }

  #decide() {
    const { world, member } = this;
    const view = this.observer.view();
    const decision = decide(view);
    if (decision.kind !== this.decision?.kind) this.#decidedAt = world.now;
    if (world.trace && decision.reason !== this.decision?.reason) world.trace(member.name, describe(decision));
    this.decision = decision;
    if (world.other) member.notice = noticeOf(view);
    if (view.orders.source && !this.#watchesSource) this.process.spawn(this.#watchSource());
    this.#watchesSource ||= view.orders.source !== undefined;
    world.safety.viewed(member, view);
    this.#tell(false);
    this.#read();

    if (decision.kind === "step") {
      this.#busy = true;
      return this.process.spawn(this.#step(decision.step, view.api.object));
    }
    if (decision.kind === "task") {
      this.#busy = true;
      return this.process.spawn(this.#begin(decision.task));
    }
    // The model wakes the loop when Postgres changes, which spares most of the polling.
    const waited = world.now - this.#decidedAt;
    this.wake(Math.max(pauseAfter(view, decision, waited), Math.min(250, 20 + waited)));
  }

  *#step(step: Step, basis: RecordObject | undefined): Routine {
    const { world, member, observer } = this;
    observer.stepBegins(step);
    world.happened(member, step);
    yield 0;
    if (step.kind === "cancelTask") this.#endTask();
    const error = yield* carryOut(this, step, basis);
    if (error === undefined) observer.stepEnded(step);
    else observer.failed(step.kind, error);
    if (["start", "promote", "shutDown", "kill"].includes(step.kind)) this.#observe(false);
    world.happened(member, step, true);
    this.#busy = false;
    this.wake(0.1);
  }

  *#begin(task: Task): Routine {
    if (this.#task) this.world.fail("rules", `${this.member.name} began ${task.kind} beside ${this.#task.kind}`);
    const before = this.member.stored;
    if ("before" in task && !("drops" in task && task.drops)) yield* store(this, task.before);
    this.#task = task;
    this.observer.taskBegins(task);
    this.world.happened(this.member, task);
    this.process.spawn(this.#work(task, before), () => this.#task === task);
    this.#busy = false;
    this.wake();
  }

  *#work(task: Task, before: StoredState): Routine {
    this.#endTask(yield* perform(this, task, before));
    this.world.happened(this.member, task, true);
  }

  #endTask(error?: string) {
    if (!this.#task) return;
    if (error) this.world.trace?.(this.member.name, `${this.#task.kind} fails: ${error}`);
    this.member.server?.spooler?.closeReceiver();
    // A repair has replaced the data, so what was seen of it before says nothing.
    if (!this.member.server) this.#observe(true);
    this.observer.taskEnded(this.#task, error);
    this.#task = undefined;
    this.wake();
  }

  /** Runs whatever the loop is stuck in. */
  readonly #watchdog = () => {
    const { member, observer } = this;
    const view = observer.view();
    const leads = view.stored.record && recordedPrimary(view.stored.record) === member.name;
    const isDue = leads || view.now - view.times.answered > STANDBY_PROBE_MS;
    if (isDue && member.server?.takesConnections) observer.probed("answered");
    if (leads && member.server && !member.disk.isShut) observer.probed("flushed");
    const fence = this.#busy && member.server?.process.alive ? reasonToFence(view) : undefined;
    if (fence) {
      this.world.trace?.(member.name, `the watchdog kills Postgres: ${fence}`);
      observer.stepBegins({ kind: "kill" });
      member.server?.kill();
      this.#observe(false);
    }
    this.#tell(true);
    if (this.#busy) this.#read();
    if (this.world.now - this.#lookedAt >= restMs(view)) this.wake();
    this.process.after(heartbeatInterval(view.orders), this.#watchdog);
  };

  #tell(isDue: boolean) {
    const { members, network, random } = this.world;
    const heartbeat = heartbeatOf(this.observer.view());
    const news = isNews(heartbeat, this.#sent);
    if (!isDue && !news) return;
    this.#sent = heartbeat;
    for (const { agent, name } of members) {
      if (!agent || agent === this) continue;
      const latency = network.latency(this.member.name, name, "heartbeats");
      const isLate = latency > 50;
      const lost = latency === Infinity || (isLate && random.chance(0.2));
      if (!lost) agent.process.after(latency, () => agent.#hear(heartbeat, news, isLate));
    }
  }

  #hear(heartbeat: Heartbeat, news: boolean, isLate: boolean) {
    if (!this.#started) return;
    // A slow network goes on misleading until its last packet has arrived.
    if (isLate) this.world.safety.disturbed();
    const isMember = this.member.cachedOrders?.members.includes(heartbeat.member);
    if (!isMember && !peersToHear(this.observer.view()).includes(heartbeat.member)) return;
    const isFirst = !this.heard.has(heartbeat.member);
    this.heard.set(heartbeat.member, { heartbeat, at: this.world.now });
    this.observer.heartbeat(heartbeat);
    if (news || isFirst) this.wake();
  }

  /** Dials a peer whose agent has ended, for as long as its node is there to refuse. */
  *knock(peer: Member): Routine {
    const { network } = this.world;
    while (!peer.agent && !peer.power.isShut && !peer.deleted) {
      const [name, beganAt] = [this.member.name, this.clock()];
      const isAsked = primaryToKnockAt(this.observer.view()) === peer.name;
      const answers = isAsked && network.connects(name, peer.name, "wal");
      const isRefused = answers && !peer.server?.process.alive;
      if (answers && !isRefused) this.observer.knocked(peer.name, beganAt, "accepted");
      yield isRefused ? network.latency(peer.name, name, "wal") : REDIAL_MS;
      if (!isRefused) continue;
      this.observer.knocked(peer.name, beganAt, "refused");
      this.wake();
    }
  }

  #read() {
    if (this.#reading || !wantsRead(this.observer.view())) return;
    this.#reading = true;
    this.process.spawn(this.#readRecord());
  }

  *#readRecord(): Routine {
    const { api } = this.world;
    const beganAt = this.clock();
    const result = yield* api.request(this.member, false, () => api.object);
    if (result) this.observer.recordRead(result.answer, beganAt);
    else this.observer.apiFailed();
    this.#reading = false;
    if (result) this.wake();
  }
}

function describe(decision: Decision): string {
  if (decision.kind === "step") return `${decision.step.kind}: ${decision.reason}`;
  if (decision.kind === "task") return `${decision.task.kind}: ${decision.reason}`;
  return decision.kind === "wait" ? `waits for ${decision.reason}` : decision.reason;
}
