// Every stop of a member that the operator causes must have a reason, and must come while the others are there.
import type { ClusterSpec } from "../../../../src/api/cluster.ts";
import type { Pod } from "../../../../src/api/resources.ts";
import type { AgentInput, Orders } from "../../../../src/wire/input.ts";
import type { Agent } from "../model/agent.ts";
import { isDeleted } from "../model/api-server.ts";
import { START, type World } from "../model/world.ts";
import type { Witness } from "./witness.ts";

export class Stops {
  readonly #world: World;
  readonly #witness: Witness;
  /** The members that the operator has told to stop, until they are back. */
  readonly #stopped = new Map<string, { order?: string; wentDown: boolean }>();
  #orders?: Orders;

  constructor(world: World, witness: Witness) {
    this.#world = world;
    this.#witness = witness;
  }

  look() {
    for (const [name, stop] of this.#stopped) {
      if (!this.#witness.isUp(name)) stop.wentDown = true;
      else if (stop.wentDown) this.#stopped.delete(name);
    }
  }

  onInput({ orders }: AgentInput) {
    const before = this.#orders ?? orders;
    this.#orders = orders;
    const witness = this.#witness;
    const given = (kind: "restart" | "rebuild" | "switchover") =>
      orders[kind]?.id === before[kind]?.id ? undefined : orders[kind];
    for (const [name, { order, wentDown }] of this.#stopped) {
      if (order && !wentDown && order !== orders.restart?.id && order !== orders.rebuild?.id)
        this.#stopped.delete(name);
    }
    // A removal may be called off.
    for (const name of orders.members) if (!before.members.includes(name)) this.#stopped.delete(name);

    const [restart, rebuild] = [given("restart"), given("rebuild")];
    if (restart) this.#judge(restart.member, "restarted", (agent) => this.#lacks(agent, "parameter"), restart.id);
    if (rebuild) {
      const isAsked = () => witness.open((spec) => spec.rebuild?.member === rebuild.member).length > 0;
      this.#judge(rebuild.member, "rebuilt", isAsked, rebuild.id);
    }
    if (given("switchover")) this.#onSwitchover();
    // In a standby cluster, the removal of a member is the deletion of its pod.
    for (const name of this.#world.record ? before.members : []) {
      if (orders.members.includes(name) || this.#isOldMember(name)) continue;
      this.#judge(name, "removed", () => witness.wasAsked(({ instances }) => before.members.length > instances));
    }
    for (const name of orders.fenced ?? []) if (!before.fenced?.includes(name)) this.#onFence(name);
  }

  onPodDeleted(pod: Pod) {
    const { name } = pod.metadata;
    const witness = this.#witness;
    const { members } = witness;
    const isSurplus = !this.#world.record && witness.wasAsked(({ instances }) => members.length > instances);
    if (isDeleted(pod) || !members.includes(name) || this.#isOldMember(name) || isSurplus) return;
    if (witness.wasAsked(({ hibernate }) => hibernate)) return;
    this.#judge(name, "given a new pod", (agent) => this.#needsNewPod(agent));
  }

  #isOldMember(name: string) {
    return this.#world.record?.succession?.superseded.includes(name);
  }

  #lacks(agent: Agent, what: "parameter" | "pod" | "volume") {
    const witness = this.#witness;
    const isOrdered = witness.open(({ restart, securityUpgrade }) => restart ?? securityUpgrade).length > 0;
    return witness.wasAsked((spec) => witness.lacks(agent, spec)[what] && (isOrdered || this.#allowsUpdates(spec)));
  }

  /** The model's windows open once a day, at a minute and an hour, and no run lasts until they close. */
  #allowsUpdates({ updates: { policy, windows } }: ClusterSpec) {
    const [minute = 0, hour = 0] = windows?.[0]?.start.split(" ").map(Number) ?? [];
    const opens = new Date(START).setUTCHours(hour, minute);
    return policy === "Automatic" && (!windows || (opens >= START && this.#world.now >= opens));
  }

  #needsNewPod(agent: Agent) {
    const { metadata, spec } = agent.pod;
    const witness = this.#witness;
    const restarts = witness
      .open(({ restart }) => restart)
      .some(({ status }) => metadata.creationTimestamp! <= (status?.startTime?.replace("Z", ".999Z") ?? "never"));
    // A security upgrade that is cut short is undone.
    const hasNewest = spec!.initContainers![0]!.image === this.#world.installation.toolkitImage;
    const upgrades = witness.operations.some(
      ({ spec, status }) => spec.securityUpgrade && (!hasNewest || status?.phase !== "Complete"),
    );
    return restarts || upgrades || this.#lacks(agent, "pod");
  }

  #onSwitchover() {
    const { primary, kubernetes } = this.#world;
    const witness = this.#witness;
    if (!primary || witness.open(({ switchover }) => switchover).length > 0) return;
    // A drain does not wait for absent standbys, so neither does the switchover that goes ahead of it.
    if (kubernetes.isCordoned(primary.volume.node) || !witness.knows(`node ${primary.name}`)) return;
    const isNeeded = (agent: Agent) =>
      !witness.isIntact(agent.name) ||
      this.#needsNewPod(agent) ||
      this.#lacks(agent, "parameter") ||
      this.#lacks(agent, "volume");
    this.#judge(primary.name, "told to switch over", isNeeded);
    this.#stopped.delete(primary.name);
  }

  #onFence(name: string) {
    const witness = this.#witness;
    const halting = witness.open(
      ({ restore, majorUpgrade, rollbackUpgrade }) =>
        restore ?? rollbackUpgrade ?? (majorUpgrade && !majorUpgrade.checkOnly),
    );
    if (halting.length > 0 || witness.wasAsked(({ hibernate, fenced }) => hibernate || fenced?.includes(name))) return;
    if (witness.isUp(name)) this.#world.fail("needless", `${name} is fenced, and nobody asked for that`);
  }

  #judge(name: string, deed: string, isNeeded: (agent: Agent) => boolean, order?: string) {
    const world = this.#world;
    const witness = this.#witness;
    const agent = world.agent(name);
    // Repair waits for nothing, and a member that has only just come back may still be taken to need it.
    if (!agent || !witness.wasUp(name) || !witness.knows(`up ${name}`)) return;
    if (!isNeeded(agent)) world.fail("needless", `${name} is ${deed}, though the spec does not ask for that now`);

    const others = witness.members.filter((other) => other !== name);
    const absent = others.find(
      (other) => this.#stopped.has(other) || (!witness.isUp(other) && witness.knows(`up ${other}`)),
    );
    if (absent) world.fail("gate", `${name} is ${deed} while ${absent} is down`);

    const { sync } = world.record ?? {};
    const standbys = others.filter((other) => other !== world.primary?.name && witness.isUp(other));
    const isNamed = (other: string) => sync?.members.includes(other) || !witness.knows(`sync ${other}`);
    const isBeside = (other: string) => world.agent(other)?.volume.node === world.primary?.volume.node;
    const unnamed = standbys.find((other) => !isNamed(other) && !isBeside(other));
    const needsNone = witness.wasAsked(({ instances }) => instances === 1);
    if (sync && unnamed && !needsNone && standbys.filter(isNamed).length < sync.required)
      world.fail("gate", `${name} is ${deed} while commits need it, as ${unnamed} is not yet in the sync set`);
    this.#stopped.set(name, { order, wentDown: false });
  }
}
