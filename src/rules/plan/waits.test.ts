import { expect, test } from "vitest";
import { World } from "../../../test/planner/world.ts";
import { annotations } from "../../api/names.ts";

function annotated(text: string) {
  const world = World.ready();
  world.cluster.metadata.annotations = { [annotations.waits]: text };
  return world;
}

test("agents are told of waits only while some are shortened, and nothing restarts for that", () => {
  expect(World.ready().input.orders).not.toHaveProperty("waits");
  const world = annotated("absentStandby=4s, silentNode = 1m30s");
  expect(world.runToRest()).toEqual([]);
  expect(world.input.orders.waits).toEqual({ absentStandby: 4000, silentNode: 90_000 });
  expect(world.input.revision).toBe(World.ready().input.revision);

  world.cluster.metadata.annotations = {};
  expect(world.runToRest()).toEqual([]);
  expect(world.input.orders).not.toHaveProperty("waits");
});

test("a shortened wait ends at its time", () => {
  const world = annotated("silentNode=10s").setNode("shop-1", { ready: false });
  expect(world.passes()).toEqual([]);
  expect(world.after(9).passes()).toEqual([]);
  expect(world.after(1).pass()).toEqual([expect.stringContaining("has stopped reporting")]);
});

test.each([
  ["fence=1s", '"fence" is none of podTrouble, '],
  ["constructor=1s", '"constructor" is none of'],
  ["podTrouble", 'podTrouble must be a duration from 1s to 30s, not ""'],
  ["podTrouble=5", 'not "5"'],
  ["podTrouble=5s=6s", 'not "5s=6s"'],
  ["podTrouble=999ms", 'not "999ms"'],
  ["podTrouble=31s", 'not "31s"'],
])("%s is refused, and leaves every wait as it is", (entry, cause) => {
  const world = annotated(`absentStandby=4s,${entry}`);
  expect(world.runToRest()).toEqual([]);
  expect(world.condition("Stalled")).toMatchObject({ reason: "InvalidWaits", message: expect.stringContaining(cause) });
  expect(world.input.orders).not.toHaveProperty("waits");
});
