import { describe, expect, test } from "vitest";
import { GIB, World } from "../../../../test/planner/world.ts";

const claims = (world: World) =>
  world.objects.claims.map(({ metadata, spec }) => `${metadata.name} ${spec?.resources?.requests?.storage}`);

describe("scaling down", () => {
  test("spares the primary, and no name is used again", () => {
    const world = World.ready().setRecord({ lead: { kind: "primary", member: "shop-3" } });
    world.obey().change({ instances: 1 }).runToRest();
    expect(world.members).toEqual(["shop-3"]);
    world.change({ instances: 2 }).runToRest();
    expect(world.members).toEqual(["shop-3", "shop-4"]);
  });

  test("deletes nothing while the sync set names the member", () => {
    const world = World.ready().change({ instances: 2 });
    expect(world.passes()).toEqual(["Removing shop-3 because the spec asks for only 2"]);
    expect(world.input.orders.members).toEqual(["shop-1", "shop-2"]);
    expect(claims(world)).toHaveLength(3);
    world.obey().passes();
    expect(claims(world)).toHaveLength(2);
  });

  test("finishes before a rollout stops another member", () => {
    const world = World.ready().change({ instances: 2, postgres: { image: "newer" } });
    expect(world.passes()).toEqual(["Removing shop-3 because the spec asks for only 2"]);
  });

  test("is called off for the only standby when the primary's PVC is deleted", () => {
    const world = World.ready({ instances: 2 }).change({ instances: 1 });
    world.passes();
    world.objects.claims[0]!.metadata.deletionTimestamp = world.time;
    world.runToRest();
    expect(world.members).toEqual(["shop-2"]);
  });

  test("takes a broken member before a sound one", () => {
    expect(World.ready().stopStreaming("shop-2").change({ instances: 2 }).pass()[0]).toMatch(/^Removing shop-2/);
  });
});

