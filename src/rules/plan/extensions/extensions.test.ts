import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { preview } from "../preview/preview.ts";

const DIGEST = `sha256:${"a".repeat(64)}`;
const entry = (name: string, image = `r.example/${name}:{major}`) => ({ name, image });
const asking = (...extensions: object[]) => ({ postgres: { extensions } });

/** A trial ends as its image's name says: `missing`, `misfit`, `slow`, or else well. The primary answers with `uses`. */
class ExtensionWorld extends World {
  uses: { entry: string; file: string; by: string }[] = [];

  get trials() {
    return this.objects.pods.filter(({ metadata }) => metadata.name.includes(".extension."));
  }

  override get members() {
    return super.members.filter((name) => !name.includes(".extension."));
  }

  override obey() {
    for (const pod of this.trials) {
      const { name, image = "" } = pod.spec!.initContainers![1]!;
      const misfits = `${image} ${pod.spec!.containers[0]!.image}`.includes("misfit");
      const result = JSON.stringify({ format: 1, provides: ["x 1.0"], preloaded: [] });
      const end = misfits ? { exitCode: 1, message: "version mismatch" } : { exitCode: 0, message: result };
      const status = { image, imageID: `${image.replace(/:.*/, "")}@${DIGEST}`, ready: false, restartCount: 0 };
      const state = image.includes("missing") ? { waiting: { reason: "ImagePullBackOff" } } : {};
      pod.status = {
        initContainerStatuses: [{ ...status, name, state }],
        containerStatuses: /missing|slow/.test(image)
          ? []
          : [{ ...status, name: "postgres", state: { terminated: end } }],
      };
    }
    super.obey();
    const question = this.input?.extensions;
    const lead = this.record?.lead;
    if (question && lead?.kind === "primary")
      this.report(lead.member, { extensions: { id: question.id, uses: this.uses } });
    return this;
  }

  imagesOf(member: string) {
    return this.pod(member)
      .spec!.initContainers!.slice(1, -1)
      .map(({ image }) => image);
  }

  get states() {
    return Object.fromEntries((this.cluster.status?.extensions ?? []).map(({ name, state }) => [name, state]));
  }
}

function ready(...extensions: object[]) {
  const world = new ExtensionWorld().change(extensions.length > 0 ? asking(...extensions) : {});
  const done = world.runToRest();
  return { world: world.after(60), done };
}

const replacements = (done: string[]) => done.filter((message) => message.startsWith("Replacing pod"));

test("a new cluster's first pods have the extensions that passed, by digest, and a missing one holds up none", () => {
  const { world, done } = ready(entry("missing"), entry("postgis"));
  expect(replacements(done)).toEqual([]);
  expect(world.imagesOf("shop-1")).toEqual([`r.example/postgis:17@${DIGEST}`]);
  expect(world.states).toEqual({ missing: "Refused", postgis: "Available" });
  expect(world.cluster.status?.stalls).toMatchObject([{ reason: "ExtensionImageMissing" }]);
  expect(world.trials).toHaveLength(1);

  world.change(asking(entry("postgis")));
  expect(replacements(world.runToRest())).toEqual([]);
  expect(world.trials).toEqual([]);
  expect(world.condition("Ready").status).toBe("True");
});

test("a new cluster's trial does not wait for a member to be placed beside", () => {
  const world = new ExtensionWorld().change(asking(entry("postgis")));
  world.passes();
  expect(world.members).toEqual([]);
  expect(world.trials.map(({ spec }) => spec?.affinity?.podAffinity)).toEqual([undefined]);
});

test("a cluster without extensions has nothing of them in its pods", () => {
  expect(JSON.stringify(ready().world.objects)).not.toMatch(/extension/i);
});

test("one edit with several entries and new resources replaces each pod once, as the plan says", () => {
  const { world } = ready();
  world.change({ ...asking(entry("postgis"), entry("pg_cron")), resources: { requests: { cpu: "1" } } });
  const { members, writeStops, warnings } = preview(world);
  expect(members[0]).toMatchObject({
    effect: "newPod",
    changes: ["new resources", "extension postgis", "extension pg_cron"],
  });
  expect([writeStops, warnings.length]).toEqual([["switchover"], 2]);
  expect(replacements(world.runToRest())).toHaveLength(3);
  expect(world.imagesOf("shop-1")).toHaveLength(2);
});

test("a misfit stops no member, and the image that it was to replace stays", () => {
  const { world } = ready(entry("postgis"));
  world.change(asking(entry("postgis", "r.example/misfit:1")));
  expect(replacements(world.runToRest())).toEqual([]);
  expect(world.condition("Stalled").message).toMatch(/misfit:1 does not fit postgres:17: version mismatch/);
  expect(preview(world)).toMatchObject({ writeStops: [], refusals: [{ reason: "ExtensionMisfit" }] });
  world.remove("pods", "shop-2").runToRest();
  expect(world.imagesOf("shop-2")).toEqual([`r.example/postgis:17@${DIGEST}`]);
});

