import { describe, expect, test } from "vitest";
import {
  BACKUPS,
  drilling,
  jobEnds,
  jobSays,
  restoring,
  through,
  upgrading,
} from "../../../../test/planner/operations.ts";
import { World } from "../../../../test/planner/world.ts";

const jobPod = (world: World) => world.input.jobs?.[0]?.pod;
const minutes = (count: number) => (world: World) => world.after(60 * count);
const container = (state: object) => (world: World) => world.setContainer(jobPod(world)!, state);
const neverStarts = container({ waiting: { reason: "ContainerCreating" } });
const runs = container({ running: {} });

describe.each([
  ["a drill", drilling],
  ["a restore", () => through(restoring({ backup: "b" }), minutes(1))],
  ["an upgrade", upgrading],
])("%s", (_, begin) => {
  test.each([
    ["its volume does not attach", neverStarts],
    ["it cannot reach the API server", runs],
  ])("begins again on a new volume if %s, and then fails", (cause, fault) => {
    const world = begin();
    const first = jobPod(world);
    expect(jobPod(through(world, fault, minutes(14)))).toBe(first);
    expect(jobPod(through(world, minutes(1), minutes(0)))).not.toBeOneOf([first, undefined]);
    expect(through(world, fault, minutes(14)).operations[0]?.status?.phase).toBe("Running");
    expect(through(world, minutes(1)).operations[0]?.status).toMatchObject({
      phase: "Failed",
      message: expect.stringContaining(`has not begun its work in 15m, as when ${cause}`),
    });
    expect(jobPod(world)).toBeUndefined();
  });

  test("that works is left alone, also when its kubelet forgets it for a moment", () => {
    const world = begin();
    const first = jobPod(world);
    through(world, runs, jobSays({ step: "files" }), minutes(600), neverStarts, runs, minutes(600));
    expect([jobPod(world), world.operations[0]?.status?.phase]).toEqual([first, "Running"]);
  });
});

test("a scheduled drill that never starts stalls the cluster, until one passes", () => {
  const world = World.ready({ backups: BACKUPS });
  const stored = world.configMap("memo").data!;
  const drill = { id: "scheduled", repository: "offsite", since: world.now };
  stored.memo = JSON.stringify({ ...JSON.parse(stored.memo!), drill });
  through(world, minutes(1), neverStarts, minutes(15), neverStarts, minutes(15));
  const causes = () => (world.cluster.status?.stalls ?? []).map(({ cause }) => cause).join();
  expect(causes()).toContain("its volume does not attach");

  world.operate({ verifyBackup: {} });
  through(world, minutes(1), minutes(1), jobEnds);
  expect(causes()).not.toContain("its volume does not attach");
});
