import { expect, test } from "vitest";
import { BACKUPS, jobSays, obey, through } from "../../../../test/planner/operations.ts";
import { World } from "../../../../test/planner/world.ts";
import { cloneReaderOf } from "./access.ts";
import { findMoment } from "./moments.ts";

const time = "2026-01-05T12:00:30Z";

function asked(namespace = "test") {
  const source = World.ready({ backups: BACKUPS });
  const clone = new World({ instances: 1, bootstrap: { clone: { cluster: "shop", namespace: "test", time } } });
  const creationTimestamp = new Date(source.now).toISOString();
  Object.assign(clone.cluster.metadata, { name: "then", namespace, uid: "clone-1", creationTimestamp });
  const reader = cloneReaderOf(clone.cluster)!;
  source.clones = [reader];
  source.passes();
  return { source, clone, moment: reader.moment! };
}

function restoring(namespace?: string) {
  const found = asked(namespace);
  through(found.source, (world) => world.after(30), obey);
  return found;
}

const jobPods = ({ objects }: World) => objects.pods.filter(({ metadata }) => metadata.name.includes(".clone."));

test("the source flushes its archive, and serves the moment to that clone alone until it has copied", () => {
  expect(asked().source.input.backups?.flush).toBe(asked().moment.id);
  const { source, moment } = restoring();
  expect(source.input.jobs).toMatchObject([
    { kind: "moment", reader: "howdah.clone.clone-1", source: { target: { time } } },
  ]);
  expect(source.input.cloneIdentities).toBeUndefined();
  expect(findMoment(source, moment)).toMatchObject({ kind: "wait" });

  const running = [{ name: "postgres", state: { running: {} } }];
  Object.assign(jobPods(source)[0]!, { status: { podIPs: [{ ip: "10.0.0.9" }], containerStatuses: running } });
  jobSays({ problem: { cause: "no backup is that old", remedy: "choose another" } })(source);
  expect(findMoment(source, moment)).toMatchObject({ kind: "stall", remedy: "choose another" });
  jobSays({ step: "serve", problem: null })(source);
  expect(findMoment(source, moment)).toBe("10.0.0.9");
  expect(findMoment(source, { ...moment, id: "another time" })).toMatchObject({ kind: "wait" });

  source.clones = [];
  expect(jobPods(through(source, obey, obey))).toEqual([]);
});

test("a namespace that is not listed gets no job", () => {
  expect(restoring("previews").source.input.jobs).toBeUndefined();
});

test("a clone that names no repository of the source holds up no flush", () => {
  const { source, moment } = asked();
  source.clones![0]!.moment = { ...moment, repository: "ofsite" };
  source.passes();
  expect(source.input.backups?.flush).toBeUndefined();
});

test("two moments are restored at a time, and a job keeps its turn", () => {
  const { source, moment } = restoring();
  const older = ["b", "c"].map((id, at) => ({ ...source.clones![0]!, name: id, moment: { ...moment, id, since: at } }));
  source.clones!.push(...older);
  source.passes();
  expect(source.input.jobs?.map(({ id }) => id)).toEqual(expect.arrayContaining([moment.id, "b"]));
  expect(findMoment(source, older[1]!.moment)).toMatchObject({ key: "moment/turn" });
});

test("a plan that knows no clones leaves the job alone", () => {
  const { source } = restoring();
  const { jobs } = source.input;
  source.clones = undefined;
  expect([source.passes(), source.input.jobs]).toEqual([[], jobs]);
});

test("agents that could not read the job are not sent it", () => {
  const { source, moment } = asked();
  source.report("shop-2", { protocol: 4 });
  source.after(30).passes();
  expect(source.input.jobs).toBeUndefined();
  expect(findMoment(source, moment)).toMatchObject({ reason: "ToolkitTooOld" });
});

test("the clone gets no volume and no pod until its moment is served, and says why", () => {
  const { source, clone, moment } = restoring();
  clone.cloneAccess = { obstacle: findMoment(source, moment) as never };
  clone.passes();
  expect([clone.objects.claims, clone.objects.pods]).toEqual([[], []]);
  expect(clone.condition("Ready").message).toContain("test/shop to restore that moment");
});
