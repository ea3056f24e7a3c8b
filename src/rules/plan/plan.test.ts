// What holds for every plan, whatever has been observed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { GIB, World } from "../../../test/planner/world.ts";
import { memberStates } from "../../wire/report.ts";
import type { Act } from "./finding.ts";
import { plan, type Plan } from "./plan.ts";
import { isRunning } from "./pod-state.ts";
import { named } from "./snapshot.ts";
import { statusOf } from "./status/status.ts";

type Event = [name: string, happen: (world: World, member: string) => unknown];

const hasReport = (world: World, member: string) => world.configMap("reports")?.data?.[member]?.startsWith("{");
const reporting = (patch: object): Event => [
  JSON.stringify(patch),
  (world, member) => hasReport(world, member) && world.report(member, patch),
];
const changing = (patch: object): Event => [JSON.stringify(patch), (world) => world.change(patch)];
const container = (state: object): Event => [
  JSON.stringify(state),
  (world, member) => world.setContainer(member, state),
];
const ending = (kind: "pods" | "claims"): Event => [
  `ending ${kind}`,
  (world, member) =>
    Object.assign(named<{ metadata: { name: string } }>(world.objects[kind], member)?.metadata ?? {}, {
      deletionTimestamp: world.time,
    }),
];

const FAULTS: Event[] = [
  ...memberStates.map((state) => reporting({ state })),
  reporting({ primarySilent: true }),
  reporting({ podUid: "another" }),
  reporting({ revision: "another" }),
  reporting({ pendingRestart: ["shared_buffers"] }),
  reporting({ problem: { cause: "a cause", remedy: "a remedy" } }),
  reporting({ collationMismatch: "a mismatch" }),
  reporting({ disk: { data: { sizeBytes: 10 * GIB, usedBytes: 9.5 * GIB }, walBytes: 0 } }),
  container({ waiting: { reason: "CrashLoopBackOff" } }),
  container({ terminated: { exitCode: 1 } }),
  container({ running: {} }),
  ending("pods"),
  ending("claims"),
  ["garbled report", (world, member) => Object.assign(world.configMap("reports").data ?? {}, { [member]: "{}" })],
  [
    "not streaming",
    (world, member) => {
      const primary = world.cluster.status?.primary ?? "";
      return hasReport(world, primary) && world.report(primary).primary && world.stopStreaming(member, primary);
    },
  ],
  ["no pod", (world, member) => world.remove("pods", member)],
  ["no PVC", (world, member) => world.remove("pods", member).remove("claims", member)],
  ["no operator state", (world) => world.remove("configMaps", "shop.memo")],
  ["node lost", (world, member) => world.setNode(member, { ready: false })],
  ["node cordoned", (world, member) => world.setNode(member, { cordoned: true })],
  ["node back", (world, member) => world.setNode(member, {})],
  [
    "election",
    (world, former) =>
      world.record && world.setRecord({ lead: { kind: "election", former, round: "r", rebuild: false } }),
  ],
  [
    "new primary",
    (world, member) =>
      world.record && world.setRecord({ epoch: world.record.epoch + 1, lead: { kind: "primary", member } }),
  ],
  ["small sync set", (world, member) => world.record && world.setRecord({ sync: { members: [member], required: 1 } })],
  ["no record", (world) => (world.configMap("record").data = {})],
];

const WISHES: Event[] = [
  ...[1, 2, 3, 5].map((instances) => changing({ instances })),
  ...["a", "b", null].map((image) => changing({ postgres: { image } })),
  ...["5Gi", "20Gi"].map((size) => changing({ storage: { size } })),
  changing({ storage: { wal: { size: "1Gi" } } }),
  changing({ updates: { method: "Surge" } }),
  changing({ updates: { policy: "Manual" } }),
  changing({ updates: { windows: [{ start: "@daily", duration: "1h" }] } }),
  changing({ durability: "Async" }),
  changing({ paused: true }),
  changing({ hibernate: true }),
  changing({ hibernate: false, paused: false, fenced: null }),
  ["fence", (world, member) => world.change({ fenced: [member] })],
  ["restart", (world) => world.operate({ restart: {} })],
  ["switchover", (world, to) => world.operate({ switchover: { to } })],
  ["rebuild", (world, member) => world.operate({ rebuild: { member } })],
];

const COURSE: Event[] = [
  ["members obey", (world) => world.obey().after(5)],
  ["members obey", (world) => world.obey().after(5)],
  ["members obey", (world) => world.obey().after(5)],
  ["20 s pass", (world) => world.after(20)],
  ["6 min pass", (world) => world.after(360)],
];

