// A broken-into pod can write anything into its cluster's record and reports.
import fc from "fast-check";
import { expect, test } from "vitest";
import { World } from "../../../test/planner/world.ts";
import { seeded } from "../../../test/properties.ts";
import { newsOf } from "./status/news.ts";
import { plan } from "./plan.ts";
import { statusOf } from "./status/status.ts";

const FOREIGN = "bank-1";

/** With every optional part that steers the operator, so that those are tampered with too. */
function talkative() {
  const world = World.ready({
    storage: { size: "10Gi", growTo: "20Gi" },
    backups: { repositories: [{ name: "offsite", s3: { bucket: "backups" } }] },
  });
  const backup = { label: "F", type: "full", startedAt: 1, stoppedAt: 2, databaseBytes: 1, storedBytes: 1 };
  const waiting = { what: "x", since: world.time, next: "x", patienceMs: 1, remedy: "x" };
  const disk = { data: { sizeBytes: 10, usedBytes: 1 }, walBytes: 1 };
  const { revision = "", destinations = [] } = world.input.backups ?? {};
  const destination = {
    ...{ id: destinations[0]?.id ?? "", surveyed: true, behind: false, gap: false, backupCount: 1, archivedThrough: 1 },
    ...{ windows: [{ from: 1, to: 2 }], backups: [backup], damage: { backup: "F", files: 1, named: ["x"] } },
    ...{ error: { message: "x", since: 1, refused: false }, running: { type: "full", since: 1, percent: 1 } },
  };
  world.report("shop-1", { disk, backups: { revision, incarnation: "1", destinations: [destination] } });
  world.report("shop-2", { disk, waiting, state: "Waiting" });
  return world.setRecord({ succession: { id: "x", at: 1, heirs: [], superseded: [], keeps: false } });
}

const values = fc.oneof(
  fc.constantFrom<unknown>(FOREIGN, [FOREIGN], "shop-2", ["shop-2"], "shop-0", "__proto__", "", [], true, false, null),
  fc.constantFrom(0, -1, 2 ** 31, Number.MAX_SAFE_INTEGER, "0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"),
  fc.jsonValue({ maxDepth: 1 }),
);

const pathsIn = (value: unknown): string[][] =>
  typeof value === "object" && value !== null
    ? Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])])
    : [];

const honest = talkative();
const messages = { ...honest.configMap("record").data, ...honest.configMap("reports").data };
/** Every field of every message. */
const places = Object.entries(messages).flatMap(([key, text]) =>
  pathsIn(JSON.parse(text)).map((path) => ({ key, path })),
);

function survives(edits: [(typeof places)[number], unknown][]) {
  const objects = structuredClone(honest.objects);
  // So that the plan has a pod to create.
  objects.pods = objects.pods.filter(({ metadata }) => metadata.name !== "shop-3");
  for (const [{ key, path }, value] of edits) {
    const { data } = objects.configMaps.find(({ data }) => data?.[key])!;
    const message = JSON.parse(data![key]!);
    const parent = path.slice(0, -1).reduce((inner, step) => inner?.[step], message);
    if (typeof parent === "object" && parent !== null) parent[path.at(-1)!] = value;
    data![key] = JSON.stringify(message);
  }
  const decided = plan({ ...honest, objects });
  expect(() => newsOf(decided.view, statusOf(decided))).not.toThrow();
  for (const write of decided.acts.flatMap(({ writes }) => writes)) {
    expect((write.verb === "create" ? write.object.metadata : write.target).name).toMatch(/^shop[-.]/);
    if (write.kind !== "configMaps") expect(JSON.stringify(write)).not.toContain(FOREIGN);
  }
}

test("the messages that are tampered with are ones that the planner heeds", () => {
  const { repositories, members } = statusOf(plan({ ...honest }));
  expect([repositories?.[0]?.backups?.length, members?.[1]?.state]).toEqual([1, "Waiting"]);
});

test.each<[unknown]>([[Number.MAX_SAFE_INTEGER], [FOREIGN], [[FOREIGN]]])(
  "with %j in any field, the planner goes on, and puts it into no name and no pod",
  (value) => {
    for (const place of places) expect(() => survives([[place, value]]), place.path.join(".")).not.toThrow();
  },
);

test("nor does any mixture of such values lead it astray", () => {
  const edits = fc.array(fc.tuple(fc.constantFrom(...places), values), { minLength: 2, maxLength: 4 });
  fc.assert(fc.property(edits, survives), seeded(100));
});
