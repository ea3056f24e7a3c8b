import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { plan } from "../plan.ts";

test("hibernation deletes no pod while its agent is still stopping Postgres", () => {
  const world = World.ready({ instances: 1 }).change({ hibernate: true });
  world.passes();
  world.report("shop-1", { state: "Stopping", stopping: true });
  expect(world.after(3600).passes()).toEqual([]);
  expect(world.condition("Stalled").status).toBe("False");
  world.report("shop-1", { state: "Fenced", stopping: null });
  expect(world.pass()).toEqual(["Deleting pod shop-1; its volume is kept"]);
});

test.each([
  ["alone", [], 6 * 3600],
  ["beside a sidecar, which may ignore its signal", [{ name: "exporter", image: "e" }], undefined],
])("the pod of a single instance is given time to stop: %s", (_, containers, graceSeconds) => {
  const world = World.ready({ instances: 1, podTemplate: { spec: { containers } } });
  const { acts } = plan(world.change({ resources: { requests: { cpu: 1 } } }));
  const deletions = acts.flatMap(({ writes }) => writes).filter((write) => write.verb === "delete");
  expect(deletions.map((write) => write.graceSeconds)).toEqual([graceSeconds]);
});