describe("repair", () => {
  test("replaces a pod whose container stays ended", () => {
    const world = World.ready();
    world.setContainer("shop-2", { terminated: { exitCode: 0, finishedAt: world.time } });
    expect(world.passes()).toEqual([]);
    expect(world.after(15).pass()).toEqual(["The postgres container of shop-2 has ended and was not restarted"]);
  });

  test("builds a member elsewhere after replaceAfter, and only then gives up the lost one", () => {
    const world = World.ready().stopStreaming("shop-2").setNode("shop-2", { ready: false });
    expect(world.passes()).toEqual([]);
    expect(world.cluster.status?.waitingFor?.next).toBe("a new member is built in its place");
    expect(world.after(300).passes()[0]).toBe("Adding member shop-4 because shop-2 is lost");
    expect(world.input.orders.members).toContain("shop-2");
    world.runToRest();
    expect(world.members).toEqual(["shop-1", "shop-3", "shop-4"]);
  });

  test("keeps a member whose node returns before its replacement is there", () => {
    const world = World.ready().stopStreaming("shop-2").setNode("shop-2", { ready: false });
    world.passes();
    world.after(300).passes();
    world.setNode("shop-2", {}).report("shop-1", { primary: { streaming: ["shop-2", "shop-3"] } });
    expect(world.pass()).toEqual(["Removing shop-4 because the spec asks for only 3"]);
  });

  test("climbs from the pod to the member", () => {
    const world = World.ready().stopStreaming("shop-2");
    world.passes();
    expect(world.after(150).passes()[0]).toMatch(/^shop-2 has not come back/);
    expect(world.after(150).pass()).toEqual(["Adding member shop-4 because shop-2 is lost"]);
  });

  /** shop-2 gets a pod with a new image, in which it does not come to stream. */
  function failsOnNewImage(world: World) {
    world.change({ postgres: { image: "newer" } }).passes();
    world.obey().stopStreaming("shop-2").passes();
    return [150, 150, 600].flatMap((seconds) => world.after(seconds).passes());
  }

  test("replaces a member that was failing before it got a new spec", () => {
    expect(failsOnNewImage(World.ready().stopStreaming("shop-2"))).toContain(
      "Adding member shop-4 because shop-2 is lost",
    );
  });

  test("asks a person about a member that has failed only with a new spec", () => {
    const world = World.ready();
    expect(failsOnNewImage(world)).toEqual([]);
    expect(world.condition("Stalled").message).toContain(
      "revert the spec, or if the volume is at fault, delete PVC shop-2",
    );
  });

  test("gives a pod its time on a node that has just come back", () => {
    const world = World.ready().stopStreaming("shop-2").setNode("shop-2", { ready: false });
    world.passes();
    expect(world.after(200).setNode("shop-2", {}).after(100).passes()).toEqual([]);
  });

  test("keeps a replacement through an election", () => {
    const world = World.ready().stopStreaming("shop-2").setNode("shop-2", { ready: false });
    world.passes();
    world.after(300).passes();
    const { lead } = world.record!;
    world.setRecord({ lead: { kind: "election", former: "shop-1", round: "r", rebuild: false } }).passes();
    expect(world.setRecord({ lead }).passes()).toEqual([]);
  });

  test("makes room for a replacement that fits nowhere else", () => {
    const world = World.ready().stopStreaming("shop-2");
    for (const seconds of [0, 150, 150]) world.after(seconds).passes();
    world.pod("shop-4").status = { conditions: [{ type: "PodScheduled", status: "False" }] };
    expect(world.pass()).toEqual(["Removing shop-2 because it is lost, and its replacement needs its node"]);
  });

  test("says so when one pod after another ends", () => {
    const world = World.ready({ instances: 1 });
    for (let pods = 0; pods < 3; pods++)
      world
        .setContainer("shop-1", { terminated: { exitCode: 1 } })
        .after(15)
        .passes();
    expect(world.condition("Stalled").reason).toBe("KeepsEnding");
  });

  test("rescues the data of a deleted PVC, whatever the policy", () => {
    const world = World.ready({ instances: 1, updates: { policy: "Manual" } });
    world.objects.claims[0]!.metadata.deletionTimestamp = world.time;
    expect(world.passes()[0]).toMatch(/^Adding member shop-2/);
    expect(world.objects.budgets[0]?.spec?.minAvailable).toBe(1);
    world.runToRest();
    expect(world.members).toEqual(["shop-2"]);
  });

  test("discards nothing while there is no primary", () => {
    const world = World.ready().setNode("shop-1", { ready: false }).setNode("shop-2", { ready: false });
    world.report("shop-3", { primarySilent: true });
    world.passes();
    expect(world.after(86_400).passes()).toEqual([]);
    expect(world.condition("Stalled").message).toMatch(/bring node node-of-shop-1 back/);
  });

  test("leaves a member alone whose agent asks for a person", () => {
    const world = World.ready().stopStreaming("shop-2");
    const waiting = {
      what: "a person",
      since: world.time,
      next: "nothing",
      patienceMs: 0,
      remedy: "look at the volume",
    };
    world.report("shop-2", { state: "Waiting", waiting });
    world.passes();
    expect(world.after(86_400).passes()).toEqual([]);
    expect(world.condition("Stalled").message).toMatch(/look at the volume/);
  });
});

describe("a primary's report", () => {
  test("is not believed when a standby that it lists cannot hear it", () => {
    const world = World.ready();
    world.report("shop-2", { primarySilent: true });
    world.pass();
    expect([world.condition("Available").status, world.condition("Protected").status]).toEqual(["False", "False"]);
  });

  test("is believed on a node without a kubelet, which the primary then leaves", () => {
    const world = World.ready().setNode("shop-1", { ready: false });
    expect(world.passes()).toEqual([]);
    expect(world.condition("Available").status).toBe("True");
    expect(world.after(179).passes()).toEqual([]);
    expect(world.after(1).pass()).toEqual([
      "shop-1 switches over to shop-2 because node node-of-shop-1 has stopped reporting",
    ]);
  });

  test.each([0, 3600])("is believed while nodes report back one by one, after %i s of silence from all", (seconds) => {
    const world = World.ready();
    for (const member of world.members) world.setNode(member, { ready: false });
    expect(world.after(seconds).passes()).toEqual([]);

    for (const member of ["shop-3", "shop-2", "shop-1"]) {
      expect(world.setNode(member, { ready: true }).passes()).toEqual([]);
      expect(world.after(65).passes()).toEqual([]);
    }
    expect(world.condition("Ready").status).toBe("True");
  });

  test("is believed when it has dropped that standby", () => {
    const world = World.ready().stopStreaming("shop-2");
    world.report("shop-2", { primarySilent: true });
    world.pass();
    expect(world.condition("Available").status).toBe("True");
  });
});

