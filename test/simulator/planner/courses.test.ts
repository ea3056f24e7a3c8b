// What each change costs, whatever the timing, and also when the operator dies after each of its writes.
import { expect, test } from "vitest";
import { loadPlanner } from "../load.ts";
import type { Course } from "./course.ts";
import type { Plot } from "./scenario.ts";

const { run, scenarioOf } = await loadPlanner();

const SURGE = { updates: { method: "Surge" } } as const;
const RESOURCES = { kind: "resources" } as const;
const ONE_BY_ONE = { ended: ["shop-2", "shop-3", "shop-1"], promotions: 1, fewestUp: 2 };
const DYING = { kind: "operator-crashes", lastsMs: 400_000 } as const;

const saying = (text: RegExp) => expect.arrayContaining([expect.stringMatching(text)]) as string[];
const drain = (who: "primary" | 0) => [{ kind: "drain", who, lastsMs: 60_000 } as const];

const courses: Record<string, Plot & Partial<Course>> = {
  "new pods go to the standbys first": { faults: [RESOURCES], ...ONE_BY_ONE },
  "a parameter keeps the pods": { faults: [{ kind: "parameter" }], ended: [], promotions: 1, fewestUp: 2 },
  "Surge never has fewer members up than asked for": {
    spec: SURGE,
    faults: [RESOURCES],
    ...{ ended: [...ONE_BY_ONE.ended, "shop-4"], promotions: 1, fewestUp: 3 },
  },
  "an operation may surge": {
    instances: 2,
    faults: [{ kind: "restart", variant: 1 }],
    ...{ ended: ["shop-2", "shop-1", "shop-3"], promotions: 1, fewestUp: 2 },
  },
  "under Manual a change waits, and a pod that is recreated anyway is not restarted again": {
    instances: 2,
    faults: [{ kind: "manual", lastsMs: 120_000 }, RESOURCES, { kind: "delete-pod", who: 0, afterMs: 30_000 }],
    ...{ ended: ["shop-2", "shop-1"], promotions: 1, said: saying(/^RestartNeeded/) },
  },
  "a change waits for its window, and begins when that opens": {
    instances: 2,
    spec: { updates: { windows: [{ start: "5 12 * * *", duration: "1h", timeZone: "UTC" }] } },
    faults: [RESOURCES],
    ...{ ended: ["shop-2", "shop-1"], promotions: 1, said: saying(/^AwaitingWindow/) },
  },
  "a single instance gets out of a wedged rollout": {
    instances: 1,
    faults: [{ kind: "missing-image", lastsMs: 60_000 }],
    ...{ ended: ["shop-1", "shop-1"], said: saying(/cannot be pulled/) },
  },
  "members move to another class and a smaller size, with one switchover": {
    instances: 2,
    faults: [
      { kind: "class", variant: 0 },
      { kind: "size", variant: 0 },
    ],
    ...{ ended: ["shop-2", "shop-1"], promotions: 1, fewestUp: 2, pvcs: ["shop-3 class-0 5Gi", "shop-4 class-0 5Gi"] },
  },
  "a class that is misspelt from the start can be corrected": {
    instances: 2,
    early: true,
    faults: [{ kind: "misspelt-class", lastsMs: 40_000 }],
    said: saying(/cannot be scheduled/),
  },
  "a standby that does not start gets a new pod, and is then replaced": {
    faults: [{ kind: "break-volume", who: 0 }],
    ...{ ended: ["shop-2", "shop-2"], promotions: 0, fewestUp: 2 },
  },
  "a drain evicts a single instance": { instances: 1, faults: drain("primary"), ended: ["shop-1"] },
  "a drain switches over one of two": { instances: 2, faults: drain("primary"), ended: ["shop-1"], promotions: 1 },
  "a drain of the only standby leaves the primary": {
    instances: 2,
    faults: drain(0),
    ended: ["shop-2"],
    promotions: 0,
  },
};

test.each(Object.entries(courses))("%s", async (_, { instances, spec, early, faults, ...expected }) => {
  for (const [seed, script] of [faults, [DYING, ...faults]].entries()) {
    const result = await run(scenarioOf(seed, { instances, spec, early, faults: script }));
    expect(result).toMatchObject({ ending: "ready", course: { elections: 0, ...expected } });
  }
});
