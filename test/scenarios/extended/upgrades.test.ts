import { expect } from "vitest";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { another, backUp, expectAllOf, expectRestorable, idsIn, provideKeys, WITH_S3 } from "../support/backups.ts";
import { bareScenario, DEFAULT_SPEC, scenario } from "../support/scenario.ts";
import { expectWholeOn, raise, upgrade, versionOf, withImages } from "../support/upgrades.ts";

scenario(
  "all that stands in the way is found at once, and nothing stops",
  {
    spec: { instances: 1, postgres: { version: 17, parameters: { shared_preload_libraries: "vector" } } },
    before: withImages(18),
    // The restart without the library, and the upgrade.
    outages: 2,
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
