// Plays one scenario to its end.
import { expectFenced, expectOrdersDone, measureCost } from "./checks/cost.ts";
import { expectHealth, expectService, isHealthy } from "./checks/liveness.ts";
import { keepsStandbysOutside } from "./checks/places.ts";
import { UndetectableRollback, Violation, type Property } from "./checks/violation.ts";
import { until, type Routine } from "./model/scheduler.ts";
import { World } from "./model/world.ts";
import type { Fault, Scenario } from "./scenario.ts";
import { awaitCue, Striker } from "./striker.ts";

export { scenarioOf } from "./scenario.ts";

/** No healthy run comes near this: it means that the rules spin. */
const MOST_EVENTS = 2_000_000;

export type Ending = "healed" | "forced" | "destroyed" | "undetectable rollback";

export type Result = { ending: Ending } | { ending: "violation"; property: Property; message: string };

export const run = (scenario: Scenario, log?: (line: string) => void): Result =>
  playOut(scenario, (world) => new Director(world).play(), log);

export function playOut(
  scenario: Scenario,
  script: (world: World) => Routine<Ending>,
  log?: (line: string) => void,
): Result {
  const trace =
    log && ((who: string, what: string) => log(`${(world.now / 1000).toFixed(3).padStart(8)} ${who}: ${what}`));
  const world: World = new World(scenario, trace);
  let ending: Ending | undefined;
  function* play(): Routine {
    ending = yield* script(world);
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

class Director {
  readonly #world: World;
  readonly #striker: Striker;

  constructor(world: World) {
    this.#world = world;
    this.#striker = new Striker(world);
  }

  *play(): Routine<Ending> {
    const world = this.#world;
    const { calm, early, faults } = world.scenario;
    if (!early && !(yield* until(() => isHealthy(world), 20_000))) world.fail("liveness", "the cluster does not form");
    if (!early && world.safety.elections.length > 0) world.fail("disruption", "an election was held without a fault");

    for (const fault of faults) {
      if (calm) {
        const ending = yield* this.#alone(fault);
        if (ending !== "healed") return ending;
      } else this.#striker.strike(fault, yield* awaitCue([world], fault));
    }
    yield* until(() => this.#striker.unhealed === 0);
    if (this.#striker.lasting.length > 0) yield* expectService(world);
    for (const heal of this.#striker.lasting) heal();
    yield 700;
    return yield* expectHealth(world);
  }

  *#alone(fault: Fault): Routine<Ending> {
    const world = this.#world;
    world.owesCopyOutside = true;
    yield fault.afterMs / 4;
    const [member] = this.#striker.targets(fault);
    const checkCost = measureCost(world, fault, member!);
    world.owesCopyOutside = keepsStandbysOutside(world, fault, member!);
    this.#striker.strike(fault);
    if ((fault.kind === "fence" || fault.kind === "hibernate") && fault.lastsMs > 4000) {
      yield fault.lastsMs - 1;
      expectFenced(world);
    }
    yield* until(() => this.#striker.unhealed === 0);
    yield 700;
    const ending = yield* expectHealth(world);
    if (ending !== "healed") return ending;
    checkCost();
    expectOrdersDone(world);
    world.api.order({ switchover: undefined, restart: undefined, rebuild: undefined });
    yield* until(() => isHealthy(world));
    return ending;
  }
}