test("no member moves to a PostgreSQL image that its extensions do not fit", () => {
  const { world } = ready(entry("postgis"));
  expect(replacements(world.change({ postgres: { image: "misfit:17" } }).runToRest())).toEqual([]);
  expect(world.condition("Stalled").reason).toBe("ExtensionMisfit");
  expect(replacements(world.change({ postgres: { image: "other:17" } }).runToRest())).toHaveLength(3);
});

test("a trial that does not end holds up the other entries for five minutes", () => {
  const { world } = ready();
  world.change(asking(entry("slow"), entry("postgis")));
  expect(replacements(world.runToRest())).toEqual([]);
  expect(replacements(world.after(300).runToRest())).toHaveLength(3);
  expect(world.states).toEqual({ slow: "Trying", postgis: "Available" });
  expect(world.condition("Stalled").message).toMatch(/the trial of extension slow/);
});

test("an entry that leaves the spec is kept for as long as it is in use", () => {
  const { world } = ready(entry("postgis"));
  world.uses = [{ entry: "postgis", file: "postgis.control", by: "database app" }];
  expect(replacements(world.change(asking()).runToRest())).toEqual([]);
  expect(world.states).toEqual({ postgis: "InUse" });
  world.uses = [];
  expect(replacements(world.runToRest())).toHaveLength(3);
  expect(world.imagesOf("shop-1")).toEqual([]);
});

test("a database that allows no connections keeps an entry, and is named once no other uses that", () => {
  const { world } = ready(entry("postgis"));
  const presumed = { entry: "postgis", file: "address.control", by: "database old", isPresumed: true };
  world.uses = [presumed, { entry: "postgis", file: "postgis.control", by: "database app" }];
  world.change(asking()).runToRest();
  expect(world.condition("Stalled").message).toMatch(/database app uses its extension postgis/);
  world.uses = [presumed];
  expect(replacements(world.runToRest())).toEqual([]);
  expect(world.condition("Stalled").message).toMatch(/database old allows no connections.*ALLOW_CONNECTIONS true/);
});

test("an entry that comes into use before its removal has reached the primary is kept", () => {
  const { world } = ready(entry("postgis"));
  world.change({ ...asking(), updates: { policy: "Manual" } }).runToRest();
  expect(world.states).toEqual({});
  world.uses = [{ entry: "postgis", file: "postgis.control", by: "database app" }];
  world.runToRest();
  expect(replacements(world.change({ updates: { policy: "Automatic" } }).runToRest())).toEqual([]);
  expect(world.states).toEqual({ postgis: "InUse" });
});

test.each([
  [0, ["postgis"]],
  [1, []],
])("with no member up, an entry is let go unasked only if its own image cannot be pulled (%i)", (container, kept) => {
  const { world } = ready(entry("postgis"));
  for (const member of world.members) {
    const { name, image = "" } = world.pod(member).spec!.initContainers![container]!;
    const state = { waiting: { reason: "ImagePullBackOff" } };
    world.pod(member).status = {
      initContainerStatuses: [{ name, image, imageID: "", ready: false, restartCount: 0, state }],
    };
  }
  world.change(asking()).passes();
  expect(Object.keys(world.states)).toEqual(kept);
});

test("data that has an extension with no files is reported, and its entry is the cure", () => {
  const { world } = ready();
  world.report("shop-1", { missingExtensions: [{ database: "app", name: "postgis" }] });
  world.passes();
  expect(world.condition("Stalled").message).toMatch(/database app has the extension postgis.*postgres.extensions/i);
  expect(replacements(world.change(asking(entry("postgis"))).runToRest())).toHaveLength(3);
});

test("the next version's images wait for the upgrade, whose job has both versions'", () => {
  const { world } = ready(entry("postgis"));
  expect(replacements(world.change({ postgres: { version: 18 } }).runToRest())).toEqual([]);
  world.operate({ majorUpgrade: {} });
  world.passes();
  const job = world.objects.pods.find(({ metadata }) => metadata.name.endsWith(".job"));
  expect(job?.spec?.initContainers?.slice(1).map(({ image }) => image)).toEqual([
    `r.example/postgis:17@${DIGEST}`,
    "postgres:17",
    "r.example/postgis:18",
    "postgres:18",
  ]);
});

test("members whose toolkit knows no extensions are told what to do first", () => {
  const { world } = ready();
  world.report("shop-2", { protocol: 3 });
  world.change(asking(entry("postgis"))).passes();
  expect(world.condition("Stalled").message).toMatch(/howdah upgrade shop --security/);
  expect(world.trials).toEqual([]);
});
