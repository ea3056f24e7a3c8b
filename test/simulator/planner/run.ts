// Plays one scenario to its end: the script, then a rest, then a person's remedies, and a rest that must be Ready.
import { clusterSpec } from "../../../src/api/cluster.ts";
import { pgClusters } from "../../../src/api/kinds.ts";
import { Violation } from "../checks/violation.ts";
import { Judge } from "./checks/judge.ts";
import { isOver } from "./checks/witness.ts";
import { Course } from "./course.ts";
import { faults, type Strike } from "./faults.ts";
import { isDeleted } from "./model/api-server.ts";
import { awaitsBackup } from "./model/backups.ts";
import { componentOf } from "./model/kubernetes.ts";
import { Operator } from "./model/operator.ts";
import { CLUSTER, MINUTE, SECOND, START, World } from "./model/world.ts";
import { edit, operate, requests } from "./requests.ts";
import type { Cue, Fault, Scenario } from "./scenario.ts";

export { scenarioOf } from "./scenario.ts";

const STEP_MS = 2 * SECOND;
const CUE_PATIENCE_MS = { rest: 10 * MINUTE, other: MINUTE };
/** Longer than any wait that ends by itself, and than Kubernetes takes to evict the pods of a lost node. */
const REST_PATIENCE_MS = 45 * MINUTE;

/** Without a lost node, or with no member left that has the data, the cluster can only say what it needs. */
export type Ending = "ready" | "stalled on a lost node" | "destroyed";

export type Result = { ending: Ending; course: Course } | { ending: "violation"; property: string; message: string };

export async function run(scenario: Scenario, log?: (line: string) => void): Promise<Result> {
  const trace =
    log && ((who: string, what: string) => log(`${String((world.now - START) / SECOND).padStart(5)} ${who}: ${what}`));
  const world: World = new World(scenario.seed, trace);
  try {
    return await new Director(world).play(scenario);
  } catch (error) {
    if (error instanceof Violation) return { ending: "violation", property: error.property, message: error.message };
    return { ending: "violation", property: "rules", message: (error as Error).stack ?? String(error) };
  }
}

class Director {
  readonly #world: World;
  readonly #judge: Judge;
  readonly #operator: Operator;
  #lasting: { kind: string; until: number; end: () => void }[] = [];
  #changedAt = START;
  #course: Course;

  constructor(world: World) {
    this.#world = world;
    this.#course = new Course(world);
    this.#judge = new Judge(world);
    this.#operator = new Operator(world, this.#judge);
  }