const event = fc.oneof(...[FAULTS, WISHES, COURSE, COURSE].map((events) => fc.constantFrom(...events)));
const history = fc.array(fc.record({ event, member: fc.nat(8), seen: fc.boolean() }), {
  minLength: 1,
  maxLength: 40,
  size: "max",
});

/** Checks each plan along arbitrary histories. Some events pile up before the operator sees any of them. */
function forEveryPlan(check: (decided: Plan) => void) {
  const property = fc.property(fc.integer({ min: 1, max: 4 }), history, (instances, steps) => {
    const world = new World({ instances });
    world.passes();
    world.obey().passes();
    for (const {
      event: [name, happen],
      member,
      seen,
    } of steps) {
      const target = world.members[member % world.members.length];
      if (target !== undefined || !FAULTS.some(([fault]) => fault === name)) happen(world, target ?? "shop-1");
      check(plan(world));
      if (seen || name === "members obey") world.pass();
    }
  });
  const { HOWDAH_PLANNER_RUNS: runs = 150, HOWDAH_PLANNER_SEED: seed = 1 } = process.env;
  fc.assert(property, { numRuns: Number(runs), seed: Number(seed) });
}

const deleted = (acts: Act[], kind: string) =>
  acts
    .flatMap(({ writes }) => writes)
    .flatMap((write) => (write.verb === "delete" && write.kind === kind ? [write.target.name] : []));

let stops = 0;

function stopsNoSecondMember({ view, acts }: Plan) {
  if (view.spec.hibernate) return;
  // Judged by the writes and the operator's state, not by what the acts say of themselves.
  const { order, members: notes } = acts.reduce((state, { remember }) => remember?.(state) ?? state, view.state);
  const ordered =
    order !== view.state.order && (order?.kind === "restart" || order?.kind === "rebuild") ? [order.member] : [];
  const touched = [...deleted(acts, "pods"), ...ordered, ...Object.keys(notes).filter((name) => notes[name]?.leaving)];
  const stopped = view.members.filter(({ name, healthy }) => healthy && touched.includes(name));
  if (stopped.length === 0) return;
  stops++;
  expect(stopped).toHaveLength(1);
  expect(view.members.filter(({ healthy }) => !healthy)).toEqual([]);
  expect(view.state.order).toBeUndefined();
  if (stopped[0]!.isPrimary && ordered.length === 0) expect(view.members).toHaveLength(1);
}

function sparesWhatCommitsDependOn({ view, acts }: Plan) {
  for (const member of view.everyone.filter(
    ({ name, lastReport }) => lastReport && deleted(acts, "claims").includes(name),
  )) {
    expect(view.primary?.healthy).toBe(true);
    expect([view.primary?.name, ...view.record!.sync.members]).not.toContain(member.name);
  }
  const { primary, serving, members, spec } = view;
  if (serving && isRunning(primary?.pod) && members.length > 1 && !spec.hibernate) {
    expect(deleted(acts, "pods")).not.toContain(primary?.name);
  }
}

function actsWaitsOrStalls(decided: Plan) {
  const { view, acts, waits, stalls } = decided;
  const status = statusOf(decided);
  for (const { deadline, next, remedy } of waits) {
    expect(Number.isFinite(deadline) && next !== "" && remedy !== "").toBe(true);
    if (deadline <= view.now) expect(stalls).not.toEqual([]);
  }
  const asAsked = view.spec.hibernate
    ? view.everyone.every(({ pod }) => !pod)
    : view.everyone.length === view.spec.instances &&
      view.members.every(({ healthy, fenced }) => healthy || fenced) &&
      !status.pending;
  const operating =
    view.state.operations.length > 0 &&
    decided.operations.progress.every(({ progress }) => progress.phase === "Running");
  if (asAsked && !operating) return;
  const moving = acts.some(({ quiet }) => !quiet) || waits.length > 0 || stalls.length > 0;
  expect(moving, JSON.stringify(status)).toBe(true);
}

test("every plan stops no second member, discards nothing needed, and acts, waits or stalls", { timeout: 0 }, () => {
  forEveryPlan((decided) => {
    stopsNoSecondMember(decided);
    sparesWhatCommitsDependOn(decided);
    actsWaitsOrStalls(decided);
  });
  expect(stops, "planned stops that were seen").toBeGreaterThan(20);
});
