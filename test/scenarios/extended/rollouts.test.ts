// Each way of restarting, once. The planner's simulator has the methods, policies, windows and crashes of the operator.
import pg from "pg";
import { expect } from "vitest";
import { pgOperations, trueCondition } from "../../../src/api/kinds.ts";
import { courseOf } from "../support/rollout.ts";
import { scenario, sharedCluster } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";

const options = {
  spec: { postgres: { version: 17, image: "sandbox.local/postgres:17.9" } },
  before: async ({ sandbox }: Stage) => [await sandbox.image("17.9"), await sandbox.image("17.10")],
  waits: { podTrouble: "3s", unschedulable: "3s" },
  seconds: 600,
};

sharedCluster(options, (scenario) => {
  scenario("a minor upgrade restarts each member once, and never has two down", { outages: 1 }, async (trial) => {
    const { cluster, ledger, note } = trial;
    expect(await cluster.sql("show server_version")).toBe("17.9");
    cluster.mayRestart("pod");
    // The primary stops once to switch over, and once more with its pod.
    cluster.mayRestart("postmaster", "shop-1");
    const course = await courseOf(trial, () => cluster.patch({ postgres: { image: "sandbox.local/postgres:17.10" } }));

    expect(course).toEqual({ ended: ["shop-2", "shop-3", "shop-1"], promotions: 1, fewestUp: 2 });
    for (const member of await cluster.members()) {
      expect(await cluster.sql("show server_version", { member })).toBe("17.10");
      expect(cluster.restarts()[member]).toMatchObject({ pod: 1, container: 1 });
    }
    note(`write gaps: ${ledger.gaps({ longerThanMs: 100 }).map(({ ms }) => Math.round(ms))}`);
  });

  scenario("a parameter's restart keeps the pods, and waits for no idle transaction", { outages: 1 }, async (trial) => {
    const { cluster } = trial;
    const session = new pg.Client(await cluster.connection()).on("error", () => undefined);
    await session.connect();
    await session.query("begin; create table uncommitted (); lock ledger in row share mode");

    cluster.mayRestart("postmaster");
    const course = await courseOf(trial, () => cluster.patch({ postgres: { parameters: { shared_buffers: "48MB" } } }));
    expect(course).toEqual({ ended: [], promotions: 1, fewestUp: 2 });
    for (const member of await cluster.members()) {
      expect(await cluster.sql("show shared_buffers", { member })).toBe("48MB");
      expect(cluster.restarts()[member]).toEqual({ pod: 0, container: 0, agent: 0, postmaster: 1 });
    }
    await expect(session.query("commit")).rejects.toThrow();
    expect(await cluster.sql("select to_regclass('uncommitted')", { database: "app" })).toBe("");
  });

  scenario("a wedged rollout is undone by reverting it", async ({ cluster }) => {
    const [first = ""] = await cluster.standbys();
    const { image } = (await cluster.object()).spec.postgres;
    const wedges = [
      [{ postgres: { image: "sandbox.local/postgres:missing" } }, { postgres: { image } }, /cannot be pulled/],
      [{ resources: { requests: { cpu: 1000 } } }, { resources: null }, /cannot be scheduled.*Insufficient cpu/],
    ] as const;
    for (const [wedge, revert, cause] of wedges) {
      cluster.mayRestart({ pod: 2 }, first);
      await cluster.patch(wedge);
      await expect.poll(async () => (await cluster.condition("Stalled"))?.message, { timeout: 120_000 }).toMatch(cause);
      expect(await cluster.condition("Available")).toMatchObject({ status: "True" });
      await cluster.patch(revert);
      await cluster.ready();
    }
  });

  scenario("a pod that the API server would refuse costs no running one", async ({ cluster }) => {
    const [first] = await cluster.standbys();
    await cluster.patch({ podTemplate: { spec: { hostNetwork: true } } });
    expect((await cluster.becomes("Stalled")).message).toMatch(RegExp(`refused to replace Pod ${first}.*PodSecurity`));
    await cluster.patch({ podTemplate: null });
  });

  scenario("operations keep to runAt, timeout and cancel", { outages: 1 }, async ({ cluster, sandbox }) => {
    const failureOf = async (name: string) => trueCondition(await cluster.operationEnds(name), "Failed")?.reason;
    const inSeconds = (seconds: number) => new Date((Math.floor(Date.now() / 1000) + seconds) * 1000).toISOString();

    const never = await cluster.startOperation({ restart: {}, runAt: inSeconds(3600) });
    const runAt = inSeconds(5);
    cluster.mayRestart("postmaster", await cluster.primary());
    const { status } = await cluster.operate({ switchover: {}, runAt });
    expect(Date.parse(status!.startTime!)).toBeGreaterThanOrEqual(Date.parse(runAt));

    await sandbox.kube.patch(pgOperations, cluster.ref(never), { spec: { cancel: true } });
    expect(await failureOf(never)).toBe("Cancelled");

    const benchmark = { duration: "1h", clients: 1, scale: 1 };
    expect(await failureOf(await cluster.startOperation({ benchmark, timeout: "8s" }))).toBe("TimedOut");
    const leftOver = () => cluster.sql("select count(*) from pg_database where datname = 'howdah_benchmark'");
    await expect.poll(leftOver, { interval: 1000 }).toBe("0");
  });
});

scenario(
  "Surge updates a single instance with one switchover",
  { spec: { instances: 1, updates: { method: "Surge" } }, outages: 1 },
  async (trial) => {
    const { cluster } = trial;
    cluster.mayRestart("postmaster", "shop-1");
    const course = await courseOf(trial, () => cluster.patch({ resources: { requests: { cpu: "10m" } } }));
    expect(course).toEqual({ ended: ["shop-1"], promotions: 1, fewestUp: 1 });
  },
);
