import { expect } from "vitest";
import { labels } from "../../../src/api/names.ts";
import { claims, customResourceDefinitions } from "../../../src/api/resources.ts";
import { SNAPSHOT_GROUP, volumeSnapshots } from "../../../src/api/snapshots.ts";
import { another, backUp, backupEnds, expectStateAt, moment } from "../support/backups.ts";
import { OFFSITE, provideKeys, restoreInPlace, startBackup } from "../support/backups.ts";
import { Cluster } from "../support/cluster.ts";
import { prepareTables, underPgbench } from "../support/pgbench.ts";
import { Replicas } from "../support/replicas.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl, scenario, waitFor } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";
import { expectWholeOn, raise, startUpgrade, withImages } from "../support/upgrades.ts";

const APART = { size: "1Gi", wal: { size: "1Gi" }, tablespaces: [{ name: "cold", size: "512Mi" }] };
const SOON = { timeout: 120_000, interval: 500 };
const inApp = { database: "app" };

/** pgbench adds each amount to a table on the tablespace, and to two on the data volume. */
const IS_BALANCED = `select (select sum(abalance) from pgbench_accounts) = all (array[
  (select sum(tbalance) from pgbench_tellers), (select sum(delta) from pgbench_history)])`;

const steer = ({ namespace }: Stage, setting: string) =>
  kubectl(["annotate", "--overwrite", "namespace", namespace, `sandbox.howdah.dev/snapshot-${setting}`]);

const takenOf = async (cluster: Cluster) => (await cluster.status())?.snapshots?.taken ?? [];

async function namesOfSnapshots({ kube, namespace, name }: Cluster) {
  const { items } = await kube.list(volumeSnapshots, { namespace, labelSelector: `${labels.cluster}=${name}` });
  return items.map(({ metadata }) => metadata.name);
}

const logOf = ({ namespace }: Cluster, pod: string) => kubectl(["logs", "-n", namespace, pod, "-c", "postgres"]);

async function expectSound(cluster: Cluster, member?: string) {
  const amcheck = ["pg_amcheck", "-U", "postgres", "--all", "--install-missing", "--heapallindexed"];
  await cluster.exec(member ?? (await cluster.primary()), amcheck);
  expect(await cluster.sql(IS_BALANCED, { ...inApp, member })).toBe("t");
}

scenario(
  "a snapshot under load, of data, WAL and a tablespace, restores to a time and passes a drill",
  {
    spec: { instances: 2, storage: APART, backups: { repositories: [OFFSITE], snapshots: {} } },
    before: provideKeys,
    seconds: 900,
    // The restore in place.
    outages: 1,
  },
  async (trial) => {
    const { cluster, ledger } = trial;
    const { uri = "" } = await cluster.secret();
    await cluster.until("the tablespace", ({ status }) => status?.tablespaces?.[0]?.state === "Ready");
    await prepareTables(uri);
    await cluster.sql("alter table pgbench_accounts set tablespace cold", inApp);
    await cluster.becomes("BackedUp");
    await steer(trial, "cut-after=3s");

    let target!: Awaited<ReturnType<typeof moment>>;
    await underPgbench(uri, ["--client=2", "--rate=100"], async () => {
      const name = await startBackup(cluster, { type: "snapshot" });
      // So no two volumes are cut after the same checkpoint.
      while ((await takenOf(cluster)).length === 0)
        for (const member of await cluster.members()) await cluster.sql("checkpoint", { member });
      expect(await backupEnds(cluster, name)).toMatchObject({ phase: "Complete", type: "snapshot" });
      target = await moment(ledger);
    });
    const [taken] = await takenOf(cluster);
    expect(taken).toMatchObject({ member: (await cluster.standbys())[0], ready: true, current: true });
    expect(await namesOfSnapshots(cluster)).toEqual(taken!.volumeSnapshots);
    expect(taken!.volumeSnapshots).toHaveLength(3);

    const { drill } = (await cluster.operate({ verifyBackup: {} }, 300)).status!;
    expect(drill!.message).toContain(`snapshot ${taken!.label} passes`);

    const restore = { from: { cluster: "shop" }, target: { time: target.time } };
    const past = await another(trial, "past", { storage: APART, bootstrap: { restore } });
    expect((await past.ready(300)).restoredFrom).toContain(`snapshot ${taken!.label}`);
    await expectStateAt(past, ledger, target.at);
    await expectSound(past);
    await past.delete();

    cluster.mayRestart("pod");
    const inPlace = await restoreInPlace(cluster, {});
    expect(inPlace.message).toContain("serves the restored data");
    expect((await cluster.events()).map(({ message }) => message).join()).toContain(
      `Snapshot ${taken!.label} is restored`,
    );
    await cluster.ready();
    await expectSound(cluster);
    expect(await takenOf(cluster)).toMatchObject([{ current: false }]);
  },
);

