// A member's agent with its Postgres. It does as it is told, in its own time, and reports what it last saw.
import type { Pod } from "../../../../src/api/resources.ts";
import type { AgentInput } from "../../../../src/wire/input.ts";
import { PROTOCOL } from "../../../../src/wire/protocol.ts";
import type { ClusterRecord } from "../../../../src/wire/record.ts";
import type { MemberReport, MemberState } from "../../../../src/wire/report.ts";
import { archive, backupsReport } from "./backups.ts";
import type { Data, Volume } from "./data.ts";
import type { Program } from "./kubernetes.ts";
import type { World } from "./world.ts";

/** The one parameter of the model, which Postgres reads only at start. */
export const PARAMETER = "shared_buffers";

interface Postgres {
  role: "primary" | "standby";
  parameter?: string;
  /** It has caught up once, which makes its pod ready. */
  joined: boolean;
}

export class Agent implements Program {
  readonly name: string;
  readonly pod: Pod;
  readonly volume: Volume;
  input?: AgentInput;
  state: MemberState = "Starting";
  postgres?: Postgres;
  /** It is the recorded primary, and stopped in good order, so nobody takes its silence for a failure. */
  excused = false;

  readonly #world: World;
  #task?: { until: number; needs: () => boolean; then: () => void };
  #epoch = 0;
  #failure?: MemberReport["waiting"];
  #maintenance?: { id: string; until: number };

  constructor(world: World, pod: Pod, volume: Volume) {
    this.#world = world;
    this.name = pod.metadata.name;
    this.pod = pod;
    this.volume = volume;
  }

  get ready() {
    return this.postgres?.joined ?? false;
  }

  /** It serves, or it streams and has caught up. */
  get isUp() {
    if (this.postgres?.role === "primary") return true;
    const { record, primary } = this.#world;
    return this.state === "Streaming" && primary !== undefined && this.#epoch === record?.epoch;
  }

  get isFenced() {
    return this.input?.orders.fenced?.includes(this.name) ?? false;
  }

  get isSlow() {
    return this.#world.has(`slow ${this.name}`);
  }

  step(ending: boolean) {
    const world = this.#world;
    if (this.isSlow) return false;
    if (!world.has(`deaf ${this.name}`)) this.input = world.input;
    if (ending) return this.#exit();
    if (this.#task?.needs() === false) this.#task = undefined;
    if (this.#task && world.now < this.#task.until) return false;
    const finished = this.#task;
    this.#task = undefined;
    finished?.then();

    const { input } = this;
    if (!input) return false;
    if (world.record) this.#takePart(input, world.record);
    else if (this.isFenced) this.stop("Fenced");
    else if (world.firstMember === this.name) this.#bootstrap(input);
    else this.become("Waiting");
    return false;
  }

  become(state: MemberState) {
    if (state !== this.state) this.#world.log?.(this.name, state);
    this.state = state;
  }

  /** Takes up to `seconds`, and is given up once it no longer has what it `needs`. */
  work(state: MemberState, seconds: number, then: () => void, needs = () => true) {
    this.become(state);
    this.#task = { until: this.#world.within(0, seconds), needs: () => !this.isFenced && needs(), then };
  }

  start(role: Postgres["role"]) {
    const parameter = this.postgres ? this.postgres.parameter : this.input!.postgres.parameters[PARAMETER];
    this.postgres = { role, parameter, joined: role === "primary" || this.ready };
    this.excused = false;
  }

  /** A clean stop: the standbys, a job and the archive get the primary's last WAL. */
  stop(state: MemberState) {
    if (this.postgres?.role === "primary") {
      this.#world.failover.sendLastWal(this);
      archive(this.#world, this);
      this.excused = true;
    }
    this.postgres = undefined;
    this.become(state);
  }

  #exit() {
    if (this.postgres?.role === "primary") this.#world.failover.switchOverToAny(this);
    this.stop("Stopping");
    return this.#world.random.chance(0.6);
  }

  #bootstrap({ postgres, backups, orders }: AgentInput) {
    const world = this.#world;
    const { source } = world;
    if (backups?.undecidable && !orders.source) return this.become("Waiting");
    if (this.volume.data) return world.failover.found(this, orders);
    const copy = () => (this.volume.data = { history: source.history, lsn: 0 });
    if (orders.source)
      return source.answers ? this.work("Cloning", 40, copy, () => source.answers) : this.become("Waiting");
    this.work("Initializing", 6, () => (this.volume.data = { history: world.newHistory(postgres.version), lsn: 0 }));
  }

  #takePart({ orders }: AgentInput, record: ClusterRecord) {
    const { lead, epoch, succession: cutover } = record;
    const leads = lead.kind === "primary" && lead.member === this.name;
    const isCurrent = (order?: { epoch?: number }) => order !== undefined && (order.epoch ?? epoch) === epoch;
    if (this.#epoch !== epoch && this.state === "Streaming") this.become("Waiting");
    this.#epoch = epoch;

    if (cutover?.superseded.includes(this.name)) return this.stop("Fenced");
    if (this.isFenced) {
      if (this.postgres?.role === "primary") this.#world.failover.switchOverToAny(this);
      return this.stop("Fenced");
    }
    if (this.volume.broken) return this.stop("Starting");
    const { restart, switchover } = orders;
    if (restart?.member === this.name && isCurrent(restart) && restart.id !== this.volume.done.restarted) {
      this.stop("Stopping");
      return this.work("Stopping", 4, () => (this.volume.done.restarted = restart.id));
    }
    if (!leads) return this.#follow(orders, record);
    if (this.postgres?.role !== "primary") return this.#lead(record);

    this.become("Serving");
    if (record.standby) this.#world.source.feed(this);
    const successor =
      isCurrent(switchover) && switchover?.id !== record.lastOrder && this.#world.agent(switchover?.member);
    if (successor && successor.isUp) this.#world.failover.switchOver(this, successor, switchover?.id);
    else if (this.#world.random.chance(0.3)) archive(this.#world, this);
  }

  #opens({ history }: Data) {
    return this.pod.spec!.containers[0]!.image!.startsWith(`postgres:${history.version}`);
  }

  #lead({ epoch, systemId }: ClusterRecord) {
    const world = this.#world;
    const { data } = this.volume;
    if (data?.history.id !== systemId) world.fail("loss", `the record names ${this.name}, which lacks that data`);
    if (!this.#opens(data)) {
      const advice = { next: "the agent retries", remedy: "read its log", patienceMs: 120_000 };
      this.#failure ??= { what: "a retry of start, which failed", since: world.time, ...advice };
      return this.become("Waiting");
    }
    this.excused = true;
    const serve = () => {
      this.start("primary");
      this.become("Serving");
    };
    this.work("Promoting", 4, serve, () => world.record?.epoch === epoch && world.record.lead.kind === "primary");
  }

