import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import type { PgBackup } from "../../../api/kinds.ts";
import { plan } from "../plan.ts";
import { storesRevision } from "./repositories.ts";
import { backupStatuses } from "./requests.ts";

const DAMAGE = { backup: "F2", files: 3, named: ["table public.orders in database app"], lastClean: "F1" };

function reporting(damage?: typeof DAMAGE) {
  const world = World.ready({ backups: { repositories: [{ name: "offsite", s3: { bucket: "backups" } }] } });
  const [startedAt, stoppedAt] = [world.now, world.now];
  const taken = { label: "F2", type: "full", startedAt, stoppedAt, databaseBytes: 1, storedBytes: 1 } as const;
  const backups = [{ ...taken, request: { id: "uid", name: "nightly" }, damaged: damage !== undefined }];
  const held = { surveyed: true, behind: false, gap: false, windows: [], backups, backupCount: 1, damage };
  const revision = storesRevision(plan({ ...world }).view.repositories);
  world.report("shop-1", { backups: { revision, incarnation: "1", destinations: [{ id: "offsite", ...held }] } });
  world.pass();
  return world;
}

function requestStatus(world: World) {
  const request = { metadata: { name: "nightly", uid: "uid" }, spec: { cluster: "shop", type: "full" } } as PgBackup;
  return backupStatuses({ ...plan({ ...world }).view, backups: [request] })[0]?.[1];
}

test("corrupt pages stall the cluster, and name the relation and the last clean backup", () => {
  const world = reporting(DAMAGE);
  expect(world.condition("BackedUp")).toMatchObject({ status: "False", reason: "CorruptPages" });
  expect(world.condition("Stalled")).toMatchObject({ status: "True", reason: "CorruptPages" });
  expect(world.condition("Stalled").message).toMatch(/public\.orders in database app, 2 more files.*F1, is kept/);
  expect(requestStatus(world)).toMatchObject({
    phase: "Failed",
    label: "F2",
    message: expect.stringContaining("public.orders"),
  });
});

test("a clean backup ends that", () => {
  const world = reporting();
  expect([world.condition("BackedUp").status, world.condition("Stalled").status]).toEqual(["True", "False"]);
  expect(requestStatus(world)?.phase).toBe("Complete");
});