describe("a drain", () => {
  const allowed = (world: World) => world.objects.budgets[0]?.spec?.minAvailable;

  test("moves the primary to a node that is not cordoned", () => {
    const world = World.ready().setNode("shop-1", { cordoned: true }).setNode("shop-2", { cordoned: true });
    expect(world.runToRest()).toEqual(["shop-1 switches over to shop-3 because node node-of-shop-1 is being drained"]);
  });

  test.each([1, 2, 3])("may evict one of %i", (instances) => {
    expect(allowed(World.ready({ instances }))).toBe(instances - 1);
  });

  test("does not wait for ever for a standby that needs a person", () => {
    const world = World.ready({ instances: 2 }).stopStreaming("shop-2");
    world.report("shop-2", { problem: { cause: "a cause", remedy: "a remedy" } });
    world.passes();
    world.after(300).passes();
    expect(allowed(world)).toBe(0);
  });

  test("of a single instance waits for its spare under Surge, but not for ever", () => {
    const world = World.ready({ instances: 1, updates: { method: "Surge" } }).setNode("shop-1", { cordoned: true });
    expect(world.passes()[0]).toMatch(/^Adding member shop-2/);
    expect(allowed(world)).toBe(1);
    world.after(300).passes();
    expect(allowed(world)).toBe(0);
  });
});

describe("volumes", () => {
  const using = (usedGib: number, sizeGib = 10) => ({
    disk: { data: { sizeBytes: sizeGib * GIB, usedBytes: usedGib * GIB }, walBytes: 0 },
  });

  test("grow even while the cluster hibernates", () => {
    const world = World.ready({ instances: 1 }).change({ hibernate: true });
    world.runToRest();
    world.change({ storage: { size: "20Gi" } }).passes();
    expect(claims(world)).toEqual(["shop-1 20Gi"]);
  });

  test("grow by themselves, once for each report, up to growTo", () => {
    const world = World.ready({ instances: 2, storage: { size: "10Gi", growTo: "20Gi" } });
    world.report("shop-1", using(9));
    world.runToRest();
    expect(claims(world)).toEqual(["shop-1 15Gi", "shop-2 15Gi"]);
    world.report("shop-1", using(14, 15));
    world.change({ instances: 3 }).runToRest();
    expect(claims(world)).toEqual(["shop-1 20Gi", "shop-2 20Gi", "shop-3 20Gi"]);
  });

  test("for WAL go when a person deletes their data PVC, but are never initialised beside", () => {
    const world = World.ready({ instances: 2, storage: { size: "10Gi", wal: { size: "1Gi" } } });
    world.remove("pods", "shop-2").remove("claims", "shop-2").runToRest();
    expect(claims(world)).toEqual(["shop-1-wal 1Gi", "shop-1 10Gi", "shop-3-wal 1Gi", "shop-3 10Gi"]);

    world.remove("pods", "shop-1", "shop-3").remove("claims", "shop-1", "shop-3");
    world.cluster.metadata.uid = "cluster-2";
    expect(world.passes()).toEqual([]);
    expect(world.condition("Stalled").reason).toBe("StrayClaim");
  });

  test("stay when a growth that never happened is taken back", () => {
    const world = World.ready({ instances: 1 });
    world.change({ storage: { size: "100Ti" } }).passes();
    world.change({ storage: { size: "20Gi" } }).passes();
    expect(claims(world)).toEqual(["shop-1 20Gi"]);
  });

  test("that are nearly full say what fills them", () => {
    const world = World.ready();
    world.report("shop-1", { disk: { ...using(9.5).disk, filling: "WAL kept for shop-2" } });
    world.pass();
    expect(world.condition("Stalled").message).toMatch(/95% full: WAL kept for shop-2.*raise storage.size/);
  });

  test("are swapped for smaller ones only if the data fits", () => {
    const world = World.ready({ instances: 2 });
    world.report("shop-1", using(4));
    expect(world.change({ storage: { size: "4Gi" } }).runToRest()).toEqual([]);
    expect(world.condition("Stalled").message).toMatch(/at least 5Gi/);
    const done = world.change({ storage: { size: "5Gi" } }).runToRest();
    expect(claims(world)).toEqual(["shop-3 5Gi", "shop-4 5Gi"]);
    expect(done.filter((message) => message.includes("switches over"))).toHaveLength(1);
  });
});