  #follow({ rebuild }: AgentInput["orders"], { lead, systemId, epoch }: ClusterRecord) {
    const { volume } = this;
    const { primary } = this.#world;
    if (this.postgres?.role === "primary") this.stop("Stopping");
    if (!primary) return this.become(lead.kind === "election" ? "Electing" : "Waiting");

    const fromSamePrimary = () => this.#world.primary === primary && this.#world.record?.epoch === epoch;
    const { done } = volume;
    if (rebuild?.member === this.name && rebuild.id !== done.rebuilding) {
      this.stop("Stopping");
      done.rebuilding = rebuild.id;
      volume.data = undefined;
    }
    const fits = this.#opens(primary.volume.data!);
    if (!fits || (volume.data && volume.data.history.id !== systemId)) return this.stop("Waiting");
    if (!volume.data) {
      const cloned = () => Object.assign(volume, { data: { ...primary.volume.data }, clonedAt: this.#world.now });
      return this.work("Cloning", 40, cloned, fromSamePrimary);
    }
    if (this.state === "Streaming") return;
    this.start("standby");
    const caughtUp = () => {
      volume.data = { ...primary.volume.data! };
      done.rebuilt = done.rebuilding;
      this.postgres!.joined = true;
      this.become("Streaming");
    };
    this.work("CatchingUp", 8, caughtUp, fromSamePrimary);
  }

  report() {
    const { input, postgres, volume } = this;
    const world = this.#world;
    if (this.isSlow || world.has(`mute ${this.name}`)) return;
    const serves = postgres?.role === "primary" && this.state === "Serving";
    const end = this.excused && this.state === "Fenced" ? volume.data?.lsn : undefined;
    world.writeReport(this.name, {
      format: 1,
      podUid: this.pod.metadata.uid!,
      address: "",
      protocol: PROTOCOL,
      epoch: this.#epoch,
      state: this.state,
      waiting: this.state === "Waiting" ? this.#failure : undefined,
      postgresVersion: volume.data?.history.version,
      revision: input?.revision,
      pendingRestart: postgres && postgres.parameter !== input?.postgres.parameters[PARAMETER] ? [PARAMETER] : [],
      restarted: volume.done.restarted,
      rebuilt: volume.done.rebuilt,
      commitGuard: { loaded: true },
      primarySilent: postgres?.role === "standby" && world.failover.isPrimarySilent,
      following: serves || world.firstMember === this.name ? world.source.report(this, input?.orders) : undefined,
      ...(end !== undefined && { sealedAt: end, stoppedAt: { timeline: world.record!.timeline, lsn: end } }),
      ...(serves && {
        primary: { ...world.failover.service(), sqlRevision: input?.revision, lowersLimits: false },
        backups: backupsReport(world, this),
        errand: this.#maintenanceReport(),
      }),
    } satisfies MemberReport);
  }

  #maintenanceReport(): MemberReport["errand"] {
    const id = this.input?.errand?.id;
    if (id === undefined) return (this.#maintenance = undefined);
    if (this.#maintenance?.id !== id) this.#maintenance = { id, until: this.#world.within(2, 120) };
    return { id, phase: this.#world.now < this.#maintenance.until ? "Running" : "Done", message: "The work" };
  }
}
