// How corrupt pages show. test/postgres/retention.test.ts has what backups, restores and retention do about them.
import { expect } from "vitest";
import { paths } from "../../../src/wire/pod.ts";
import { backupEnds, backUp, OFFSITE, provideKeys, startBackup } from "../support/backups.ts";
import { howdah, scenario } from "../support/scenario.ts";

scenario(
  "corrupt pages stall the cluster, name the last clean backup, and clear once the table is gone",
  {
    spec: { instances: 1, backups: { repositories: [{ ...OFFSITE, retention: { full: 1 } }] } } as never,
    before: provideKeys,
  },
  async ({ cluster, namespace }) => {
    const app = { database: "app" };
    await cluster.becomes("BackedUp");
    await cluster.sql("create table cold as select n, repeat('x', 100) from generate_series(1, 5000) as n", app);
    await cluster.sql("vacuum (freeze, analyze) cold", app);
    const clean = await backUp(cluster);
    const file = `${paths.data}/${await cluster.sql("select pg_relation_filepath('cold')", app)}`;
    await cluster.exec("shop-1", ["sh", "-c", `printf junk | dd of=${file} bs=1 seek=50000 conv=notrunc`]);

    expect(await backupEnds(cluster, await startBackup(cluster))).toMatchObject({
      phase: "Failed",
      damaged: true,
      message: expect.stringContaining("table public.cold in database app"),
    });
    const stalled = await cluster.becomes("Stalled");
    expect(stalled).toMatchObject({ reason: "CorruptPages", message: expect.stringContaining("public.cold") });
    expect(stalled.message).toContain(`${clean.label}, is kept`);
    expect(await cluster.condition("BackedUp")).toMatchObject({ status: "False", reason: "CorruptPages" });
    expect(await howdah(["backups", "shop", "-n", namespace])).toContain("full, corrupt");

    await cluster.sql("drop table cold", app);
    await cluster.becomes("BackedUp");
    await cluster.becomes("Stalled", false);
  },
);
