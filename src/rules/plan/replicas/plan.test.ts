import { expect, test } from "vitest";
import { ReplicaWorld } from "../../../../test/planner/replicas.ts";
import { GIB } from "../../../../test/planner/world.ts";
import { serviceHostNames } from "../objects/services.ts";
import { preview } from "../preview/preview.ts";
import { named } from "../snapshot.ts";

function withReplicas(spec: object = {}, cluster?: Parameters<typeof ReplicaWorld.ready>[0]) {
  const world = ReplicaWorld.ready(cluster).replica("bi", spec);
  world.runToRest();
  return world;
}

const disk = (usedBytes: number, filling?: string) => ({
  disk: { data: { sizeBytes: 10 * GIB, usedBytes }, walBytes: 0, filling },
});

test("replicas are cloned two at a time, and are nothing to the members but WAL to keep", () => {
  const world = ReplicaWorld.ready();
  const { replicas: none, ...orders } = world.input.orders;
  world.replica("bi", { instances: 5 }).passes();
  expect(world.instances).toHaveLength(5);
  const queued = () => world.input.replicas?.bi?.queued?.map((name) => name.at(-1)).join();
  expect(queued()).toBe("3,4,5");
  expect(world.condition("Ready").status).toBe("True");

  // The pod of the second is slow to start, and the clones take longer than a replica may ail.
  const start = (n: number, state: string) => {
    const name = `bi.replica.${n}`;
    const report = { ...world.report("shop-2"), podUid: world.pod(name).metadata.uid, state, postgresVersion: null };
    world.setContainer(name, { running: {} }).report(name, report);
  };
  for (const [n, state] of Object.entries({ 1: "Cloning", 4: "Waiting", 5: "Waiting" })) start(Number(n), state);
  world.passes();
  expect(queued()).toBe("2,3,5");
  expect(world.after(200).passes().join()).not.toMatch(/replica.5/);

  world.runToRest();
  expect(world.says("bi")).toMatch(/^Ready/);
  expect(world.input.orders).toEqual({ ...orders, replicas: world.instances });
  expect(world.cluster.status).toMatchObject({ instances: 3, readyInstances: 3 });
  expect(world.replicas[0]!.status).toMatchObject({ instances: 5, readyInstances: 5 });
  expect(serviceHostNames(world)).toContain("bi.test.svc");
  const leadsTo = (service: string) => {
    const selector = Object.entries(named(world.objects.services, service)!.spec!.selector!);
    return world.members.filter((name) =>
      selector.every(([key, value]) => world.pod(name).metadata.labels![key] === value),
    );
  };
  expect([leadsTo("bi"), leadsTo("shop-ro")]).toEqual([world.instances, ["shop-2", "shop-3"]]);
});

test("scaling down takes the one that does not serve, and deleting the PgReplica takes all", () => {
  const world = withReplicas({ instances: 3, storage: { wal: { size: "1Gi" } } });
  world.setContainer("bi.replica.1", { running: {} }).replica("bi", { instances: 2 }).passes();
  expect(world.instances).toEqual(["bi.replica.2", "bi.replica.3"]);
  world.replicas = [];
  world.passes();
  expect(world.objects.claims.map(({ metadata }) => metadata.name).sort()).toEqual(["shop-1", "shop-2", "shop-3"]);
  expect([world.instances, world.input.replicas, world.input.orders.replicas]).toEqual([[], undefined, undefined]);
});

test("its own size, placement and parameters go over the cluster's, but for the limits that replay needs", () => {
  const parameters = { shared_buffers: "8GB", max_connections: 300, work_mem: "4MB" };
  const world = withReplicas(
    {
      parameters: { Work_Mem: "64MB", max_connections: 50 },
      resources: { requests: { memory: "1Gi" } },
      storage: { size: "20Gi" },
      placement: { antiAffinity: "Required" },
      podTemplate: { spec: { priorityClassName: "low" } },
    },
    { postgres: { version: 17, parameters }, podTemplate: { spec: { nodeSelector: { pool: "db" } } } },
  );
  const own = { ...world.input.postgres.parameters, ...world.input.replicas!.bi!.parameters };
  expect(own).toMatchObject({ work_mem: "64MB", shared_buffers: "256MB", max_connections: "300" });
  expect(named(world.objects.claims, "bi.replica.1")!.spec!.resources!.requests).toEqual({ storage: "20Gi" });
  const { priorityClassName, nodeSelector, affinity } = world.pod("bi.replica.1").spec!;
  expect([priorityClassName, nodeSelector?.pool]).toEqual(["low", undefined]);
  expect(affinity!.podAntiAffinity!.requiredDuringSchedulingIgnoredDuringExecution).toMatchObject([
    { labelSelector: { matchLabels: { "howdah.dev/replica": "bi" } } },
  ]);
});

