// The harness must notice what it claims to check.
import { expect, test } from "vitest";
import { scenario } from "../support/scenario.ts";
import { runTrial } from "../support/trial.ts";

const SLOW = { timeout: 400_000 };
const SINGLE = { spec: { instances: 1 }, alone: false };

test("a lost commit fails a scenario", SLOW, async () => {
  const trial = runTrial("expected: a lost commit", SINGLE, ({ cluster }) =>
    cluster.sql("delete from ledger where ctid = '(0,1)'", { database: "app" }),
  );
  await expect(trial).rejects.toThrow(/^1 of \d+ acknowledged commits are lost/);
});

test("a restart and an outage that are not allowed fail a scenario", SLOW, async () => {
  const trial = runTrial("expected: a needless restart", SINGLE, async ({ sandbox, cluster }) => {
    sandbox.signal(cluster.watch.pidOf("shop-1", "postmaster")!, "SIGKILL");
    await expect.poll(() => cluster.restarts()["shop-1"]?.postmaster, { timeout: 60_000 }).toBe(1);
  });
  await expect(trial).rejects.toThrow(
    "Restarted with no reason: the postmaster of shop-1 (1×, 0 allowed). 1 outages, 0 allowed",
  );
});

scenario(
  "a commit whose wait for a standby is cancelled is no acknowledgement",
  { spec: { instances: 2, durability: "Required" }, outages: 1 },
  async ({ sandbox, cluster, ledger }) => {
    const node = await cluster.primaryNode();
    const { status } = await cluster.pod(await cluster.primary());
    const standbys = await Promise.all((await cluster.standbys()).map((member) => cluster.pod(member)));
    const matches = standbys.map((pod) => `ip saddr ${status?.podIP} ip daddr ${pod.status?.podIP} tcp sport 5432`);
    const waiting = "from pg_stat_activity where application_name = 'ledger' and wait_event = 'SyncRep'";

    await sandbox.dropPackets(node, ...matches);
    await expect.poll(async () => Number(await cluster.sql(`select count(*) ${waiting}`))).toBeGreaterThan(4);
    const { acknowledged } = ledger;
    expect(await cluster.sql(`select bool_and(pg_cancel_backend(pid)) ${waiting}`)).toBe("t");

    await expect.poll(async () => Number(await cluster.sql(`select count(*) ${waiting}`))).toBeGreaterThan(4);
    expect(ledger.acknowledged).toBe(acknowledged);
  },
);
