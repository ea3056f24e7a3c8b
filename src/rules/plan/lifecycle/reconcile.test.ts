import { describe, expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { SELECTED_NODE } from "../pod-state.ts";
import { named } from "../snapshot.ts";

const claim = (world: World, name: string) => named(world.objects.claims, name);
const mounted = (world: World, pod: string) =>
  world.pod(pod).spec!.volumes!.flatMap(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName ?? []);

describe("a job", () => {
  function upgrading() {
    const world = World.ready({ instances: 1, storage: { size: "10Gi", wal: { size: "1Gi" } } });
    world.change({ postgres: { version: 18 } }).operate({ majorUpgrade: {} });
    world.passes();
    return world;
  }

  test("keeps the volumes that it began with, whatever the spec says by now", () => {
    const world = upgrading().change({ storage: { wal: null } });
    world.remove("pods", "shop-2.job").passes();
    expect(mounted(world, "shop-2.job")).toEqual(["shop-2", "shop-2-wal"]);
  });

  test("keeps its WAL volume if the operator ended before it made the data PVC", () => {
    const world = upgrading();
    const wal = claim(world, "shop-2-wal")!.metadata.uid;
    world.remove("pods", "shop-2.job").remove("claims", "shop-2").passes();
    expect(claim(world, "shop-2-wal")?.metadata).toMatchObject({ uid: wal });
  });

  test("gets no empty volume in the place of one that its pod has worked on", () => {
    const world = upgrading();
    world.remove("claims", "shop-2").passes();
    expect(claim(world, "shop-2")).toBeUndefined();
  });
});

describe("a copy", () => {
  const volume = (className: string) => ({
    backups: { repositories: [{ name: "local", volume: { size: "1Gi", className } }] },
  });

  function withCopy() {
    const world = World.ready({ instances: 1 }).change(volume("typo"));
    world.passes();
    return world;
  }

  test("that never got a volume is made again in the right class", () => {
    const world = withCopy().change(volume("slow"));
    world.passes();
    expect(claim(world, "shop.local-1")?.spec?.storageClassName).toBe("slow");
  });

  test("that has a volume stays in its class", () => {
    const world = withCopy().change(volume("slow"));
    claim(world, "shop.local-1")!.spec!.volumeName = "volume";
    expect(world.passes()).toEqual([]);
  });

  test("whose volume was to be made on a silent node is waited for", () => {
    const world = withCopy().setNode("shop.local-1", { ready: false });
    claim(world, "shop.local-1")!.metadata.annotations![SELECTED_NODE] = "node-of-shop.local-1";
    expect(world.passes()).toEqual([]);
  });

  test("of a hibernating cluster stops after the members, and keeps its PVC", () => {
    const world = withCopy().change({ hibernate: true });
    world.passes();
    expect(world.members).toEqual(["shop-1", "shop.local-1"]);
    world.report("shop-1", { state: "Fenced" });
    world.passes();
    expect(world.members).toEqual([]);
    expect(claim(world, "shop.local-1")).toBeDefined();
  });
});
