// The server that a standby cluster follows, and a member's part until the promotion has made a record.
import type { FollowInput, FollowReport } from "../../../../src/wire/follow.ts";
import type { Agent } from "./agent.ts";
import type { History } from "./data.ts";
import type { World } from "./world.ts";

const COMMIT_EVERY_MS = 10_000;

export class Source {
  answers = true;
  writes = false;
  lsn = 0;
  readonly #world: World;
  #history?: History;
  #committedAt = 0;

  constructor(world: World) {
    this.#world = world;
  }

  get history() {
    return (this.#history ??= this.#world.newHistory(17));
  }

  step() {
    const { now } = this.#world;
    if (!this.writes || !this.answers || now < this.#committedAt + COMMIT_EVERY_MS) return;
    this.#committedAt = now;
    this.lsn++;
  }
}

export class SourceStandby {
  report?: FollowReport;
  readonly #world: World;
  readonly #agent: Agent;

  constructor(world: World, agent: Agent) {
    this.#world = world;
    this.#agent = agent;
  }

  step({ promoting, winner }: FollowInput) {
    const agent = this.#agent;
    if (promoting && !agent.isFenced) return this.#takePart(winner === agent.name);
    this.report = { streaming: false, complete: false, outrun: false };
    if (agent.isFenced) agent.stop("Fenced");
    else this.#stream();
  }

  get #position() {
    const { data } = this.#agent.volume;
    return data && { timeline: 1, lsn: data.lsn };
  }

  get #hasAll() {
    const { answers, writes, lsn } = this.#world.source;
    return this.#agent.ready && answers && !writes && this.#agent.volume.data?.lsn === lsn;
  }

  #stream() {
    const agent = this.#agent;
    const { source } = this.#world;
    const { volume } = agent;
    const copy = () => (volume.data = { history: source.history, lsn: source.lsn });
    const silence = source.answers ? undefined : "no answer";
    this.report = { ...this.report!, silence };
    if (!volume.data) return silence ? agent.become("Waiting") : agent.work("Cloning", 40, copy, () => source.answers);
    if (!agent.postgres) {
      agent.start("standby");
      return agent.work("CatchingUp", 8, () => (agent.postgres!.joined = true));
    }
    agent.postgres.joined = true;
    if (!silence && !this.#world.has(`lagging ${agent.name}`)) copy();
    agent.become(silence ? "Waiting" : "Streaming");
    const lag = silence ? {} : { lagBytes: source.lsn - volume.data.lsn, lagSeconds: 0 };
    this.report = { ...this.report, ...lag, streaming: !silence, position: this.#position, complete: this.#hasAll };
  }

  #takePart(wins: boolean) {
    const agent = this.#agent;
    const position = this.#position;
    const stopped = this.report?.stopped ?? { position, complete: this.#hasAll };
    this.report = { streaming: false, complete: false, outrun: false, stopped, promoted: this.report?.promoted };
    agent.stop(wins ? "Promoting" : "Electing");
    if (!wins || !position || this.report.promoted) return;
    const { id: systemId, version } = this.#world.source.history;
    const data = { systemId, version, position: { ...position, timeline: 2 } };
    const promoted = { data, lineage: [{ timeline: 2, from: position }], keptPasswords: [] };
    agent.work("Promoting", 20, () => (this.report = { ...this.report!, promoted }));
  }
}
