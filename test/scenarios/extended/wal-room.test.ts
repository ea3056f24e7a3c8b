import { expect } from "vitest";
import { paths } from "../../../src/wire/pod.ts";
import { ownStore, provideKeys, repositoryOf, writeSegments } from "../support/backups.ts";
import type { Cluster } from "../support/cluster.ts";
import { DEFAULT_SPEC, scenario } from "../support/scenario.ts";

const BUSYBOX = `${paths.toolkit}/bin/busybox`;

/** Adds a file that leaves this share of the volume free, as data would. */
function leave(cluster: Cluster, member: string, percent: number) {
  const { volume } = paths;
  const fill = `set -- $(${BUSYBOX} stat -f -c '%b %a %S' ${volume})
    bytes=$((($2 - $1 * ${percent} / 100) * $3))
    [ $bytes -le 0 ] || ${BUSYBOX} fallocate -l $bytes $(${BUSYBOX} mktemp ${volume}/filler.XXXXXX)`;
  return cluster.exec(member, ["sh", "-ec", fill]);
}

const clear = (cluster: Cluster, member: string) => cluster.exec(member, ["sh", "-c", `rm ${paths.volume}/filler.*`]);

const makeSlot = (cluster: Cluster, member: string, name: string) =>
  cluster.sql(`select pg_create_physical_replication_slot('${name}', true)`, { member });

const slotStatus = (cluster: Cluster, member: string, name: string) =>
  cluster.sql(`select wal_status from pg_replication_slots where slot_name = '${name}'`, { member });

scenario(
  "holds on WAL yield before a volume that is mostly data fills",
  { spec: { instances: 2 }, before: provideKeys, seconds: 400 },
  async ({ cluster, ledger }) => {
    const { store, offsite } = await ownStore();
    await cluster.patch({ backups: { repositories: [offsite as never] } });
    await cluster.becomes("BackedUp");
    const [primary, standby] = [await cluster.primary(), (await cluster.standbys())[0]!];
    const show = (name: string) => cluster.sql(`show ${name}`);
    const ample = await show("max_slot_wal_keep_size");

    // The store is down, and somebody has forgotten a slot on each member.
    for (const member of [primary, standby]) {
      await leave(cluster, member, 22);
      await makeSlot(cluster, member, "forgotten");
    }
    store.stop();
    await writeSegments(cluster, 24);
    await ledger.resumes();
    for (const member of [primary, standby]) expect(await slotStatus(cluster, member, "forgotten")).toBe("lost");
    await cluster.until("the gap to show", async () => (await cluster.condition("BackedUp"))?.reason === "Gap");
    await store.start();
    await cluster.becomes("BackedUp");
    expect((await repositoryOf(cluster)).windows).toMatchObject([{}, { open: true }]);

    // With room again the limit is as it was. Then data grows, while next to no WAL is written.
    for (const member of [primary, standby]) await clear(cluster, member);
    await expect.poll(() => show("max_slot_wal_keep_size")).toBe(ample);
    await makeSlot(cluster, primary, "outgrown");
    await writeSegments(cluster, 10);
    expect(await slotStatus(cluster, primary, "outgrown")).not.toBe("lost");
    await leave(cluster, primary, 8);
    await expect.poll(() => slotStatus(cluster, primary, "outgrown")).toBe("lost");
    await clear(cluster, primary);

    // A standby removes WAL only at its primary's checkpoints.
    const usual = await expect
      .poll(() => show("max_slot_wal_keep_size"))
      .toBe(ample)
      .then(() => show("max_wal_size"));
    await leave(cluster, standby, 12);
    await expect.poll(() => show("max_wal_size")).not.toBe(usual);
    await writeSegments(cluster, 20);
    await clear(cluster, standby);
  },
);

scenario(
  "a slot with no limit yields before a WAL volume fills",
  {
    spec: {
      instances: 1,
      storage: { size: "1Gi", wal: { size: "512Mi" } },
      postgres: { ...DEFAULT_SPEC.postgres, parameters: { max_slot_wal_keep_size: -1, max_wal_size: "1GB" } },
    },
  },
  async ({ cluster, ledger }) => {
    await makeSlot(cluster, "shop-1", "forgotten");
    await writeSegments(cluster, 40);
    await ledger.resumes();
    expect(await slotStatus(cluster, "shop-1", "forgotten")).toBe("lost");
  },
);
