import { expect } from "vitest";
import { backUp, expectRestorable, repositoryOf } from "../support/backups.ts";
import { scenario } from "../support/scenario.ts";

scenario(
  "a volume repository loses each node in turn",
  {
    spec: {
      failover: { replaceAfter: "5s" },
      backups: { repositories: [{ name: "local", volume: { size: "1Gi", copies: 2 } }] },
    },
    alone: true,
    // The primary may be on each node when its turn comes.
    outages: 3,
    seconds: 900,
  },
  async (trial) => {
    const { sandbox, cluster, ledger } = trial;
    const currentCopies = async () =>
      (await repositoryOf(cluster)).copies!.filter(({ current }) => current).map(({ node }) => node);
    await expect.poll(currentCopies).toHaveLength(2);
    const [first] = (await repositoryOf(cluster)).backups!;

    for (const node of sandbox.nodes) {
      await sandbox.powerOff(node);
      await ledger.resumes();
      await backUp(cluster, { type: "incremental" });
      await expectRestorable(trial);

      const elsewhere = async () => (await currentCopies()).filter((each) => each !== node);
      await expect.poll(elsewhere, { timeout: 120_000 }).toHaveLength(2);
      const wal = "select sum(size) < 0.4 * 2 ^ 30 from pg_ls_waldir()";
      expect(await cluster.sql(wal)).toBe("t");
      await sandbox.powerOn(node);
      const places = async () => (await cluster.status())!.members!.map((member) => member.node).sort();
      await expect.poll(places, { timeout: 120_000 }).toEqual(sandbox.nodes);
      await cluster.ready();
    }

    // Every node has been lost once, and the history is still there.
    const { copies, windows } = await repositoryOf(cluster);
    expect(copies).toMatchObject([{ current: true }, { current: true }]);
    expect(windows).toHaveLength(1);
    expect(Date.parse(windows![0]!.from)).toBeLessThan(Date.parse(first!.completionTime) + 10_000);
  },
);