scenario(
  "clones, members and replicas start from snapshots, and fall back when those fail",
  {
    spec: { instances: 1, backups: { snapshots: {} } },
    waits: { snapshotError: "2s", snapshotWait: "20s" },
    seconds: 900,
  },
  async (trial) => {
    const { cluster, ledger } = trial;
    const clone = async (name: string) => {
      const { before } = ledger.around(performance.now());
      const copy = await another(trial, name, { bootstrap: { clone: { cluster: "shop" } } });
      await copy.ready(200);
      const missing = `select count(*) from unnest('{${before.slice(-200).join()}}'::text[]) as wanted
        where wanted not in (select id::text from ledger)`;
      expect(await copy.sql(missing, inApp)).toBe("0");
      return copy;
    };

    const copy = await clone("copy");
    expect((await copy.status())!.restoredFrom).toMatch(/^snapshot new-/);
    expect(await copy.sql("select count(*) from pg_replication_slots")).toBe("0");
    await expect.poll(() => namesOfSnapshots(cluster), SOON).toEqual([]);
    await copy.delete();

    await cluster.patch({ instances: 2 });
    await cluster.ready(200);
    expect(await logOf(cluster, "shop-2")).toContain("starts from snapshot");
    const replicas = await Replicas.of(cluster, "shop-bi", { instances: 1 });
    const [replica] = await replicas.ready();
    for (const name of ["shop-2", replica!]) {
      expect(await logOf(cluster, name)).toContain("starts from snapshot");
      expect(await logOf(cluster, name)).not.toContain("clone: of");
    }
    await replicas.delete();

    await steer(trial, "fails=restore");
    const unbound = await clone("unbound");
    expect((await unbound.status())!.restoredFrom).toContain("the primary of");
    await unbound.delete();

    await steer(trial, "fails=cut");
    expect((await (await clone("streamed")).status())!.restoredFrom).toContain("the primary of");
    await cluster.patch({ instances: 3 });
    await cluster.ready(300);
    expect(await cluster.members()).toEqual(["shop-1", "shop-2", "shop-4"]);
    expect((await backupEnds(cluster, await startBackup(cluster, { type: "snapshot" }))).message).toContain("3 times");
    await expect.poll(() => namesOfSnapshots(cluster), SOON).toEqual([]);
  },
);

scenario(
  "with no repository, scheduled snapshots are no backup, are pruned, and restore by name",
  { spec: { instances: 1, backups: { snapshots: { schedule: "@daily", keep: 1 } } }, seconds: 600 },
  async (trial) => {
    const { cluster, ledger, sandbox, namespace } = trial;
    await expect.poll(() => takenOf(cluster), SOON).toMatchObject([{ member: "shop-1", ready: true }]);
    expect(await cluster.condition("BackedUp")).toMatchObject({ status: "False" });

    await steer(trial, "ready-after=3s");
    const asked = performance.now();
    await howdah(["backup", "shop", "--type", "snapshot", "--name", "release", "-n", namespace]);
    const taken = performance.now();
    await ledger.advances(100);
    await expect.poll(() => takenOf(cluster), SOON).toMatchObject([{ name: "release" }]);
    expect(await howdah(["backups", "shop", "-n", namespace])).toContain("release");

    await howdah(["restore", "shop", "--into", "then", "--backup", "release", "-n", namespace]);
    const then = new Cluster(sandbox, namespace, "then");
    then.watch.stop();
    await expectStateAt(then, ledger, asked, taken);

    await then.patch({ backups: { snapshots: {} } });
    await backUp(then, { type: "snapshot" }, "before-the-drop");
    await then.sql("drop table ledger", inApp);
    expect(await restoreInPlace(then, { target: { backup: "before-the-drop" } })).toMatchObject({ phase: "Complete" });
    await expectStateAt(then, ledger, asked, taken);
  },
);

