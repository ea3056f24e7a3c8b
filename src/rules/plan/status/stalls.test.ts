import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { statusAfterFault } from "./status.ts";

test("the status lists each stall for as long as it lasts, in the words of the condition", () => {
  const world = World.ready({ updates: { policy: "Manual" } }).change({ postgres: { version: 16 } });
  world.report("shop-2", { pendingRestart: ["shared_buffers"] });
  world.passes();
  const stalls = world.cluster.status!.stalls!;
  expect(stalls.map(({ reason }) => reason)).toEqual(["VersionMismatch", "RestartNeeded"]);
  expect(world.condition("Stalled").message).toBe(
    stalls.map((each) => `${each.cause} Remedy: ${each.remedy}`).join(" "),
  );

  world.change({ postgres: { version: 17 }, updates: null }).runToRest();
  expect(world.cluster.status?.stalls).toBeUndefined();
});

test("a fault of the operator takes the place of the stalls that it can no longer judge", () => {
  const world = World.ready().change({ postgres: { version: 16 } });
  world.passes();
  const { stalls } = statusAfterFault(world.cluster, new Error("no such thing"), world.now);
  expect(stalls).toMatchObject([{ reason: "OperatorFault", cause: expect.stringContaining("no such thing") }]);
});