test.each([
  [{ parameters: { recovery_min_apply_delay: "1h" } }, /^InvalidParameter: .*recovery_min_apply_delay/],
  [{ parameters: { search_path: "x".repeat(5000) } }, /^InvalidParameter: parameters has more than 4 KiB/],
  [{ podTemplate: { metadata: { labels: { "a b": "c" } } } }, /^InvalidMetadata/],
  [{ storage: { size: "1Gi" } }, /^VolumeTooSmall: .*set storage.size to at least 6Gi/],
  [{ instances: 20 }, /^TooManyReplicas: cluster shop has room for 16/],
])("%j is refused, and holds up neither the cluster nor another PgReplica", (spec, said) => {
  const world = ReplicaWorld.ready();
  world.report("shop-1", disk(4 * GIB));
  world.replica("good").after(1).replica("bad", spec).runToRest();
  expect(world.says("bad")).toMatch(said);
  expect([world.says("good"), world.condition("Ready").status]).toEqual([expect.stringMatching(/^Ready/), "True"]);
  expect(world.instances.length).toBeLessThanOrEqual(16);
});

test("a Service of the cluster's is not taken over", () => {
  const world = withReplicas({}, { services: { additional: [{ name: "bi", target: "ro" }] } });
  expect(world.says("bi")).toMatch(/^NameClash/);
  expect(named(world.objects.services, "bi")!.spec!.type).toBe("ExternalName");
});

test("agents that would keep no WAL for a replica are updated first", () => {
  const world = ReplicaWorld.ready();
  world.report("shop-2", { protocol: 2 });
  expect(world.replica("bi").passes()).toEqual([]);
  expect(world.says("bi")).toMatch(/^ToolkitTooOld: .*shop-2.*--security/);
});

test("no replica holds back the vacuum of a primary whose volume is filling, and a delayed one never does", () => {
  const world = withReplicas({ parameters: { hot_standby_feedback: true } });
  const feedback = (name: string) => world.input.replicas![name]!.parameters.hot_standby_feedback;
  world.replica("late", { delay: "1h" }).runToRest();
  expect([feedback("bi"), feedback("late")]).toEqual(["on", "off"]);
  world.report("shop-1", disk(8.5 * GIB, "tables"));
  world.pass();
  expect(feedback("bi")).toBe("off");
});

test("a new image reaches the replicas one at a time, once the primary runs it, as the plan says", () => {
  const world = withReplicas({ instances: 2 });
  const present = world.cluster;
  world.change({ postgres: { image: "postgres:17.9" } });
  expect(preview(world, present).replicas[0]!.members.map(({ effect }) => effect)).toEqual(["newPod", "newPod"]);
  const steps = world
    .runToRest()
    .flatMap((message) => /^(Replacing|Creating) pod bi[^,]+|switches over/.exec(message)?.[0] ?? []);
  const each = [1, 2].flatMap((n) => [`Replacing pod bi.replica.${n}`, `Creating pod bi.replica.${n}`]);
  expect(steps).toEqual(["switches over", ...each]);
});

test("a limit that stays pending after its restart causes no second", () => {
  const world = withReplicas();
  world.replica("bi", { parameters: { max_connections: 200 } }).pass();
  world.obey().report("bi.replica.1", { pendingRestart: ["max_connections"] });
  expect(world.runToRest()).toContainEqual(expect.stringMatching(/^Replacing pod bi.replica.1/));
  world.report("bi.replica.1", { pendingRestart: ["max_connections"] });
  expect(world.passes()).toEqual([]);
});

