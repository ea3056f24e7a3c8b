import { describe, expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { copyCredentialsName } from "../../../api/names.ts";
import { secretData } from "../../../api/secret-data.ts";
import { named } from "../snapshot.ts";

const COPIES = ["shop.local-1", "shop.local-2"];
const REPLACE = "Adding copy shop.local-3 because shop.local-2 is lost";

function withCopies() {
  const world = World.ready().change({ backups: { repositories: [{ name: "local", volume: { size: "1Gi" } }] } });
  world.objects.secrets.push({ metadata: { name: copyCredentialsName("shop") }, data: secretData({ token: "t" }) });
  world.passes();
  for (const copy of COPIES) world.setNode(copy, {}).pod(copy).spec!.nodeName = `node-of-${copy}`;
  return world;
}

test("a copy whose node alone is silent is replaced after replaceAfter", () => {
  const world = withCopies().setNode("shop.local-2", { ready: false });
  expect(world.after(299).passes()).toEqual([]);
  expect(world.after(1).pass()).toEqual([REPLACE]);
});

test("a copy whose node was deleted before it got its volume is replaced", () => {
  const world = withCopies();
  const [claim, pod] = [world.objects.claims.at(-1)!, world.pod("shop.local-2")];
  claim.metadata.annotations = { ...claim.metadata.annotations, "volume.kubernetes.io/selected-node": "deleted" };
  delete pod.spec!.nodeName;
  pod.status = { conditions: [{ type: "PodScheduled", status: "False", lastTransitionTime: world.time }] };
  expect(world.after(300).pass()).toEqual([REPLACE]);
});

test("the time in which every node was silent does not count against a copy", () => {
  const world = withCopies();
  for (const copy of COPIES) world.setNode(copy, { ready: false });
  expect(world.after(3600).passes()).toEqual([]);
  expect(world.condition("Stalled").message).toContain("whose volume cannot be reached");

  expect(world.setNode("shop.local-1", {}).after(299).passes()).toEqual([]);
  expect(world.after(1).pass()).toEqual([REPLACE]);
});

describe("a lost copy", () => {
  const DROP = "Deleting PersistentVolumeClaim shop.local-2: it is lost, and has been replaced";

  /** These copies serve, and can restore from so many seconds ago. */
  function serve(world: World, ages: Record<number, number>) {
    const destinations = Object.entries(ages).map(([ordinal, age]) => {
      const name = `shop.local-${ordinal}`;
      world.setContainer(name, { running: {} }, true).pod(name).spec!.nodeName = `node-of-${name}`;
      Object.assign(named(world.objects.claims, name)!, { status: { phase: "Bound" } }).spec!.volumeName = name;
      const held = { surveyed: true, behind: false, gap: false, backups: [], backupCount: 1 };
      return { id: `local.${ordinal}`, ...held, windows: [{ from: world.now - age * 1000, to: world.now }] };
    });
    world.report("shop-1", { backups: { revision: "", incarnation: "1", destinations } });
    return world.passes();
  }

  function replaced() {
    const world = withCopies();
    serve(world, { 1: 9000, 2: 12_000 });
    world.setNode("shop.local-2", { ready: false }).passes();
    expect(world.after(300).passes()[0]).toBe(REPLACE);
    return world.after(100).setNode("shop.local-3", {});
  }

  test("is deleted beside copies with backups from before the loss", () => {
    expect(serve(replaced(), { 1: 9400, 3: 9400 })).toContain(DROP);
  });

  test("is kept beside newer backups, also once its node's state has a later date", () => {
    const world = replaced();
    expect(serve(world, { 1: 50, 3: 50 })).toEqual([]);
    world.setNode("shop.local-2", { ready: false }).passes();
    expect(world.after(300).passes()).toEqual([]);
  });
});
