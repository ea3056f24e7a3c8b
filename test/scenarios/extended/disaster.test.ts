import { expect } from "vitest";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { another, expectAllOf, provideKeys, restoreInPlace, WITH_S3 } from "../support/backups.ts";
import { stallsOn } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl } from "../support/scenario.ts";
import { FIRST_SITE, follow, leaderOf, SECOND_SITE, standsBy } from "../support/standby-cluster.ts";

const notes = (cluster: Cluster, member?: string) =>
  cluster.sql("select string_agg(note, ' ' order by note) from notes", { member }).catch(() => "");

async function expectNotes(cluster: Cluster, expected: string) {
  for (const member of await cluster.members()) await expect.poll(() => notes(cluster, member)).toBe(expected);
}

async function repairsOf(cluster: Cluster) {
  const logs = await Promise.all(
    (await cluster.members()).map((member) => kubectl(["logs", "-n", cluster.namespace, member, "-c", "postgres"])),
  );
  return (
    logs
      .join("\n")
      .match(/(clone|rewind) is done/g)
      ?.sort() ?? []
  );
}

bareScenario(
  "after a forced promotion the old site is rewound, and keeps what it drops",
  { seconds: 600 },
  async (stage) => {
    const { cluster: old, namespace } = stage;
    await old.apply({ ...DEFAULT_SPEC, ...FIRST_SITE, instances: 2 });
    await old.ready();
    await old.sql("create table notes as select 'both' as note");
    const spare = await another(stage, "spare", { ...SECOND_SITE, follow: follow(old) });
    await standsBy(spare);
    await expectNotes(spare, "both");

    // Both ways between the sites are cut, and the old one goes on taking writes.
    const heal = await spare.cutOff("spare-1", await old.pods());
    await spare.until("the source to be missed", ({ status }) => status?.following?.atRisk);
    await old.sql("insert into notes values ('old')");
    const xid = await old.sql("select xmin from notes where note = 'old'");
    await expect(howdah(["promote", "spare", "-n", namespace, "--timeout", "1s"])).rejects.toThrow(/--force.*is lost/s);
    expect(await howdah(["promote", "spare", "-n", namespace, "--force"])).toMatch(
      /Whatever the source wrote after .* is lost/,
    );
    await spare.sql("insert into notes values ('new')");

    await heal();
    for (const site of [old, spare]) await site.until("two writers to be seen", ({ status }) => status?.secondWriter);

    // The promoted site's old manifest comes back from Git, and changes nothing.
    await spare.patch({ follow: follow(old) });
    await stallsOn(spare, "the cluster has been promoted");
    const before = await repairsOf(old);
    old.mayRestart({ postmaster: 2 });
    await old.patch({ follow: follow(spare) });
    const { droppedWal } = await standsBy(old);
    await spare.patch({ follow: null });
    await spare.until("one writer", ({ status }) => !status?.secondWriter);
    await spare.ready();
    await expectNotes(old, "both new");
    expect(await repairsOf(old)).toEqual([...before, "rewind is done", "rewind is done"]);

    const { member, directory } = droppedWal![0]!;
    expect(
      await old.exec(member, ["sh", "-c", `pg_waldump --xid ${xid} ${directory}/0*[0-9A-F] 2>&1 | grep -c COMMIT`]),
    ).toBe("1");
    expect(await howdah(["status", "shop", "-n", namespace])).toContain(directory);
  },
);

bareScenario(
  "a standby cluster outlasts its leader, a rollout and its source's failover",
  { seconds: 700 },
  async (stage) => {
    const { cluster: source } = stage;
    await provideKeys(stage);
    await source.apply({ ...DEFAULT_SPEC, ...FIRST_SITE, ...WITH_S3, instances: 2 });
    await source.becomes("BackedUp");
    await source.ready();
    await source.sql("create table notes as select 'early' as note");
    const spare = await another(stage, "spare", { ...SECOND_SITE, instances: 2, follow: follow(source) });
    await standsBy(spare);
    const readers = "select count(*) from pg_stat_replication where application_name = 'howdah follower'";
    expect(await source.sql(readers)).toBe("1");

    const ledger = await Ledger.open(await source.connection());
    try {
      const first = await leaderOf(spare);
      await spare.exec(first, ["sh", "-c", "kill -STOP $(head -1 /var/lib/howdah/pgdata/postmaster.pid)"]);
      await spare.until(
        "another leader",
        ({ status }) => status?.following?.member && status.following.member !== first,
      );
      await standsBy(spare);
      await source.signal(await source.primary(), "postmaster");
      await ledger.resumes();
      await spare.patch({ postgres: { parameters: { shared_buffers: "40MB" } } });
      for (const member of await spare.members())
        await expect
          .poll(() => spare.sql("show shared_buffers", { member }).catch(() => ""), { timeout: 120_000 })
          .toBe("40MB");
      await ledger.advances(100);
    } finally {
      ledger.stop();
    }
    const time = await source.sql(`select to_char(now() at time zone 'utc', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`);
    await source.sql("insert into notes values ('late')");
    await expectNotes(spare, "early late");
    await standsBy(spare);
    await expectAllOf(spare, ledger);

    // The standby cluster now has the only copy of that row, so it is not rewound unasked.
    await source.ready();
    await restoreInPlace(source, { repository: "offsite", target: { time } });
    await stallsOn(spare, "the source was restored", "a new copy is needed");
    await expectNotes(spare, "early late");
    await spare.operate({ rebuild: { member: (await spare.status())!.following!.member! } });
    await expectNotes(spare, "early");
    await standsBy(spare);
  },
);
