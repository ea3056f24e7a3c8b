import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";

test.each([
  [{ loaded: false, obstacle: "ABI mismatch" }, "The guard does not load: ABI mismatch."],
  [null, "howdah upgrade shop --security"],
])("a primary without the commit guard serves, and is not Protected", (commitGuard, advice) => {
  const world = World.ready();
  expect(world.condition("Protected").status).toBe("True");
  world.report("shop-1", { commitGuard });
  world.passes();
  expect(world.condition("Ready").status).toBe("True");
  expect(world.condition("Protected")).toMatchObject({
    status: "False",
    reason: "NoCommitGuard",
    message: expect.stringContaining(advice),
  });
});
