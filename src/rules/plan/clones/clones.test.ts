import { expect, test } from "vitest";
import { BACKUPS } from "../../../../test/planner/operations.ts";
import { World } from "../../../../test/planner/world.ts";
import type { PgCluster } from "../../../api/kinds.ts";
import { admittedClones, cloneObjection, cloneReaderOf } from "./access.ts";
import { expire, reprieve } from "./expiry.ts";

const BORN = "2026-01-05T00:00:00Z";
const HOUR = 3_600_000;
const cloneOf = (more: object = {}) => ({ bootstrap: { clone: { cluster: "prod", namespace: "db", ...more } } });

function clusterAt(namespace: string, name: string, spec: object = {}): PgCluster {
  const { cluster } = new World(spec);
  return { ...cluster, metadata: { ...cluster.metadata, namespace, name } };
}

test("a namespace that is not listed is refused alike whether or not the source exists", () => {
  const clone = clusterAt("previews", "copy", cloneOf());
  const source = clusterAt("db", "prod", { clones: { namespaces: ["previews-2"] } });
  expect(cloneObjection(clone, source)?.cause).toContain("clones.namespaces");
  expect(cloneObjection(clone, source)).toEqual(cloneObjection(clone, undefined));
  expect(admittedClones({ cluster: source, clones: [cloneReaderOf(clone)!] })).toEqual([]);
});

test("a listed namespace gets the stream while it copies, and a moment if there is a repository", () => {
  const source = clusterAt("db", "prod", { clones: { namespaces: ["previews"] } });
  const clone = clusterAt("previews", "copy", cloneOf());
  expect(cloneObjection(clone, source)).toBeUndefined();
  expect(admittedClones({ cluster: source, clones: [cloneReaderOf(clone)!] })).toHaveLength(1);
  const status = { observedGeneration: 1, clone: { source: "db/prod", phase: "Preparing" } } as const;
  expect(cloneReaderOf({ ...clone, status })).toBeUndefined();
  const past = clusterAt("previews", "copy", cloneOf({ time: BORN }));
  expect(cloneObjection(past, source)?.cause).toContain("no repository");
  expect(cloneObjection(past, clusterAt("db", "prod", { ...source.spec, backups: BACKUPS }))).toBeUndefined();
});

function expiring() {
  const { cluster, objects } = World.ready({ instances: 1, ...cloneOf(), expireAfter: "1h" });
  for (const { metadata } of [cluster, ...Object.values(objects).flat()]) metadata.creationTimestamp = BORN;
  return { cluster, objects, now: Date.parse(BORN) + HOUR };
}

const taken = (seen: Parameters<typeof expire>[0]) =>
  expire(seen)?.writes.map((write) => write.verb === "patch" && write.target.name);

test("a clone expires on time with its volumes, unless it is paused or being cloned", () => {
  const seen = expiring();
  expect(taken({ ...seen, now: seen.now - 1 })).toBeUndefined();
  expect(taken(seen)).toEqual(expect.arrayContaining(["shop-1", "shop.record"]));
  const reader = { namespace: "test", name: "next", source: { namespace: "test", name: "shop" } };
  expect(taken({ ...seen, clones: [reader] })).toBeUndefined();
  seen.cluster.spec.paused = true;
  expect(taken(seen)).toBeUndefined();
});

test("a clone that is kept after half an expiry gives up just what that took", () => {
  const seen = expiring();
  expect(reprieve(seen)).toBeUndefined();
  const patches = expire(seen)!.writes.filter((write) => write.verb === "patch");
  for (const { target, patch } of patches) Object.assign(target, (patch as { metadata: object }).metadata);
  const patch = { metadata: { ownerReferences: null } };
  expect(reprieve(seen)?.writes).toEqual(patches.map((write) => ({ ...write, patch })));
});

test("expiry takes nothing that an earlier cluster of the name has left", () => {
  const seen = expiring();
  for (const { metadata } of seen.objects.configMaps) metadata.creationTimestamp = "2026-01-01T00:00:00Z";
  expect(taken(seen)).not.toContain("shop.record");
  seen.cluster.metadata.uid = "a-later-one";
  expect(taken(seen)).toEqual([]);
});
