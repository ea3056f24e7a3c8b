// Builds snapshots for the planner's unit tests: objects in memory, to which a plan's writes are applied.
import { clusterSpec, type ClusterSpecInput } from "../../src/api/cluster.ts";
import type { PgCluster, PgOperation, PgReplica } from "../../src/api/kinds.ts";
import type { OperationSpec } from "../../src/api/operation.ts";
import { FAILURE_DOMAINS, isOutside } from "../../src/rules/ha/places.ts";
import { syncSet } from "../../src/rules/ha/sync-set.ts";
import type { EndpointSlice, KubeObject, Node } from "../../src/api/resources.ts";
import { trimPod } from "../../src/operator/trim.ts";
import { presentInput } from "../../src/rules/plan/configuration.ts";
import type { Write } from "../../src/rules/plan/finding.ts";
import { operationStatuses } from "../../src/rules/plan/operations/outcome.ts";
import { plan } from "../../src/rules/plan/plan.ts";
import { replicaStatusOf } from "../../src/rules/plan/replicas/status.ts";
import type { Referenced } from "../../src/rules/plan/snapshot.ts";
import { named, ownedKinds, type OwnedObjects, type Snapshot } from "../../src/rules/plan/snapshot.ts";
import { statusOf } from "../../src/rules/plan/status/status.ts";
import { PROTOCOL } from "../../src/wire/protocol.ts";
import type { ClusterRecord } from "../../src/wire/record.ts";
import type { MemberReport } from "../../src/wire/report.ts";
import { mergePatch } from "./merge-patch.ts";

export const GIB = 2 ** 30;

const FOLLOWING = { streaming: true, position: { timeline: 1, lsn: 100 }, lagBytes: 0, lagSeconds: 0, complete: false };

export class World implements Snapshot {
  now = Date.parse("2026-01-05T12:00:00Z");
  cluster: PgCluster;
  objects = Object.fromEntries(Object.keys(ownedKinds).map((kind) => [kind, []])) as unknown as OwnedObjects;
  /** Without them, every route is taken to follow. */
  slices?: EndpointSlice[];
  nodes: Node[] = [];
  operations: PgOperation[] = [];
  replicas?: PgReplica[];
  volumeSnapshots?: Snapshot["volumeSnapshots"];
  clones?: Snapshot["clones"];
  cloneAccess?: Snapshot["cloneAccess"];
  referenced: Referenced = { secrets: [], configMaps: [] };
  installation = { toolkitImage: "howdah:1", postgresImage: "postgres:{major}", clusterDomain: "cluster.local" };
  slotIsFree?: boolean;
  #uids = 0;

  constructor(spec: Partial<ClusterSpecInput> = {}) {
    this.cluster = {
      metadata: { name: "shop", namespace: "test", uid: "cluster-1", generation: 1 },
      spec: clusterSpec.parse({ instances: 3, postgres: { version: 17 }, storage: { size: "10Gi" }, ...spec }),
    };
  }

  /** A cluster that has been Ready for a minute, with shop-1 as its primary. */
  static ready(spec?: Partial<ClusterSpecInput>) {
    const world = new World(spec);
    world.runToRest();
    return world.after(60);
  }

  after(seconds: number) {
    this.now += seconds * 1000;
    return this;
  }

  change(patch: object) {
    const { metadata, spec } = this.cluster;
    this.cluster = { ...this.cluster, spec: clusterSpec.parse(mergePatch(spec, patch)) };
    this.cluster.metadata = { ...metadata, generation: metadata.generation! + 1 };
    return this;
  }

  operate(spec: Omit<OperationSpec, "cluster">) {
    const name = `operation-${this.operations.length + 1}`;
    const operation: PgOperation = { metadata: { name, uid: name }, spec: { cluster: "shop", ...spec } };
    this.operations.push(operation);
    return operation;
  }