scenario(
  "a major upgrade is rehearsed on a snapshot, and the old version's snapshots are not current after it",
  {
    spec: { instances: 1, storage: APART, backups: { snapshots: { schedule: "@daily" } } },
    before: withImages(18),
    seconds: 600,
    outages: 1,
  },
  async (trial) => {
    const { cluster } = trial;
    await cluster.until("the tablespace", ({ status }) => status?.tablespaces?.[0]?.state === "Ready");
    await cluster.sql("create table old tablespace cold as select generate_series(1, 1000) as n");
    await raise(cluster, 18);
    const operation = await startUpgrade(cluster);
    const rehearsal = await waitFor(
      "the rehearsal",
      async () => /.*The rehearsal has passed/s.exec(await logOf(cluster, "shop-2.job").catch(() => ""))?.[0],
      { seconds: 300 },
    );
    expect(rehearsal).not.toContain("clone: of");
    expect((await cluster.operationEnds(operation, 300)).status).toMatchObject({ phase: "Complete" });
    await expectWholeOn(trial, 18);
    expect(await cluster.sql("select count(*) from old")).toBe("1000");
    await expect
      .poll(() => takenOf(cluster), SOON)
      .toMatchObject([
        { postgresVersion: 17, current: false },
        { postgresVersion: 18, current: true },
      ]);
  },
);

bareScenario(
  "with no snapshot CRD a cluster serves and says so, and takes one once that comes",
  { alone: true },
  async ({ cluster, sandbox, kube }) => {
    const ref = { name: `${volumeSnapshots.plural}.${SNAPSHOT_GROUP}` };
    const { spec } = (await kube.get(customResourceDefinitions, ref))!;
    const annotations = { "api-approved.kubernetes.io": "unapproved, of the sandbox" };
    const install = () => kube.apply(customResourceDefinitions, { metadata: { ...ref, annotations }, spec });
    sandbox.onHeal(install);
    await sandbox.stopOperator();
    await kubectl(["delete", "crd", ref.name]);
    await sandbox.startOperator();

    await cluster.apply({ ...DEFAULT_SPEC, instances: 1, backups: { snapshots: { schedule: "@daily" } } });
    await cluster.becomes("Available", true, 200);
    expect(await cluster.becomes("Stalled")).toMatchObject({ reason: "NoSnapshotApi" });
    await install();
    await expect.poll(() => takenOf(cluster), SOON).toMatchObject([{ ready: true }]);
    await cluster.ready();
  },
);

scenario(
  "a snapshot whose standby takes over between two cuts is taken again, and serves a clone of a past moment",
  {
    spec: { instances: 2, storage: APART, backups: { repositories: [OFFSITE], snapshots: {} } },
    before: provideKeys,
    waits: { snapshotError: "2s" },
    seconds: 600,
    outages: 1,
  },
  async (trial) => {
    const { cluster, ledger } = trial;
    await cluster.becomes("BackedUp");
    await steer(trial, "cut-after=1h");
    const name = await startBackup(cluster, { type: "snapshot" });
    await expect.poll(() => namesOfSnapshots(cluster), SOON).toHaveLength(1);
    await cluster.switchover();
    await cluster.until("the failure", ({ status }) => status?.snapshots?.error?.includes("the primary changed"));
    await steer(trial, "cut-after=0s");
    const { phase, label } = await backupEnds(cluster, name);
    expect([phase, await takenOf(cluster)]).toMatchObject(["Complete", [{ label, current: true }]]);

    const { at, time } = await moment(ledger);
    await cluster.sql("select pg_switch_wal()");
    const past = await another(trial, "past", { storage: APART, bootstrap: { clone: { cluster: "shop", time } } });
    const scratch = await waitFor("the job's volume", async () =>
      (await trial.kube.list(claims, { namespace: trial.namespace })).items.find(({ metadata }) =>
        /\.clone\.\w+$/.test(metadata.name),
      ),
    );
    expect(scratch.spec?.dataSource?.name).toBe(`shop.snapshot.${label}`);
    await past.ready(300);
    await expectStateAt(past, ledger, at);
  },
);
