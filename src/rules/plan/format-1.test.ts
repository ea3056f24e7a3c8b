import { expect, test } from "vitest";
import { readOperatorState } from "./operator-state.ts";
import STATES from "../../../test/planner/format-1/states.json" with { type: "json" };
import { STORIES } from "../../../test/planner/format-1/stories.ts";

/** The story's world, as the operator that wrote format 1 would have left it. */
function inherited(title: keyof typeof STATES) {
  const { now, pods, state, status } = STATES[title];
  const world = STORIES[title]!.begin();
  const names: Partial<Record<string, string>> = pods;
  // That planner may have made the pods in another order.
  const text = state.replace(/uid-\d+/g, (uid) => world.pod(names[uid] ?? "")?.metadata.uid ?? `former-${uid}`);
  const operation = Object.assign(world.operations.at(-1)!, { status: structuredClone(status) });
  world.configMap("memo").data = { memo: text };
  world.now = now;
  return { world, operation, stored: JSON.parse(text) };
}

function finish(title: string, world = STORIES[title]!.begin()) {
  const done = world.passes();
  STORIES[title]!.end?.(world);
  done.push(...world.passes(), ...world.runToRest());
  return { stops: done.filter((message) => /^(Replacing|Stopping)| over to /.test(message)), members: world.members };
}

const titles = Object.keys(STORIES) as (keyof typeof STATES)[];

test.each(titles)("format 1 is read whole in the middle of %s", (title) => {
  const { world, operation, stored } = inherited(title);
  const { format, operation: run, ...rest } = stored;
  expect(format).toBe(1);
  expect(readOperatorState(world)).toMatchObject({ ...rest, format: 2 });
  expect(readOperatorState(world).operations[0]).toMatchObject({ ...run, uid: operation.metadata.uid });
});

test.each(titles)("%s goes on from format 1 as if this operator had begun it", (title) => {
  const { world, operation } = inherited(title);
  const { startTime, steps = [] } = operation.status!;
  expect(finish(title, world)).toEqual(finish(title));
  expect(operation.status).toMatchObject({ phase: "Complete", startTime });
  for (const step of steps.filter(({ state }) => state === "Done"))
    expect(operation.status?.steps).toContainEqual(step);
  expect(JSON.parse(world.configMap("memo").data!.memo!)).toMatchObject({ format: 2, operations: [] });
  expect(readOperatorState(world)).not.toHaveProperty("operation");
});

test("a restart of format 1 still waits for no rollout slot, and a security upgrade still does", () => {
  const urgency = (title: keyof typeof STATES) =>
    readOperatorState(inherited(title).world).operations[0]?.rollout?.urgent;
  expect([urgency("restart"), urgency("securityUpgrade")]).toEqual([true, false]);
});
