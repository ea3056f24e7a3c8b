import { expect } from "vitest";
import { pgOperations } from "../../../src/api/kinds.ts";
import { labels } from "../../../src/api/names.ts";
import { pods } from "../../../src/api/resources.ts";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import {
  another,
  backUp,
  expectAllOf,
  expectRestorable,
  holdJobAt,
  idsIn,
  provideKeys,
  WITH_S3,
} from "../support/backups.ts";
import { moveOperatorTo } from "../support/operator-place.ts";
import { bareScenario, DEFAULT_SPEC, scenario, waitFor } from "../support/scenario.ts";
import { expectWholeOn, raise, startUpgrade, upgrade, versionOf, withImages } from "../support/upgrades.ts";

// 17 is laid out as Debian does it, and the others as conda-forge does.
for (const [from, to] of [
  [16, 17],
  [17, 18],
  [16, 18],
] as const) {
  for (const instances of [1, 3]) {
    const storage = { size: "1Gi", wal: instances === 1 && from === 16 ? { size: "1Gi" } : undefined };
    const spec = { instances, storage, postgres: { version: from, initdb: { dataChecksums: from !== 17 } } };
    scenario(`${from} to ${to} with ${instances} instances`, { spec, before: withImages(from, to) }, async (trial) => {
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

scenario(
  "all that stands in the way is found at once, and nothing stops",
  {
    spec: { instances: 1, postgres: { version: 17, parameters: { shared_preload_libraries: "vector" } } },
    before: withImages(18),
  },
  async (trial) => {
    const { cluster, ledger } = trial;
    await cluster.sql(
      `create extension vector; create table odd (p regproc); create table words (w text collate "en-x-icu" primary key)`,
    );
    await cluster.sql("create unlogged table cache (n int)");
    await cluster.sql("create database english template template0 locale 'en_US.UTF-8'");
    await raise(cluster, 18);

    const { phase, findings } = (await cluster.operationEnds(await cluster.startOperation({ majorUpgrade: {} })))
      .status!;

    expect(phase).toBe("Failed");
    for (const finding of [
      /lacks the extension vector/,
      /lacks the libc locale en_US/,
      /refuses the configuration.*vector/,
      /pg_upgrade: .*reg\*.*public.odd/,
      /version .* of the icu locale en/,
      /empty afterwards: postgres.public.cache/,
    ]) {
      expect(findings).toContainEqual(expect.stringMatching(finding));
    }
    expect(cluster.watch.needless()).toEqual([]);

    await cluster.patch({ postgres: { version: 16 } });
    expect((await cluster.becomes("Stalled")).message).toContain("cannot open the data of a newer version");
    await cluster.sql(
      "drop extension vector; drop table odd; alter table cache set logged; insert into words values ('a'), ('B')",
    );
    await cluster.sql("drop database english");
    cluster.mayRestart("postmaster");
    await cluster.patch({ postgres: { version: 17, parameters: { shared_preload_libraries: null } } });
    await cluster.ready();
    await ledger.resumes();

    await raise(cluster, 18);
    expect(await upgrade(cluster, { checkOnly: true, reindex: true })).toMatchObject({
      phase: "Complete",
      findings: [expect.stringContaining("built again")],
    });
    expect(await versionOf(cluster)).toBe(17);
    expect(await upgrade(cluster, { reindex: true })).toMatchObject({ phase: "Complete" });
    await expectWholeOn(trial, 18);
  },
);

bareScenario(
  "an upgrade is rolled back, and backups from before and after it restore",
  { seconds: 500 },
  async (stage) => {
    const { cluster } = stage;
    await Promise.all([withImages(18)(stage), provideKeys(stage)]);
    await cluster.apply({ ...DEFAULT_SPEC, ...WITH_S3 });
    await cluster.ready();
    const old = await Ledger.open(await cluster.connection());
    await old.advances(100).finally(() => old.stop());
    await backUp(cluster, {}, "before");
    await raise(cluster, 18);
    expect(await upgrade(cluster)).toMatchObject({ phase: "Complete" });
    const dropped = await Ledger.open(await cluster.connection());
    await dropped.advances(100).finally(() => dropped.stop());
    await backUp(cluster, {}, "after");

    const from = { cluster: "shop" };
    const [earlier, later] = [
      await another(stage, "earlier", { bootstrap: { restore: { from, target: { backup: "before" } } } }),
      await another(stage, "later", { postgres: { version: 18 }, bootstrap: { restore: { from } } }),
    ];
    await Promise.all([earlier.ready(), later.ready()]);
    await expectAllOf(earlier, old);
    await expectAllOf(later, dropped);
    await Promise.all([earlier.delete(), later.delete()]);

    const { status } = await cluster.operate({
      rollbackUpgrade: {},
      clusterUID: (await cluster.object()).metadata.uid,
    });
    expect(status?.message).toMatch(/Every write from \S+, when PostgreSQL 18 took over, to \S+ is dropped/);
    await cluster.patch({ postgres: { version: 17 } });
    expect(await cluster.ready()).toMatchObject({ postgresVersion: 17, members: [{ name: "shop-1" }, {}, {}] });
    await expectAllOf(cluster, old);
    const ids = await idsIn(cluster);
    expect(dropped.around(Infinity).before.filter((id) => ids.has(id))).toEqual([]);

    await cluster.becomes("BackedUp");
    await expectRestorable({ ...stage, ledger: old });
    await expect.poll(async () => (await cluster.claims()).length).toBe(3);
  },
);

scenario(
  "a cancellation while the cluster is stopped brings it back",
  { spec: { instances: 2 }, before: withImages(18) },
  async (trial) => {
    const { cluster, kube } = trial;
    await raise(cluster, 18);
    const name = await startUpgrade(cluster);
    await holdJobAt(trial, "--no-sync", "pg_upgrade");
    await kube.patch(pgOperations, cluster.ref(name), { spec: { cancel: true } });
    expect((await cluster.operationEnds(name)).status?.phase).toBe("Failed");
    await expectWholeOn(trial, 17);
    await cluster.patch({ postgres: { version: 17 } });
    await expect.poll(async () => (await cluster.claims()).length).toBe(2);
  },
);

const STEPS = [
  "Copy the data",
  "Check it",
  "Stop the present",
  "Run pg_upgrade",
  "Start the new",
  "Clone the standbys",
];
for (const step of STEPS) {
  scenario(
    `a power cut during "${step}" ends in one version, whole`,
    { spec: { instances: 2, durability: "Required" }, before: withImages(18), seconds: 400 },
    async (trial) => {
      const { sandbox, cluster, kube, namespace } = trial;
      await moveOperatorTo(sandbox, await cluster.primaryNode());
      await raise(cluster, 18);
      const name = await startUpgrade(cluster);
      await waitFor("the job to run", async () => {
        const { items } = await kube.list(pods, { namespace, labelSelector: `${labels.component}=job` });
        return items.some((pod) => sandbox.processesOf(pod).length > 0);
      });
      const hasBegun = async () =>
        (await kube.get(pgOperations, cluster.ref(name)))?.status?.steps?.find((each) => each.name.startsWith(step))
          ?.state;
      await expect.poll(hasBegun, { interval: 20, timeout: 120_000 }).toMatch(/Running|Done/);

      await Promise.all(sandbox.nodes.map((node) => sandbox.powerOff(node)));
      await sandbox.heal();

      const version = (await cluster.operationEnds(name, 240)).status?.phase === "Complete" ? 18 : 17;
      trial.note(`it ends on ${version}`);
      await cluster.patch({ postgres: { version } });
      await expectWholeOn(trial, version);
    },
  );
}

scenario("vacuum and benchmark run on the primary", { spec: { instances: 1 } }, async ({ cluster }) => {
  await cluster.sql(`create database "a=b c"`);
  await cluster.operate({ vacuum: { databases: ["app", "a=b c"] } });
  const counts = "select vacuum_count, analyze_count from pg_stat_user_tables where relname = 'ledger'";
  expect(await cluster.sql(counts, { database: "app" })).toBe("1|1");
  await expect(cluster.operate({ vacuum: { databases: ["missing"] } })).rejects.toThrow("there is no database missing");

  const { status } = await cluster.operate({ benchmark: { duration: "2s", scale: 1 } });
  expect(status?.benchmark?.transactions).toBeGreaterThan(0);
  expect(await cluster.sql("select count(*) from pg_database where datname = 'howdah_benchmark'")).toBe("0");
  await expect(cluster.operate({ benchmark: { scale: 1000 } })).rejects.toThrow("more than half of the free space");
});
