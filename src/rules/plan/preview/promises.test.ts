// Holds what a preview promises against what the planner then does.
import fc from "fast-check";
import { expect, test } from "vitest";
import { PostgresWorld, TYPO } from "../../../../test/planner/postgres.ts";
import { seeded } from "../../../../test/properties.ts";
import { readOperatorState } from "../operator-state.ts";
import { viewOf } from "../view.ts";
import { preview, type Preview } from "./preview.ts";

const orUnset = <T>(...values: T[]) => fc.constantFrom<T | null>(null, ...values);
const parameter = (name: string, ...values: (string | number)[]) =>
  orUnset(...values).map((value) => ({ postgres: { parameters: { [name]: value } } }));

const instances = fc.integer({ min: 1, max: 4 }).map((count) => ({ instances: count }));
const method = fc.constantFrom("InPlace", "Surge").map((method) => ({ updates: { method } }));
const durability = orUnset("Required", "Preferred").map((durability) => ({ durability }));
const edit = fc.oneof(
  instances,
  method,
  durability,
  fc.constantFrom("Automatic", "Manual").map((policy) => ({ updates: { policy } })),
  orUnset({ limits: { cpu: 1 } }, { limits: { cpu: 2 } }).map((resources) => ({ resources })),
  fc.constantFrom("fast", "slow").map((className) => ({ storage: { className } })),
  parameter("work_mem", "8MB"),
  parameter("shared_buffers", "128MB", "1024MB", "1GB"),
  parameter("max_connections", 50, 100, 200),
  parameter("max_wal_senders", 16, 64),
  parameter("timescaledb.max_background_workers", 4),
);
/** Edits that are applied together. */
const change = fc.array(edit, { minLength: 2, maxLength: 6 });

const typo = (value: string | null) => ({ postgres: { parameters: { [TYPO]: value } } });

/** A cluster, changes that it has been through or has refused, and the change to plan. */
interface Story {
  start: object[];
  earlier: { change: object[]; refused: boolean }[];
  /** A rollout that has had only so many rounds. */
  underWay?: { change: object[]; rounds: number };
  planned: object[];
}

const story: fc.Arbitrary<Story> = fc.record({
  start: fc.tuple(instances, method, durability),
  earlier: fc.array(fc.record({ change, refused: fc.boolean() }), { maxLength: 2 }),
  underWay: fc.option(fc.record({ change, rounds: fc.integer({ min: 1, max: 12 }) }), { nil: undefined, freq: 2 }),
  planned: change,
});

function apply(world: PostgresWorld, edits: object[]) {
  for (const each of edits) world.change(each);
  return world;
}

function planned({ start, earlier, underWay, planned }: Story, oldAgents = false) {
  const world = Object.assign(new PostgresWorld(), { oldAgents });
  apply(world, start).runToRest();
  for (const { change, refused } of earlier) apply(world, [...change, typo(refused ? "8MB" : null)]).runToRest();
  if (underWay) apply(world, [...underWay.change, typo(null)]);
  // Which member is scaled away depends on whether a new pod is up by then, and nobody can know that.
  const lacksPod = () => world.objects.claims.some(({ metadata }) => !world.pod(metadata.name));
  for (let round = 0; round < (underWay?.rounds ?? 0) || lacksPod(); round++) {
    world.pass();
    world.obey().after(4);
  }
  world.stops = [];
  const present = world.cluster;
  return { world, promise: preview(apply(world, [...planned, typo(null)]), present) };
}

/** What happens once the change is applied, and then allowed if it is held back. */
function outcome(world: PostgresWorld) {
  const before = viewOf(world, readOperatorState(world)).members.map(({ name }) => name);
  const stopsOf = (name: string) => world.stops.filter(({ member }) => member === name).map(({ how }) => how);
  const steps = world.runToRest();
  const early = world.stops.filter(({ member }) => world.members.includes(member));
  const later = world.change({ updates: { policy: "Automatic" } }).runToRest();
  const fateOf = (name: string) => {
    if (!world.members.includes(name)) return "gone";
    return stopsOf(name).includes("newPod") ? "newPod" : stopsOf(name).length > 0 ? "restart" : "runs";
  };
  expect(world.condition("Ready").status).toBe("True");
  return {
    steps: [...steps, ...later],
    early,
    deeds: {
      members: Object.fromEntries(before.map((name) => [name, fateOf(name)])),
      writeStops: world.stops.flatMap(({ primary, how }) => (primary ? [how] : [])).sort(),
      commitsWait: world.stops.some(({ commitsWait }) => commitsWait),
      held: later.length > 0,
    },
  };
}

