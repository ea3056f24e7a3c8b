import { expect, test } from "vitest";
import { upgrading } from "../../../test/planner/operations.ts";
import { World } from "../../../test/planner/world.ts";
import { named } from "./snapshot.ts";

const END = { timeline: 1, lsn: 4096 };
const DATA = { systemId: "2", position: END, version: 18 };
const claims = (world: World) => world.objects.claims.map(({ metadata }) => metadata.name).sort();

function jobSays(world: World, report: object) {
  const { id, pod } = world.input.jobs![0]!;
  world.report(pod, { format: 1, id, phase: "Running", step: "", message: "", seconds: {}, ...report });
  return world.passes();
}

function membersStop(world: World, report: object) {
  for (const member of world.input.orders.fenced!) world.report(member, { state: "Fenced", primary: null, ...report });
  return world.passes();
}

/** The record names shop-3, whose pod has not started. */
function upgraded() {
  const world = upgrading();
  const upgrade = world.operations[0]!;
  jobSays(world, { step: "follow" });
  membersStop(world, { stoppedAt: END });
  jobSays(world, { phase: "Done", data: DATA });
  expect(world.record).toMatchObject({ lead: { member: "shop-3" }, succession: { heirs: ["shop-3"] } });
  return { world, upgrade };
}

function restoring() {
  const repository = { name: "offsite", s3: { bucket: "b", endpoint: "http://s3", region: "r" } };
  const world = World.ready({ instances: 2, backups: { repositories: [repository] } });
  const restore = world.operate({ restore: { repository: "offsite" } });
  world.passes();
  return { world, restore };
}

test("an outage is put down to an upgrade only once that has stopped the members", () => {
  const world = upgrading();
  const sound = world.report("shop-1");
  expect(world.condition("Reconciling").reason).toBe("Upgrading");
  world.report("shop-1", { state: "Down", primary: null });
  world.passes();
  expect(world.condition("Reconciling").reason).toBe("AwaitingPrimary");

  world.report("shop-1", sound);
  jobSays(world, { step: "follow" });
  membersStop(world, { stoppedAt: END });
  expect([world.condition("Available").status, world.condition("Reconciling").reason]).toEqual(["False", "Upgrading"]);
});

test("a rollback goes ahead of an upgrade whose primary never starts", () => {
  const { world, upgrade } = upgraded();
  world.operate({ vacuum: {} });
  world.operate({ rollbackUpgrade: {} });
  world.passes();
  world.passes();
  expect(upgrade.status?.phase).toBe("Complete");
  expect(world.record).toMatchObject({ lead: { member: "shop-1" }, systemId: "1" });
});

test("a rollback works when every new volume is lost", () => {
  const { world } = upgraded();
  world.remove("pods", ...world.members).remove("claims", "shop-3", "shop-4");
  world.passes();
  expect(world.condition("Stalled").message).toContain("go back with rollbackUpgrade");
  world.operate({ rollbackUpgrade: {} });
  world.passes();
  world.passes();
  expect(world.members).toEqual(["shop-1", "shop-2"]);
});

test("a standby that a rollback brings back, and that does not stream, is repaired", () => {
  const { world } = upgraded();
  world.operate({ rollbackUpgrade: {} });
  world.passes();
  world.passes();
  world.obey().stopStreaming("shop-2").passes();
  expect(world.after(150).passes()[0]).toMatch(/^shop-2 has not come back/);
});

/** The old members serve again, with agents that report `agent`. */
function rolledBack(agent: object = {}) {
  const world = World.ready({ instances: 1 }).change({ postgres: { version: 18 } });
  world.operate({ majorUpgrade: {} });
  world.passes();
  jobSays(world, { step: "follow" });
  membersStop(world, { stoppedAt: END });
  jobSays(world, { phase: "Done", data: DATA });
  const rollback = world.operate({ rollbackUpgrade: {} });
  world.passes();
  world.passes();
  expect([world.record?.lead, world.input.errand]).toEqual([{ kind: "primary", member: "shop-1" }, undefined]);
  world.obey().report("shop-1", agent);
  world.passes();
  return { world, rollback };
}

