import { expect, test } from "vitest";
import { END, jobSays, started, through } from "../../../../test/planner/operations.ts";
import { World } from "../../../../test/planner/world.ts";
import { presentInput } from "../configuration.ts";

const DATA = { systemId: "2", position: END, version: 18 };
const [OLD, NEW] = [
  ["shop-1", "shop-2"],
  ["shop-3", "shop-4"],
];

const says = (member: string, upgrade: object) => (world: World) => {
  const { id, from, turns } = world.input.upgrade!;
  world.report(member, { upgrade: { id, from, turns, ...upgrade } });
};

/** The new side's agents run, and have done what their input says. */
function newSideRuns(world: World) {
  const { revision, errand } = presentInput({ ...world, side: "b" })!;
  const { epoch } = JSON.parse(world.configMap("record.b").data!.record!);
  for (const claim of world.objects.claims) claim.status ??= { phase: "Bound" };
  for (const member of NEW.filter((name) => world.members.includes(name))) {
    world.pod(member).spec!.nodeName = `node-of-${member}`;
    world.setContainer(member, { running: {} }, true);
    const primary = { ...world.report("shop-1").primary, streaming: ["shop-4"], sqlRevision: revision };
    world.report(member, {
      ...world.report("shop-2"),
      ...{ podUid: world.pod(member).metadata.uid, epoch, revision, postgresVersion: 18 },
      ...(member === "shop-3" && {
        state: "Serving",
        primary,
        errand: errand && { id: errand.id, phase: "Done", message: "" },
      }),
    });
  }
}

const rehearsed = () =>
  through(
    started(World.ready({ instances: 2 }).change({ postgres: { version: 18 } }), {
      majorUpgrade: { method: "Online" },
    }),
    jobSays({ step: "publish" }),
  );

const upgradedCopy = () =>
  through(
    rehearsed(),
    says("shop-1", { phase: "Checked" }),
    says("shop-1", { phase: "Published" }),
    jobSays({ phase: "Done", data: DATA, copyEnd: END }),
  );

const withNewSide = () =>
  through(
    upgradedCopy(),
    says("shop-1", { phase: "Replicating" }),
    says("shop-1", { phase: "Published", copy: { lsn: END.lsn, isSound: true } }),
    ...[newSideRuns, newSideRuns, says("shop-1", { phase: "Replicating" })],
  );

const answers = (state: string) => (world: World) =>
  world.report("shop-1", { upgrade: { cutover: { id: world.input.upgrade!.cutover!.id, state, message: "because" } } });
const decided = () => through(withNewSide(), answers("Prepared"));
const takesOver = (world: World) => says("shop-3", { phase: "Replicating", turns: [world.now] })(world);
const claims = (world: World) => world.objects.claims.map(({ metadata }) => metadata.name).sort();
const operation = (world: World) => world.operations[0]!;

test("the primary's obstacles and the job's come together, and nothing is published", () => {
  const problems = [{ cause: "orders has no key", remedy: "give it one" }];
  const world = through(rehearsed(), jobSays({ phase: "Refused", findings: ["postgis is missing"] }));
  expect(operation(world).status?.phase).toBe("Running");
  through(world, says("shop-1", { phase: "Checked", problems }));
  expect(operation(world).status).toMatchObject({
    phase: "Failed",
    findings: ["orders has no key: give it one", "postgis is missing"],
  });
  expect(world.input.upgrade).toBeUndefined();
});

test("a copy with WAL that a failover has dropped never becomes a side", () => {
  const world = upgradedCopy();
  const { id } = world.input.upgrade!;
  const epoch = world.record!.epoch + 1;
  world.setRecord({ epoch });
  for (const member of OLD) world.report(member, { epoch });
  through(world, says("shop-1", { copy: { lsn: END.lsn, isSound: false } }));
  expect(world.input.upgrade!.id).not.toBe(id);
  expect(claims(world)).toEqual([...OLD, "shop-4"]);
});

test("the other side is in no Service of the cluster's, and has a budget and a record of its own", () => {
  const world = withNewSide();
  expect(NEW.map((name) => world.pod(name).metadata.labels)).toEqual(
    NEW.map(() => expect.not.objectContaining({ "howdah.dev/role": expect.anything() })),
  );
  expect(world.cluster.status).toMatchObject({
    primary: "shop-1",
    instances: 2,
    upgrade: { otherVersion: 18, service: "shop-upgrade" },
  });
  expect(world.objects.budgets.map(({ spec }) => spec?.selector?.matchExpressions?.[0]?.operator)).toEqual([
    "DoesNotExist",
    "In",
  ]);
  expect(presentInput({ ...world, side: "b" })).toMatchObject({ orders: { members: NEW }, upgrade: { peers: OLD } });
  expect(presentInput({ ...world, side: "b" })?.upgrade?.cutover).toBeUndefined();
});