function promised({ members, writeStops, commitsWait, held }: Preview) {
  const fates: Record<string, string> = { remove: "gone", newVolume: "gone", newPod: "newPod", restart: "restart" };
  return {
    members: Object.fromEntries(members.map(({ name, effect }) => [name, fates[effect] ?? "runs"])),
    writeStops: writeStops.toSorted(),
    commitsWait,
    held: held !== undefined,
  };
}

const parameters = (values: object) => ({ postgres: { parameters: values } });
const MORE_CPU = { resources: { limits: { cpu: 2 } } };
const FEWER_CONNECTIONS = parameters({ max_connections: 50 });
const MORE_BUFFERS = parameters({ shared_buffers: "1GB" });
const NEW_VOLUMES = { storage: { className: "fast" } };

/** Each of these once broke a promise. */
const FOUND: Story[] = [
  { start: [], earlier: [{ change: [MORE_BUFFERS], refused: true }], planned: [] },
  {
    start: [{ durability: "Required" }],
    earlier: [{ change: [MORE_BUFFERS], refused: true }],
    planned: [{ instances: 2 }],
  },
  { start: [], earlier: [], planned: [FEWER_CONNECTIONS, MORE_CPU] },
  { start: [{ instances: 1 }], earlier: [], planned: [FEWER_CONNECTIONS, MORE_CPU] },
  { start: [{ instances: 1, updates: { method: "Surge" } }], earlier: [], planned: [FEWER_CONNECTIONS] },
  { start: [], earlier: [], planned: [FEWER_CONNECTIONS, parameters({ max_wal_senders: 64 })] },
  { start: [], earlier: [], planned: [parameters({ max_wal_senders: 16 })] },
  { start: [], earlier: [], planned: [parameters({ "timescaledb.max_background_workers": 4 })] },
  { start: [{ durability: "Required" }], earlier: [], planned: [{ instances: 2 }, MORE_BUFFERS] },
  { start: [{ instances: 2, durability: "Required" }], earlier: [], planned: [NEW_VOLUMES, FEWER_CONNECTIONS] },
  {
    start: [{ instances: 1, updates: { policy: "Manual" } }],
    earlier: [{ change: [NEW_VOLUMES, { instances: 3 }], refused: false }],
    planned: [MORE_BUFFERS, { updates: { policy: "Automatic" } }],
  },
];

const PATIENCE_MS = 600_000;

test(
  "the planner does what a preview promises, and stops writes twice only for lower limits",
  () => {
    const property = fc.property(story, (told) => {
      const { world, promise } = planned(told);
      const { steps, early, deeds } = outcome(world);
      expect(promised(promise), steps.join("\n")).toEqual(deeds);
      if (promise.held) expect(early).toEqual([]);
      if (deeds.writeStops.length > 1) expect(deeds.writeStops).toEqual(["restart", "switchover"]);
      expect(world.stops.filter(({ how }) => how === "outgrown")).toEqual([]);
    });
    fc.assert(property, { ...seeded(40), examples: FOUND.map((each) => [each]) });
  },
  PATIENCE_MS,
);

test(
  "with agents that say less, a preview never promises calm in vain",
  () => {
    const property = fc.property(story, (told) => {
      const { world, promise } = planned(told, true);
      const { steps, deeds } = outcome(world);
      if (promise.doubts.length > 0) return;
      expect(promise.writeStops.length, steps.join("\n")).toBeGreaterThanOrEqual(deeds.writeStops.length);
    });
    fc.assert(property, seeded(15));
  },
  PATIENCE_MS,
);
