// Promotion without proof, and a record that is lost.
import { expect } from "vitest";
import { recordName } from "../../../src/api/names.ts";
import { configMaps } from "../../../src/api/resources.ts";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { stallsOn } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { moveOperatorTo } from "../support/operator-place.ts";
import { bareScenario, DEFAULT_SPEC, howdah, scenario } from "../support/scenario.ts";
import type { Trial } from "../support/trial.ts";

/** Leaves one standby running, which lacks commits that the two stopped members acknowledged. */
async function strandLaggard({ sandbox, cluster, ledger }: Pick<Trial, "sandbox" | "cluster" | "ledger">) {
  const primary = await cluster.primary();
  const [laggard, current] = (await cluster.standbys()) as [string, string];
  const node = await cluster.nodeOf(laggard);
  const others = [await cluster.nodeOf(primary), await cluster.nodeOf(current)];
  await moveOperatorTo(sandbox, node);

  await sandbox.powerOff(node);
  await ledger.advances(200);
  await Promise.all(others.map((other) => sandbox.powerOff(other)));
  await sandbox.powerOn(node);
  const waitingFor = async () => (await cluster.status())?.waitingFor?.what;
  await expect.poll(waitingFor, { timeout: 120_000 }).toContain(primary);
  return { primary, laggard, current, currentNode: others[1]! };
}

const isTrue = async (cluster: Cluster, type: "Available" | "Protected") =>
  (await cluster.condition(type))?.status === "True";

scenario(
  "a standby that is behind waits alone, and says for whom",
  { alone: true, outages: 1, waits: { agentWait: "10s" } },
  async (given) => {
    const { sandbox, cluster, ledger } = given;
    const { laggard, currentNode } = await strandLaggard(given);

    await stallsOn(cluster, "--accept-data-loss");
    expect([await isTrue(cluster, "Available"), await isTrue(cluster, "Protected")]).toEqual([false, false]);
    expect(await cluster.sql("select pg_is_in_recovery()", { member: laggard })).toBe("t");

    await sandbox.powerOn(currentNode);
    await ledger.resumes(120);
    expect(await ledger.missing()).toEqual([]);
  },
);

bareScenario(
  "a person forces a standby without proof to take over",
  { alone: true },
  async ({ sandbox, cluster, namespace }) => {
    await cluster.apply({ ...DEFAULT_SPEC, durability: "Preferred" });
    await cluster.ready();
    const ledger = await Ledger.open(await cluster.connection());
    try {
      const { laggard } = await strandLaggard({ sandbox, cluster, ledger });
      const failover = ["failover", "shop", "-n", namespace, "--to", laggard];
      await expect(howdah(failover)).rejects.toThrow("--accept-data-loss");

      await howdah([...failover, "--accept-data-loss"]);
      await ledger.resumes();
      expect(await cluster.primary()).toBe(laggard);
      const lost = await ledger.missing();
      expect(lost.length).toBeGreaterThanOrEqual(200);

      await sandbox.heal();
      await cluster.ready();
      expect(await cluster.primary()).toBe(laggard);
      expect(await ledger.missing()).toEqual(lost);
    } finally {
      ledger.stop();
    }
  },
);

scenario(
  "the primary dies just as a lagging standby rejoins",
  { alone: true, outages: 1, waits: { absentStandby: "8s" } },
  async ({ sandbox, cluster, ledger }) => {
    const primaryNode = await cluster.primaryNode();
    const [laggard] = (await cluster.standbys()) as [string];
    const node = await cluster.nodeOf(laggard);
    await sandbox.isolate(node);
    await cluster.sql("create table bulk as select generate_series(1, 1000000)");
    await expect.poll(async () => (await cluster.record())?.sync.members).not.toContain(laggard);

    await sandbox.rejoin(node);
    await expect.poll(async () => (await cluster.record())?.sync.members, { interval: 10 }).toContain(laggard);
    await sandbox.powerOff(primaryNode);

    await ledger.resumes();
    expect(await cluster.sql("select count(*) from bulk")).toBe("1000000");
  },
);

scenario(
  "the record is deleted, and later put back as it once was",
  { outages: 3 },
  async ({ cluster, ledger, kube }) => {
    const ref = cluster.ref(recordName(cluster.name));
    const first = (await cluster.record())!;
    const leadsAbove = (epoch: number) => async () => {
      const record = await cluster.record();
      return record?.lead.kind === "primary" && record.epoch > epoch;
    };

    cluster.mayRestart("postmaster", await cluster.primary());
    await kube.delete(configMaps, ref);
    await expect.poll(leadsAbove(first.epoch)).toBe(true);
    await ledger.resumes();
    await cluster.ready();

    const { data } = (await kube.get(configMaps, ref))!;
    await cluster.switchover();
    const { epoch } = (await cluster.record())!;
    cluster.mayRestart("postmaster", await cluster.primary());
    await kube.patch(configMaps, ref, { data });
    await expect.poll(leadsAbove(epoch)).toBe(true);
    expect(await cluster.record()).toMatchObject({ systemId: first.systemId });
  },
);