  /** Carries out one plan, made from pods as the operator keeps them, and tells what it did beyond quiet acts. */
  pass() {
    const pods = this.objects.pods.map((pod) => ({ ...pod }));
    pods.forEach(trimPod);
    const decided = plan({ ...this, objects: { ...this.objects, pods } });
    const { replicas = [] } = decided;
    const acts = [decided, ...replicas].flatMap((each) => each.acts);
    for (const { writes } of acts) for (const write of writes) this.#apply(write);
    for (const each of replicas) each.set.object.status = replicaStatusOf({ ...each, refusals: [] });
    for (const [operation, status] of operationStatuses(decided)) operation.status = status;
    this.cluster.status = statusOf(decided);
    return acts.filter(({ quiet }) => !quiet).map(({ message }) => message);
  }

  /** Several passes in which nothing else happens. */
  passes() {
    return [1, 2, 3, 4].flatMap(() => this.pass());
  }

  /** Alternates the operator with members that do all that is asked of them. */
  runToRest() {
    const done: string[] = [];
    for (let round = 0, idle = 0; idle < 4; round++) {
      if (round > 200) throw new Error(`It never comes to rest: ${done.slice(-5).join("; ")}`);
      const messages = this.pass();
      done.push(...messages);
      idle = messages.length > 0 ? 0 : idle + 1;
      this.obey().after(4);
    }
    return done;
  }

  condition(type: string) {
    return this.cluster.status!.conditions!.find((condition) => condition.type === type)!;
  }

  get input() {
    return presentInput(this)!;
  }

  get members() {
    return this.objects.pods.map(({ metadata }) => metadata.name).sort();
  }

  pod(name: string) {
    return named(this.objects.pods, name)!;
  }

  configMap(name: string) {
    return named(this.objects.configMaps, `shop.${name}`)!;
  }

  get record(): ClusterRecord | undefined {
    return JSON.parse(this.configMap("record")?.data?.record ?? "null") ?? undefined;
  }

  setRecord(patch: object) {
    this.configMap("record").data = { record: JSON.stringify({ ...this.record, ...patch }) };
    return this;
  }

  report(member: string, patch: object = {}): MemberReport {
    const reports = this.configMap("reports");
    const report = mergePatch(JSON.parse(reports.data?.[member] ?? "{}") as MemberReport, patch);
    reports.data = { ...reports.data, [member]: JSON.stringify(report) };
    return report;
  }