test("a cancellation before the decision removes the new side, and nothing else", () => {
  const world = withNewSide();
  operation(world).spec.cancel = true;
  through(
    world,
    () => undefined,
    () => undefined,
  );
  expect([claims(world), world.members, world.configMap("record.b"), world.input.upgrade]).toEqual([
    OLD,
    OLD,
    undefined,
    undefined,
  ]);
  expect(presentInput({ ...world, side: "b" })).toBeUndefined();
});

test("once it is decided, both sides stay until the primary has said how it ended, even with the operation gone", () => {
  const abandoned = () => through(decided(), (world) => (world.operations = []));
  expect(claims(abandoned())).toEqual([...OLD, ...NEW]);
  expect(claims(through(abandoned(), answers("Failed")))).toEqual(OLD);

  const world = through(abandoned(), takesOver);
  expect(claims(world)).toEqual([...OLD, ...NEW]);
  expect(world.cluster.status).toMatchObject({
    primary: "shop-3",
    side: "b",
    postgresVersion: 18,
    rollback: { version: 17, lossless: true },
  });
  expect(world.input).toMatchObject({ side: "b", term: 1, orders: { members: NEW } });
  expect(world.pod("shop-1").metadata.labels).not.toHaveProperty(["howdah.dev/role"]);
});

test("a cutover is tried three times, and then waits for a person with the new side intact", () => {
  const world = through(withNewSide(), answers("Failed"), answers("Failed"), answers("Failed"));
  expect(world.condition("Stalled")).toMatchObject({
    reason: "NotCutOver",
    message: expect.stringContaining("howdah cutover shop"),
  });
  expect([operation(world).status?.phase, claims(world)]).toEqual(["Running", [...OLD, ...NEW]]);
});

test("with the operator's state and the reports lost, the PVCs tell which side is live, and none is deleted", () => {
  const world = through(decided(), takesOver);
  world.operations = [];
  through(world, (each) => each.remove("configMaps", "shop.memo", "shop.reports").remove("secrets", "shop.input"));
  expect([world.input.side, world.input.orders.members, claims(world)]).toEqual(["b", NEW, [...OLD, ...NEW]]);
});

test("state that is put back from before the cutover deletes nothing of the side that is live", () => {
  const before = withNewSide().configMap("memo").data;
  const world = through(decided(), takesOver);
  world.operations = [];
  world
    .remove("claims", ...OLD)
    .remove("pods", ...OLD)
    .remove("configMaps", "shop.reports");
  through(
    world,
    (each) => (each.configMap("memo").data = before),
    () => undefined,
  );
  expect([claims(world), world.input.side]).toEqual([NEW, "b"]);
});

test("under Async, commits wait for a standby on both sides while a cutover is asked for", () => {
  const world = through(withNewSide(), (each) => each.change({ durability: "Async" }));
  expect([world.input, presentInput({ ...world, side: "b" })!].map(({ orders }) => orders.durability)).toEqual([
    "Preferred",
    "Preferred",
  ]);
});

test("a rollback that is asked for before the cutover is refused, and does not lie in wait for it", () => {
  const { operations } = started(withNewSide(), { rollbackUpgrade: {} });
  expect(operations.map(({ status }) => status?.phase)).toEqual(["Running", "Failed"]);
});

test("a side that has lost every volume is not begun anew with empty data", () => {
  const world = through(withNewSide(), (each) => each.remove("claims", ...NEW).remove("pods", ...NEW));
  expect(world.condition("Stalled")).toMatchObject({ reason: "VolumesLost" });
  expect([claims(world), world.configMap("record.b").data?.founder]).toEqual([OLD, undefined]);
});

test("no table is restored while there are two sides", () => {
  const restoreTables = { target: { backup: "one" }, tables: ["public.orders"], intoSchema: "recovered" };
  expect(started(withNewSide(), { restoreTables }).operations[1]?.status).toMatchObject({
    phase: "Failed",
    message: expect.stringContaining("during an online upgrade"),
  });
});

test("no online upgrade begins while an alias has the name of its Service", () => {
  const services = { additional: [{ name: "shop-upgrade", target: "rw" as const }] };
  const world = World.ready({ instances: 2, services }).change({ postgres: { version: 18 } });
  const { operations } = through(started(world, { majorUpgrade: { method: "Online" } }));
  expect(operations[0]?.status).toMatchObject({
    phase: "Failed",
    message: expect.stringContaining("services.additional"),
  });
});