test("a replica on a lost node is replaced, and one that hangs gets a new pod", () => {
  const world = withReplicas({ instances: 2 });
  world.setNode("shop-1", {}).setNode("bi.replica.1", { ready: false }).setContainer("bi.replica.2", { running: {} });
  expect(world.passes()).toEqual([]);
  expect(world.after(160).pass()).toEqual(["Replacing pod bi.replica.2, which has not come back by itself"]);
  world.runToRest();
  expect(world.after(160).runToRest()).toContain("Adding replica bi.replica.3 because bi.replica.1 is lost");
  expect(world.instances).toEqual(["bi.replica.2", "bi.replica.3"]);
});

test("a delayed replica moves to another volume only once its successor has the whole delay", () => {
  const world = withReplicas({ delay: "1h" });
  world.replica("bi", { storage: { className: "slow" } }).runToRest();
  expect(world.instances).toEqual(["bi.replica.1", "bi.replica.2"]);
  world.after(3600).runToRest();
  expect(world.instances).toEqual(["bi.replica.2"]);
});

test("replicas of data that was replaced are built anew, but for one that a person has stopped", () => {
  const world = withReplicas().replica("late", { delay: "1h" });
  world.runToRest();
  const uids = () => world.instances.map((name) => world.pod(name).metadata.uid);
  const [bi, late] = uids();
  world.replica("late", { stopBefore: "2026-01-05T11:00:00Z" });
  world.setRecord({ succession: { id: "restore", at: 0, heirs: [], superseded: [], keeps: false } }).runToRest();
  expect(uids()).toEqual([expect.not.stringMatching(`^${bi}$`), late]);
  const volume = () => named(world.objects.claims, "late.replica.1")?.metadata.uid;
  const stopped = volume();
  world.remove("pods", "late.replica.1");
  world.passes();
  expect([volume(), typeof stopped]).toEqual([stopped, "string"]);
  expect(world.replica("late", { stopBefore: null }).pass()).toContainEqual(expect.stringMatching(/^Removing late/));
});

test("a delayed replica that is being replaced stays while it is stopped", () => {
  const world = withReplicas({ delay: "1h" });
  world.replica("bi", { storage: { size: "10Gi", className: "other" } });
  for (let pass = 0; pass < 8; pass++) world.obey().pass();
  expect(world.instances).toEqual(["bi.replica.1", "bi.replica.2"]);
  world.replica("bi", { stopBefore: "2026-01-05T11:00:00Z" }).after(7200).obey().passes();
  expect(world.instances).toContain("bi.replica.1");
  world.replica("bi", { stopBefore: null }).runToRest();
  expect(world.instances).toEqual(["bi.replica.2"]);
});

test.each([
  [{ phase: "aimed", stands: false }, /^Stopping: Waiting for bi.replica.1 to replay/],
  [{ phase: "aimed", stands: true }, /^Stopped/],
  [{ phase: "missed", stands: false }, /^TooLate: .*howdah restore shop/],
  [{ phase: "cut", stands: true, before: "2026-01-05T10:00:00Z" }, /^CannotMoveOn/],
  [{ phase: "aimed", stands: true, before: "2026-01-05T10:00:00Z" }, /^Stopping/],
])("a stop of which the agent says %j", (stop, said) => {
  const [world, before] = [withReplicas({ delay: "1h" }), "2026-01-05T11:00:00Z"];
  world.replica("bi", { stopBefore: before }).report("bi.replica.1", { stop: { before, ...stop } });
  world.pass();
  expect(world.says("bi")).toMatch(said);
});

test("replicas hibernate with their cluster, and are left alone while it is paused", () => {
  const world = withReplicas();
  expect(world.change({ paused: true }).replica("bi", { instances: 2 }).passes()).toEqual([]);
  expect(world.says("bi")).toMatch(/^Paused/);
  world.change({ paused: false, hibernate: true }).runToRest();
  expect([world.instances, world.says("bi")]).toEqual([[], expect.stringMatching(/^Hibernated/)]);
  expect(named(world.objects.claims, "bi.replica.1")).toBeDefined();
});

test("a bad label in the cluster's spec stalls the cluster, and none of its PgReplicas", () => {
  const world = withReplicas().change({ serviceAccount: { annotations: { "a b": "c" } } });
  world.passes();
  expect(world.condition("Stalled").reason).toBe("InvalidMetadata");
  expect(world.says("bi")).toMatch(/^Ready/);
});
