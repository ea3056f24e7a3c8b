import { expect, test } from "vitest";
import { standbyCluster, stream } from "../../../../test/planner/standby-cluster.ts";
import type { World } from "../../../../test/planner/world.ts";
import { plan } from "../plan.ts";

const NEW_IMAGE = { postgres: { image: "postgres:17.10" } };

test("a cluster that follows is Ready, and says that it takes only reads", () => {
  const world = standbyCluster();
  expect(world.condition("Ready").status).toBe("True");
  expect(world.condition("Available")).toMatchObject({ status: "False", reason: "Following" });
  expect(world.cluster.status?.following).toMatchObject({ source: "old-rw:5432", lagBytes: 0 });
});

test("its backups are said to wait for the promotion", () => {
  const world = standbyCluster().change({ backups: { repositories: [{ name: "local", volume: { size: "1Gi" } }] } });
  world.passes();
  expect(world.condition("BackedUp")).toMatchObject({ status: "False", reason: "Following" });
});

test("a member that refuses its image is not fenced, or a promotion would wait for its position for ever", () => {
  const world = standbyCluster();
  world.report("shop-2", { state: "Waiting", collationMismatch: "another order", following: { streaming: false } });
  world.passes();
  expect(world.condition("Stalled").reason).toBe("CollationMismatch");
  world.report("shop-1", { following: { complete: true } });
  world.change({ follow: null }).passes();
  expect(world.input.follow?.promoting).toBe(true);
  expect(world.input.orders.fenced).toBeUndefined();
});

test("a pod is replaced only if its successor would be accepted", () => {
  const writes = plan(standbyCluster().change(NEW_IMAGE)).acts.flatMap((act) => act.writes);
  expect(writes.filter(({ verb }) => verb === "delete")).toMatchObject([
    { target: { name: "shop-1" }, successor: { spec: { containers: [{ image: "postgres:17.10" }] } } },
  ]);
});

test("the next pod waits until the last one answers", () => {
  const world = standbyCluster().change(NEW_IMAGE);
  const replaced = () => world.passes().filter((message) => message.startsWith("Replacing"));
  expect(replaced()).toEqual(["Replacing pod shop-1, which needs image postgres:17.10"]);
  expect(replaced()).toEqual([]);
  stream(world);
  expect(replaced()).toEqual(["Replacing pod shop-2, which needs image postgres:17.10"]);
});

function silence(world: World, ...members: string[]) {
  for (const member of world.members) world.setNode(member, {});
  for (const member of members) world.setNode(member, { ready: false });
  return world;
}

const DROP = "Deleting the pod and the volume of shop-2, which is lost";

test("a member whose node alone is silent is given up after replaceAfter", () => {
  const world = silence(standbyCluster(), "shop-2");
  expect(world.after(299).passes()).toEqual([]);
  expect(world.after(1).pass()).toEqual([DROP]);
});

test("the time in which every node was silent does not count against a member", () => {
  const world = silence(standbyCluster(), "shop-1", "shop-2", "shop-3");
  expect(world.after(3600).passes()).toEqual([]);
  expect(world.condition("Stalled").status).toBe("True");

  expect(world.setNode("shop-1", {}).passes()).toEqual([]);
  expect(world.after(120).setNode("shop-3", {}).after(179).passes()).toEqual([]);
  expect(world.after(1).pass()).toEqual([DROP]);
});
