// Long operations, and what may happen beside them.
import { expect } from "vitest";
import { pgOperations } from "../../../src/api/kinds.ts";
import { holdJobAt } from "../support/backups.ts";
import { connect, SOON } from "../support/clients.ts";
import { sharedCluster } from "../support/scenario.ts";
import { expectWholeOn, raise, startUpgrade, withImages } from "../support/upgrades.ts";

sharedCluster({ spec: { instances: 2 }, before: withImages(18) }, (scenario) => {
  scenario("vacuum and benchmark run on the primary", async ({ cluster }) => {
    await cluster.sql(`create database "a=b c"`);
    await cluster.operate({ vacuum: { databases: ["app", "a=b c"] } });
    const counts = "select vacuum_count, analyze_count from pg_stat_user_tables where relname = 'ledger'";
    expect(await cluster.sql(counts, { database: "app" })).toBe("1|1");
    await expect(cluster.operate({ vacuum: { databases: ["missing"] } })).rejects.toThrow(
      "there is no database missing",
    );

    const { status } = await cluster.operate({ benchmark: { duration: "2s", scale: 1 } });
    expect(status?.benchmark?.transactions).toBeGreaterThan(0);
    expect(await cluster.sql("select count(*) from pg_database where datname = 'howdah_benchmark'")).toBe("0");
    await expect(cluster.operate({ benchmark: { scale: 1000 } })).rejects.toThrow("more than half of the free space");
  });

  scenario(
    "a switchover does not wait for a vacuum, which goes on at the new primary",
    { outages: 1 },
    async ({ cluster }) => {
      // The lock holds the vacuum up for as long as this primary runs.
      const holder = await connect(await cluster.connection());
      await holder.query("create table held (n int)");
      await holder.query("begin; lock table held in share update exclusive mode");
      const vacuum = await cluster.startOperation({ vacuum: { databases: ["app"] } });
      const blocked =
        "select count(*) from pg_stat_activity where wait_event = 'relation' and query ilike 'vacuum%held%'";
      await expect.poll(() => cluster.sql(blocked), SOON).toBe("1");

      const [standby] = await cluster.standbys();
      await cluster.switchover(standby);

      expect((await cluster.operationEnds(vacuum)).status).toMatchObject({ phase: "Complete" });
      expect(await cluster.primary()).toBe(standby);
      const vacuumed = "select vacuum_count from pg_stat_user_tables where relname = 'held'";
      expect(await cluster.sql(vacuumed, { database: "app" })).toBe("1");
    },
  );

  scenario("a switchover does not wait for an upgrade's copy", { outages: 1 }, async (trial) => {
    const { cluster } = trial;
    await raise(cluster, 18);
    const check = await startUpgrade(cluster, { checkOnly: true });
    const resume = await holdJobAt(trial, "howdah-clone");
    await cluster.switchover();
    await resume();
    expect((await cluster.operationEnds(check)).status).toMatchObject({ phase: "Complete" });
    await cluster.patch({ postgres: { version: 17 } });
  });

  scenario("cancelling an upgrade while the cluster is stopped brings it back", { outages: 1 }, async (trial) => {
    const { cluster, kube } = trial;
    await raise(cluster, 18);
    const name = await startUpgrade(cluster);
    await holdJobAt(trial, "--no-sync", "pg_upgrade");
    await kube.patch(pgOperations, cluster.ref(name), { spec: { cancel: true } });
    expect((await cluster.operationEnds(name)).status?.phase).toBe("Failed");
    await expectWholeOn(trial, 17);
    await cluster.patch({ postgres: { version: 17 } });
    await expect.poll(async () => (await cluster.claims()).length).toBe(2);
  });
});