  setContainer(member: string, state: object, ready = false) {
    const container = { name: "postgres", image: this.pod(member).spec!.containers[0]!.image!, imageID: "" };
    this.pod(member).status = {
      conditions: [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: this.time }],
      containerStatuses: [{ ...container, ready, restartCount: 0, state }],
    };
    return this;
  }

  setNode(member: string, { ready = true, cordoned = false }) {
    const name = `node-of-${member}`;
    const status = {
      conditions: [{ type: "Ready", status: ready ? "True" : "Unknown", lastTransitionTime: this.time }],
    };
    const metadata = { name, labels: { "kubernetes.io/hostname": name } };
    const node = { metadata, spec: { unschedulable: cordoned }, status };
    this.nodes = [...this.nodes.filter((each) => each.metadata.name !== name), node];
    return this;
  }

  /** As the primary would see it. The standby's own report stays as it was. */
  stopStreaming(member: string, primary = "shop-1") {
    const streaming = this.report(primary).primary!.streaming.filter((name) => name !== member);
    this.report(primary, { primary: { streaming } });
    return this;
  }

  remove(kind: keyof OwnedObjects, ...names: string[]) {
    const all: KubeObject[] = this.objects[kind];
    Object.assign(this.objects, { [kind]: all.filter(({ metadata }) => !names.includes(metadata.name)) });
    return this;
  }

  get time() {
    return new Date(this.now).toISOString();
  }

  /** Every pod on a live node runs, and its agent has done what the input says. */
  obey() {
    const isLost = (member: string) =>
      named(this.nodes, `node-of-${member}`)?.status?.conditions?.[0]?.status === "Unknown";
    const running = this.members.filter((member) => !isLost(member));
    if (running.length === 0) return this;
    for (const claim of this.objects.claims) {
      claim.spec!.volumeName ??= `volume-${claim.metadata.uid}`;
      claim.status = { phase: "Bound", capacity: { ...claim.spec!.resources!.requests } };
    }
    const { orders, revision } = this.input;
    const was = this.record?.lead.kind === "primary" ? this.record.lead.member : "shop-1";
    const switchesOver = orders.switchover !== undefined && orders.switchover.id !== this.record?.lastOrder;
    const primary = switchesOver ? orders.switchover!.member : was;
    const streaming = running.filter(
      (name) => name !== primary && orders.members.includes(name) && !orders.fenced?.includes(name),
    );
    const epoch = (this.record?.epoch ?? 1) + Number(switchesOver);
    const outside = FAILURE_DOMAINS.map((domain) =>
      streaming.filter((name) => isOutside({ primary, places: orders.places }, domain, name)),
    );
    const sync = syncSet(outside.find(({ length }) => length > 0) ?? streaming, 1);
    const standsBy = this.record ? this.record.standby !== undefined : orders.source !== undefined;
    this.setRecord({
      ...{ format: 1, home: this.configMap("record").metadata.uid, serial: 1, epoch, reason: "it was asked to" },
      ...{ async: false, floor: { timeline: 1, lsn: 0 }, systemId: "1", timeline: 1, lineage: [] },
      lead: { kind: "primary", member: primary },
      sync,
      ...(standsBy && { format: 2, standby: { since: 1 }, sync: syncSet([], 0), async: true }),
      ...(switchesOver && { lastOrder: orders.switchover!.id }),
    });

    for (const member of running) {
      const pod = this.pod(member);
      const isNew = !pod.spec!.nodeName;
      if (isNew) {
        pod.spec!.nodeName = `node-of-${member}`;
        this.setContainer(member, { running: { startedAt: this.time } }, true);
      }
      const restarts = orders.restart?.member === member;
      const fenced = orders.fenced?.includes(member);
      const serving = {
        writable: !standsBy,
        protected: streaming.length > 0 && !standsBy,
        survivesItsPlace: sync.members.some((name) => orders.places?.[name]?.node !== orders.places?.[primary]?.node),
        streaming,
        sqlRevision: revision,
        lowersLimits: false,
      };
      this.report(member, {
        ...{
          format: 1,
          podUid: pod.metadata.uid,
          address: "",
          protocol: PROTOCOL,
          commitGuard: { loaded: true },
          epoch,
          revision,
          postgresVersion: this.report(member).postgresVersion ?? this.input.postgres.version,
          primarySilent: false,
        },
        pendingRestart: this.report(member).pendingRestart ?? [],
        state: fenced ? "Fenced" : member === primary ? "Serving" : "Streaming",
        primary: member === primary && !fenced ? serving : null,
        following: standsBy && member === primary ? { ...FOLLOWING, ...this.report(member).following } : null,
        ...((isNew || restarts || (switchesOver && member === was)) && { pendingRestart: [] }),
        ...(restarts && { restarted: orders.restart!.id }),
        ...(orders.rebuild?.member === member && { rebuilt: orders.rebuild.id }),
      });
    }
    return this;
  }

  #apply(write: Write) {
    const all: KubeObject[] = { ...this.objects, volumeSnapshots: this.volumeSnapshots! }[write.kind];
    if (write.verb === "create") {
      if (named(all, write.object.metadata.name)) throw new Error(`${write.object.metadata.name} exists`);
      const metadata = { uid: `uid-${++this.#uids}`, creationTimestamp: this.time };
      return all.push(mergePatch(JSON.parse(JSON.stringify(write.object)) as KubeObject, { metadata }));
    }
    const at = all.findIndex(({ metadata }) => metadata.name === write.target.name);
    if (at < 0) return;
    return write.verb === "patch" ? all.splice(at, 1, mergePatch(all[at]!, write.patch)) : all.splice(at, 1);
  }
}
