// Plays one scenario to its end.
import type { Step, Task } from "../../src/rules/ha/decision.ts";
import { lastPrimary } from "../../src/rules/ha/members.ts";
import { expectFenced, expectOrdersDone, measureCost } from "./checks/cost.ts";
import { expectHealth, expectService, isHealthy } from "./checks/liveness.ts";
import { keepsStandbysOutside, membersOutside } from "./checks/places.ts";
import { UndetectableRollback, Violation, type Property } from "./checks/violation.ts";
import { faults } from "./faults.ts";
import type { Member } from "./model/member.ts";
import { until, type Routine } from "./model/scheduler.ts";
import { World } from "./model/world.ts";
import type { Cue, Fault, Scenario } from "./scenario.ts";

export { scenarioOf } from "./scenario.ts";

const CUE_PATIENCE_MS = 5000;
/** No healthy run comes near this: it means that the rules spin. */
const MOST_EVENTS = 2_000_000;

export type Ending = "healed" | "forced" | "destroyed" | "undetectable rollback";

export type Result = { ending: Ending } | { ending: "violation"; property: Property; message: string };

export function run(scenario: Scenario, log?: (line: string) => void): Result {
  const trace =
    log && ((who: string, what: string) => log(`${(world.now / 1000).toFixed(3).padStart(8)} ${who}: ${what}`));
  const world: World = new World(scenario, trace);
  let ending: Ending | undefined;
  function* play(): Routine {
    ending = yield* new Director(world).play();
  }
  try {
    world.outside.spawn(play());
    for (let events = 0; !ending; events++) {
      if (events > MOST_EVENTS) world.fail("rules", "the rules act without end");
      world.scheduler.runNext();
    }
    return { ending };
  } catch (error) {
    if (error instanceof UndetectableRollback) return { ending: "undetectable rollback" };
    if (error instanceof Violation) return { ending: "violation", property: error.property, message: error.message };
    throw error;
  }
}

function cueOf(member: Member, action: Step | Task): Cue | string {
  if (action.kind !== "write") return action.kind;
  const { lead, timeline } = action.record;
  if (lead.kind !== "primary") return lead.kind;
  return timeline === member.stored.record?.timeline ? "amend" : "claim";
}

class Director {
  readonly #world: World;
  readonly #lasting: (() => void)[] = [];
  #unhealed = 0;
  #struck = 0;

  constructor(world: World) {
    this.#world = world;
  }

  *play(): Routine<Ending> {
    const world = this.#world;
    const { calm, early, faults } = world.scenario;
    if (!early && !(yield* until(() => isHealthy(world), 20_000))) world.fail("liveness", "the cluster does not form");
    if (!early && world.safety.elections > 0) world.fail("disruption", "an election was held without a fault");

    for (const fault of faults) {
      if (calm) {
        const ending = yield* this.#alone(fault);
        if (ending !== "healed") return ending;
      } else yield* this.#onCue(fault);
    }
    yield* until(() => this.#unhealed === 0);
    if (this.#lasting.length > 0) yield* expectService(world);
    for (const heal of this.#lasting) heal();
    yield 700;
    return yield* expectHealth(world);
  }

  *#alone(fault: Fault): Routine<Ending> {
    const world = this.#world;
    world.owesCopyOutside = true;
    yield fault.afterMs / 4;
    const [member] = this.#targets(fault);
    const checkCost = measureCost(world, fault, member!);
    world.owesCopyOutside = keepsStandbysOutside(world, fault, member!);
    this.#strike(fault);
    if ((fault.kind === "fence" || fault.kind === "hibernate") && fault.lastsMs > 4000) {
      yield fault.lastsMs - 1;
      expectFenced(world);
    }
    yield* until(() => this.#unhealed === 0);
    yield 700;
    const ending = yield* expectHealth(world);
    if (ending !== "healed") return ending;
    checkCost();
    expectOrdersDone(world);
    world.api.order({ switchover: undefined, restart: undefined, rebuild: undefined });
    yield* until(() => isHealthy(world));
    return ending;
  }

  *#onCue(fault: Fault): Routine {
    const world = this.#world;
    const { cue, afterMs } = fault;
    let actor: Member | undefined;
    if (cue) {
      yield (resume) => {
        let { skip } = cue;
        const proceed = () => {
          if (world.onAction !== listener) return;
          world.onAction = undefined;
          resume();
        };
        const listener: World["onAction"] = (member, action, ended) => {
          if (ended !== cue.ended || (cue.on !== "any" && cue.on !== cueOf(member, action)) || skip-- > 0) return;
          actor = member;
          proceed();
        };
        world.onAction = listener;
        world.outside.after(CUE_PATIENCE_MS, proceed);
      };
    }
    if (afterMs > 0) yield afterMs;
    this.#strike(fault, actor);
  }

  #targets({ who }: Fault, actor?: Member): Member[] {
    const { members, api } = this.#world;
    if (who === "all") return members;
    const primary = this.#world.find(api.latest && lastPrimary(api.latest)) ?? members[0]!;
    if (who === "place") return members.filter((member) => !membersOutside(this.#world, primary).includes(member));
    if (typeof who !== "number") return [who === "actor" && actor && !actor.deleted ? actor : primary];
    const standbys = members.filter((member) => member !== primary);
    return [standbys[who % standbys.length] ?? primary];
  }

  #strike(fault: Fault, actor?: Member) {
    const world = this.#world;
    const { kind, variant, lastsMs } = fault;
    for (const [index, member] of this.#targets(fault, actor).entries()) {
      world.trace?.("FAULT", `${kind} ${member.name}`);
      const end = faults[kind]({ world, member, variant, id: `${kind}-${++this.#struck}` });
      world.safety.disturbedAt = this.#unhealed > 0 || end ? Infinity : world.now;
      if (!end) continue;
      const heal = () => {
        world.trace?.("HEALED", `${kind} ${member.name}`);
        end();
      };
      if (lastsMs === Infinity) this.#lasting.push(heal);
      this.#unhealed++;
      // What strikes everyone does not end for everyone at once.
      world.outside.after(lastsMs === Infinity ? 0 : lastsMs * (1 + index * world.random.next()), () => {
        if (lastsMs < Infinity) heal();
        if (--this.#unhealed === 0) world.safety.disturbedAt = world.now;
      });
    }
  }
}
