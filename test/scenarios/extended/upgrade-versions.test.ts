import { expect } from "vitest";
import { scenario } from "../support/scenario.ts";
import { expectWholeOn, raise, upgrade, withImages } from "../support/upgrades.ts";

// 17 is laid out as Debian does it, and the others as conda-forge does.
for (const [from, to] of [
  [16, 17],
  [17, 18],
  [16, 18],
] as const) {
  for (const instances of [1, 3]) {
    const storage = { size: "1Gi", wal: instances === 1 && from === 16 ? { size: "1Gi" } : undefined };
    const spec = { instances, storage, postgres: { version: from, initdb: { dataChecksums: from !== 17 } } };
    const options = { spec, before: withImages(from, to), outages: 1 };
    scenario(`${from} to ${to} with ${instances} instances`, options, async (trial) => {
      const { cluster } = trial;
      await cluster.sql("create extension pg_stat_statements");
      const before = await cluster.members();
      await raise(cluster, to);

      const { phase, findings } = await upgrade(cluster);

      expect({ phase, findings }).toEqual({
        phase: "Complete",
        findings: [expect.stringContaining("Extension pg_stat_statements in postgres is at")],
      });
      await expectWholeOn(trial, to);
      expect(await cluster.sql("show data_checksums")).toBe(from === 17 ? "off" : "on");
      expect(await cluster.sql("select count(*) from pg_stats where tablename = 'ledger'", { database: "app" })).toBe(
        "1",
      );
      expect(await cluster.ready()).toMatchObject({
        postgresVersion: to,
        rollback: { version: from, claims: expect.arrayContaining(before) },
      });
      if (instances === 3) expect((await cluster.record())?.sync.required).toBe(1);

      await cluster.operate({ finishUpgrade: {}, clusterUID: (await cluster.object()).metadata.uid });
      await expect.poll(async () => (await cluster.claims()).length).toBe(storage.wal ? 2 : instances);
    });
  }
}