test("a rollback is complete only once the subscriptions are disabled, and names them", () => {
  const { world, rollback } = rolledBack();
  const id = rollback.metadata.uid;
  expect([rollback.status?.phase, world.input.errand]).toEqual(["Running", { kind: "afterRollback", id }]);
  world.report("shop-1", { errand: { id, phase: "Done", message: "", findings: ["orders is disabled"] } });
  world.passes();
  expect(rollback.status).toMatchObject({ phase: "Complete", findings: ["orders is disabled"] });
  expect(world.input.errand).toBeUndefined();
});

test("a rollback to agents that cannot disable subscriptions asks nothing of them, and says so", () => {
  const { world, rollback } = rolledBack({ protocol: null });
  expect(world.input.errand).toBeUndefined();
  expect(rollback.status).toMatchObject({ phase: "Complete", findings: [expect.stringContaining("still enabled")] });
});

test("a rollback stops nothing for a primary that could not start", () => {
  const { world } = upgraded();
  named(world.objects.claims, "shop-1")!.metadata.annotations = {
    "volume.kubernetes.io/selected-node": "node-of-shop-1",
  };
  const rollback = world.setNode("shop-1", { ready: false }).operate({ rollbackUpgrade: {} });
  world.passes();
  expect(rollback.status).toMatchObject({ phase: "Failed", message: expect.stringContaining("does not report") });
  expect(world.input.orders.fenced).toBeUndefined();
});

test("a record that is lost before the new member has read it is written again, and the upgrade does not begin anew", () => {
  const { world, upgrade } = upgraded();
  const { home, ...before } = world.record!;
  world.remove("configMaps", "shop.record").passes();
  expect(world.record).toMatchObject(before);
  expect(world.record?.home).not.toBe(home);
  expect([upgrade.status?.phase, world.input.jobs]).toEqual(["Running", undefined]);
});

test("a restore that has taken over does not run again when the record is lost", () => {
  const { world } = restoring();
  membersStop(world, { sealedAt: 100 });
  jobSays(world, { phase: "Done", data: DATA, reach: 100 });
  const { epoch } = world.record!;
  world.report("shop-3", { ...world.report("shop-1"), epoch });
  world.passes();
  const done = world.remove("configMaps", "shop.record").passes();
  expect([world.record, world.input.jobs]).toEqual([undefined, undefined]);
  expect(done.join()).not.toContain("Restoring");
});

test.each([
  [100, false],
  [undefined, true],
])("after a restore that made sure of commits up to %s, the old volumes are kept: %s", (reach, keeps) => {
  const { world } = restoring();
  membersStop(world, { sealedAt: 100 });
  jobSays(world, { phase: "Done", data: DATA, reach });
  expect(world.record?.succession?.keeps).toBe(keeps);
});

test("finishUpgrade leaves the volumes that a restore has kept", () => {
  const { world, restore } = restoring();
  membersStop(world, {});
  jobSays(world, { phase: "Done", data: DATA });
  restore.spec.cancel = true;
  const finish = world.operate({ finishUpgrade: {} });
  world.passes();
  expect(finish.status).toMatchObject({ phase: "Complete", message: expect.stringContaining("shop-1, shop-2") });
  expect(claims(world)).toEqual(expect.arrayContaining(["shop-1", "shop-2"]));
});

test("finishUpgrade does not ask a person to delete the volumes that a rollback is about to", () => {
  const { world } = upgraded();
  const rollback = world.operate({ rollbackUpgrade: {} });
  world.passes();
  world.passes();
  rollback.spec.cancel = true;
  const finish = world.operate({ finishUpgrade: {} });
  world.passes();
  expect([claims(world).includes("shop-3"), finish.status?.message]).toEqual([
    true,
    "No major upgrade is left to finish.",
  ]);
});

test("members that were never told to stop are not taken to have had their time", () => {
  const { world } = restoring();
  world.remove("secrets", "shop.input").after(120).passes();
  expect([world.input.orders.fenced, world.input.jobs]).toEqual([["shop-1", "shop-2"], undefined]);
});

test("with the operator's state and the pods lost, the data's version is still the one that runs", () => {
  const world = World.ready({ instances: 1 }).change({ postgres: { version: 18, image: "mine:18" } });
  world.remove("configMaps", "shop.memo").remove("pods", "shop-1").passes();
  expect(world.pod("shop-1").spec?.containers[0]?.image).toBe("postgres:17");
});