  async play({ instances, spec, early, faults: script }: Scenario): Promise<Result> {
    const world = this.#world;
    const defaults = { instances, postgres: { version: 17 }, storage: { size: "10Gi" } };
    const metadata = { name: CLUSTER, namespace: "test" };
    world.api.of(pgClusters).create({ metadata, spec: clusterSpec.parse({ ...defaults, ...spec }) });
    world.source.writes = spec.follow !== undefined;
    if (!early && !(await this.#until(() => this.#isReady, 10 * MINUTE))) this.#fail("it is never created");
    if (!early) await this.#until(() => false, 20 * SECOND);

    this.#course = new Course(world);
    for (const fault of script) await this.#strike(fault);
    await this.#until(() => this.#lasting.length === 0, Infinity);
    world.source.writes = false;
    await this.#rest(() => this.#isReady || this.#isStalled);

    const ending = await this.#mend();
    await this.#expectSilence();
    return { ending, course: this.#course };
  }

  get #isReady() {
    return this.#judge.status.condition("Ready") !== undefined && this.#world.operations.list().every(isOver);
  }

  get #isStalled() {
    return /Remedy: \S/.test(this.#judge.status.condition("Stalled")?.message ?? "");
  }

  /** Does what the remedies ask. Only a node that is gone for good may then stand in the way. */
  async #mend(): Promise<Ending> {
    const world = this.#world;
    const patience = world.now + REST_PATIENCE_MS;
    for (;;) {
      const { version = 17 } = world.history ?? {};
      edit(world, { postgres: { version }, ...(world.record && !world.record.standby && { follow: null }) });
      this.#runWhatTheRemedyNames();
      await this.#rest(() => this.#isReady || this.#isStalled);
      if (this.#isReady) return "ready";
      if (!this.#judge.data.survives) return "destroyed";
      if (this.#needsLostNode) return "stalled on a lost node";
      if (world.now > patience) this.#fail("it stays Stalled, though nothing is wrong");
      await this.#until(() => this.#isReady, 5 * MINUTE);
    }
  }

  #runWhatTheRemedyNames() {
    const world = this.#world;
    const { reason, message = "" } = this.#judge.status.condition("Stalled") ?? {};
    const [, doubted = ""] = /if the volume is at fault, delete PVC (\S+)/.exec(message) ?? [];
    // The log tells a person what the operator cannot know: that a member which it never saw work has a bad volume.
    if (world.kubernetes.volumes.get(doubted)?.broken) faults["lose-volume"]({ world, member: doubted });
    if (reason === "DrillFailed") operate(world, { verifyBackup: {} });
    if (reason !== "SwitchoverFailed") return;
    const [, holder] = /howdah cancel ([\w-]+)/.exec(message) ?? [];
    if (holder) world.operations.patch(holder, { metadata: { generation: 2 }, spec: { cancel: true } });
    else operate(world, { switchover: {} });
  }

  /** Whether no member that could lead is left on a node that runs. */
  get #needsLostNode() {
    const { kubernetes, primary } = this.#world;
    return kubernetes.off.size > 0 && !primary;
  }

  async #rest(isThere: () => boolean) {
    const world = this.#world;
    // Ready does not wait for a new copy's first backup, which is yet to change the status.
    const rests = () => isThere() && world.now >= this.#changedAt + 20 * SECOND && !awaitsBackup(world);
    if (!(await this.#until(rests, REST_PATIENCE_MS))) this.#fail("it does not come to rest");
  }

  async #expectSilence() {
    const world = this.#world;
    if (!this.#isReady) return;
    const { lastWriteAt } = this.#operator;
    for (const ms of [10 * SECOND, MINUTE]) {
      this.#operator.nudge();
      await this.#until(() => false, ms);
    }
    if (this.#operator.lastWriteAt > lastWriteAt && world.kubernetes.off.size === 0) this.#fail("it writes at rest");
    const stray = [...world.pods.list(), ...world.claims.list()].find(
      (object) => ["job", "scratch"].includes(componentOf(object) ?? "") && !isDeleted(object),
    );
    if (stray) this.#fail(`${stray.metadata.name} is left over`);
  }

  #fail(what: string): never {
    return this.#world.fail("liveness", `${what}: ${this.#course.said.at(-1)}`);
  }

  async #strike({ kind, who, afterMs, cue, lastsMs, variant }: Fault) {
    const world = this.#world;
    if (cue === "rest") await this.#until(() => this.#isReady || this.#isStalled, CUE_PATIENCE_MS.rest);
    else if (cue) {
      const before = this.#signOf(cue);
      await this.#until(() => this.#signOf(cue) !== before, CUE_PATIENCE_MS.other);
    }
    await this.#until(() => false, cue && cue !== "rest" ? Math.min(afterMs, 2 * STEP_MS) - STEP_MS : afterMs);
    const member = this.#victim(who);
    world.log?.("FAULT", `${kind} (${member}, variant ${variant})`);
    const strike: Strike = { ...faults, ...requests }[kind];
    const end = strike({ world, operator: this.#operator, member, variant });
    if (end) this.#lasting.push({ kind, until: world.now + lastsMs, end });
    this.#changedAt = world.now;
    this.#judge.look();
  }

  /** A value that changes with the cue. */
  #signOf(cue: Exclude<Cue, "rest">): unknown {
    const { input, record, pods, claims } = this.#world;
    if (cue === "orders") return JSON.stringify([input?.orders, input?.jobs, input?.follow]);
    if (cue === "record") return JSON.stringify([record?.epoch, record?.lead]);
    const objects = cue === "pod" ? pods.list() : claims.list();
    return objects.flatMap((object) => (isDeleted(object) ? [] : object.metadata.uid)).join();
  }

  #victim(who: Fault["who"]) {
    const { record, pods, random } = this.#world;
    const { members } = this.#judge.witness;
    const lead = record?.lead;
    const primary = (lead?.kind === "election" ? lead.former : lead?.member) ?? members[0];
    const standbys = members.filter((name) => name !== primary);
    const named = (component: string) =>
      random.pick(pods.list().filter((pod) => componentOf(pod) === component))?.metadata.name;
    const found =
      typeof who === "number"
        ? standbys[who % standbys.length]
        : {
            primary: () => primary,
            newest: () => members.at(-1),
            copy: () => named("repository"),
            job: () => named("job"),
          }[who]();
    return found ?? primary ?? `${CLUSTER}-1`;
  }

  /** Lets time pass, and tells whether `condition` came true in time. */
  async #until(condition: () => boolean, patienceMs: number) {
    const world = this.#world;
    for (const end = world.now + patienceMs; !condition();) {
      if (world.now >= end) return false;
      const { version } = world.api;
      world.step(STEP_MS);
      for (const fault of this.#lasting.filter(({ until }) => until <= world.now)) {
        world.log?.("ENDS", fault.kind);
        fault.end();
        this.#changedAt = world.now;
      }
      this.#lasting = this.#lasting.filter(({ until }) => until > world.now);
      this.#judge.look();
      await this.#operator.step();
      if (world.api.version !== version) this.#changedAt = world.now;
      this.#course.look();
    }
    return true;
  }
}
