import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { SHUTDOWN_DEADLINE_MS } from "../../../src/rules/ha/timing.ts";
import type { Cluster } from "../support/cluster.ts";
import type { ScenarioSandbox } from "../support/sandbox.ts";
import { bareScenario, DEFAULT_SPEC, scenario } from "../support/scenario.ts";

/** That nothing is killed at a deadline can only be seen by outlasting the deadline. */
const outlast = (deadlineMs: number) => sleep(deadlineMs + 5000);

async function stopCheckpointer(sandbox: ScenarioSandbox, cluster: Cluster) {
  const processes = sandbox.processesOf(await cluster.pod("shop-1"));
  const checkpointer = processes.find((process) => commandLineOf(process).join().includes("checkpointer"));
  return sandbox.signal(checkpointer!.pid, "SIGSTOP");
}

scenario(
  "a single instance whose checkpointer stands still keeps its unlogged rows",
  { spec: { instances: 1 }, seconds: 400, outages: 2 },
  async ({ sandbox, cluster, ledger }) => {
    await cluster.sql("create unlogged table scratch as select generate_series(1, 1000)");
    const rows = () => cluster.sql("select count(*) from scratch");
    cluster.mayRestart({ postmaster: 1, pod: 1 }, "shop-1");

    // A restart in place waits for its checkpoint, and serves meanwhile.
    let resume = await stopCheckpointer(sandbox, cluster);
    await cluster.patch({ postgres: { parameters: { max_connections: 150 } } });
    await cluster.until("the restart", ({ status }) => status?.waitingFor?.what === "shop-1 to restart");
    await outlast(SHUTDOWN_DEADLINE_MS);
    await ledger.resumes(5);
    expect(cluster.restarts()["shop-1"]?.postmaster).toBe(0);
    await resume();
    await cluster.ready();
    expect([await cluster.sql("show max_connections"), await rows()]).toEqual(["150", "1000"]);

    // A new pod waits for longer than the usual grace period.
    resume = await stopCheckpointer(sandbox, cluster);
    const operation = await cluster.startOperation({ restart: {} });
    await expect.poll(async () => (await cluster.pod("shop-1")).metadata.deletionTimestamp).toBeDefined();
    await outlast((await cluster.pod("shop-1")).spec!.terminationGracePeriodSeconds! * 1000);
    await resume();
    await cluster.operationEnds(operation);
    await cluster.ready();
    expect(cluster.restarts()["shop-1"]?.pod).toBe(1);
    expect(await rows()).toBe("1000");
  },
);

const waits = { hibernation: "5s", stuckCheckpoint: "2s" };

bareScenario("hibernation waits for a slow shutdown", { waits }, async ({ sandbox, cluster }) => {
  await cluster.apply({ ...DEFAULT_SPEC, instances: 1 });
  await cluster.ready();
  await cluster.sql("create unlogged table scratch as select generate_series(1, 1000)");

  const resume = await stopCheckpointer(sandbox, cluster);
  await cluster.patch({ hibernate: true });
  await expect.poll(async () => (await cluster.reports())["shop-1"]?.state).toBe("Stopping");
  await outlast(SHUTDOWN_DEADLINE_MS);
  expect((await cluster.pod("shop-1")).metadata.deletionTimestamp).toBeUndefined();
  expect(await cluster.condition("Stalled")).toMatchObject({ status: "False" });
  await resume();
  await cluster.ready();

  await cluster.patch({ hibernate: false });
  await cluster.ready();
  expect(await cluster.sql("select count(*) from scratch")).toBe("1000");
});
