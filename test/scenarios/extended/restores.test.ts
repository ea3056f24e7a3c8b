import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { trueCondition } from "../../../src/api/kinds.ts";
import type { OperationSpec } from "../../../src/api/operation.ts";
import { namespaces } from "../../../src/api/resources.ts";
import { unlessGone } from "../../../src/cli/sandbox/files.ts";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { repositoryPod } from "../../../src/wire/repository.ts";
import {
  another,
  backUp,
  expectAllOf,
  expectRestorable,
  expectStateAt,
  holdJobAt,
  moment,
  OFFSITE,
  provideKeys,
} from "../support/backups.ts";
import { repositoryOf, S3, WITH_S3, writeSegments } from "../support/backups.ts";
import type { Cluster } from "../support/cluster.ts";
import { createNamespace, removeNamespace } from "../support/namespace.ts";
import { bareScenario, DEFAULT_SPEC, kubectl, scenario } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";

type Wish = NonNullable<OperationSpec["restore"]>;

const startRestore = async (cluster: Cluster, restore: Wish) =>
  cluster.startOperation({ restore, clusterUID: (await cluster.object()).metadata.uid });
const restore = async (cluster: Cluster, wish: Wish) =>
  (await cluster.operationEnds(await startRestore(cluster, wish))).status!;

/** Runs `work` under a ledger that is stopped afterwards, for a scenario that drops commits on purpose. */
async function writing<T>(cluster: Cluster, work: (ledger: Ledger) => Promise<T>) {
  const ledger = await Ledger.open(await cluster.connection());
  return { ledger, result: await work(ledger).finally(() => ledger.stop()) };
}

async function loseNamespace({ kube, namespace }: Stage) {
  const { labels } = (await kube.get(namespaces, { name: namespace }))!.metadata;
  await kubectl(["delete", "namespace", namespace]);
  await kube.create(namespaces, { metadata: { name: namespace, labels } });
}

describe.each([17, 18])("PostgreSQL %i", (version) => {
  const base = { ...DEFAULT_SPEC, postgres: { version }, instances: 2, ...WITH_S3 };
  async function prepare(stage: Stage) {
    await stage.sandbox.image(String(version));
    await provideKeys(stage);
  }

  bareScenario(
    `${version}: one manifest brings the data back after every kind of end`,
    { seconds: 600 },
    async (stage) => {
      const { sandbox, cluster } = stage;
      const incarnations = new Set<string | undefined>();
      const apply = async () => {
        await prepare(stage);
        await cluster.apply(base);
        await cluster.ready();
        await cluster.becomes("BackedUp");
        incarnations.add((await repositoryOf(cluster)).incarnation);
      };
      await apply();

      // Killed the moment that a backup completes, with no chance to archive more.
      const first = await writing(cluster, (ledger) => ledger.advances(100));
      await backUp(cluster);
      for (const member of await cluster.members()) {
        for (const { pid } of sandbox.processesOf(await cluster.pod(member)))
          unlessGone(() => sandbox.signal(pid, "SIGKILL"));
      }
      await loseNamespace(stage);
      await apply();
      await expectAllOf(cluster, first.ledger);

      // Clients write until the very end.
      const second = await writing(cluster, async () => {
        await cluster.patch({ hibernate: true });
        await cluster.ready();
      });
      await loseNamespace(stage);
      await apply();
      await expectAllOf(cluster, second.ledger);

      const third = await writing(cluster, () => loseNamespace(stage));
      await apply();
      for (const { ledger } of [first, second, third]) await expectAllOf(cluster, ledger);
      expect(incarnations.size).toBe(4);
    },
  );

  bareScenario(
    `${version}: restores in place to a time, a location, a restore point and the end`,
    { seconds: 600 },
    async (stage) => {
      const { cluster } = stage;
      await prepare(stage);
      await cluster.apply({ ...base, durability: "Required" });
      await cluster.ready();
      await backUp(cluster, {}, "first");
      const { ledger, result } = await writing(cluster, async (running) => {
        const mark = async (sql: string) => {
          await running.advances(100);
          const [from, value] = [performance.now(), await cluster.sql(sql)];
          return { from, value, to: performance.now() };
        };
        const point = await mark("select pg_create_restore_point('before release')");
        await cluster.switchover();
        const location = await mark("select pg_current_wal_lsn()");
        const time = await moment(running);

        const refused = await restore(cluster, { target: { time: "2001-01-01T00:00:00Z" } });
        expect(refused).toMatchObject({
          phase: "Failed",
          message: expect.stringMatching(/as it was.*What can be restored: 20/),
        });
        await running.resumes();
        expect(await running.missing()).toEqual([]);
        return { point, location, time };
      });

      expect(await restore(cluster, { target: { time: result.time.time } })).toMatchObject({ phase: "Complete" });
      await expectStateAt(cluster, ledger, result.time.at);
      // These lie in the incarnation before.
      expect(await restore(cluster, { target: { lsn: result.location.value } })).toMatchObject({ phase: "Complete" });
      await expectStateAt(cluster, ledger, result.location.from, result.location.to);
      expect(await restore(cluster, { target: { backup: "first", name: "before release" } })).toMatchObject({
        phase: "Complete",
      });
      await expectStateAt(cluster, ledger, result.point.from, result.point.to);

      await cluster.becomes("BackedUp");
      const last = await writing(cluster, () => restore(cluster, {}));
      expect(last.result).toMatchObject({ phase: "Complete" });
      await expectAllOf(cluster, last.ledger);
      await cluster.ready();
      await expect.poll(async () => (await cluster.claims()).length).toBe(2);
    },
  );

  const keepsOne = { backups: { repositories: [{ ...OFFSITE, retention: { full: 1 } }] } };
  scenario(
    `${version}: a restore outlasts retention, and one that loses S3 fails loudly`,
    { spec: { ...base, instances: 1, storage: { size: "2Gi" }, ...keepsOne }, before: prepare, seconds: 500 },
    async (trial) => {
      const { sandbox, cluster, ledger } = trial;
      await cluster.becomes("BackedUp");
      const labels = async () => (await repositoryOf(cluster)).backups!.map(({ label }) => label);
      const [old] = await labels();

      const drill = await cluster.startOperation({ verifyBackup: {} });
      const goOn = await holdJobAt(trial, "restore");
      const { label } = await backUp(cluster);
      await backUp(cluster, { type: "incremental" });
      expect(await labels()).toContain(old);
      await goOn();
      expect((await cluster.operationEnds(drill)).status).toMatchObject({ phase: "Complete", drill: { backup: old } });

      const newest = await backUp(cluster);
      await expect.poll(labels).toEqual([newest.label]);
      expect(label).not.toBe(newest.label);

      await writeSegments(cluster, 20);
      const operation = await startRestore(cluster, { target: { time: (await moment(ledger)).time } });
      const recover = await holdJobAt(trial, "archive-get");
      await sandbox.stopS3();
      await recover();
      const { message } = trueCondition(await cluster.operationEnds(operation, 240), "Failed")!;
      expect(message).toMatch(/as it was, because WAL could not be fetched: unable to connect/);
    },
  );
});

scenario(
  "a restore from a bare location in another namespace waits for its target, and takes a corrected spec at once",
  {
    spec: { instances: 1, backups: { repositories: [{ name: "offsite", s3: { ...S3, path: "/deep/down" } }] } },
    before: provideKeys,
  },
  async (trial) => {
    const { sandbox, kube, cluster, ledger } = trial;
    await cluster.becomes("BackedUp");
    const namespace = await createNamespace(kube);
    sandbox.onHeal(() => removeNamespace(kube, namespace));
    await provideKeys({ namespace });
    const from = { cluster: "shop", namespace: trial.namespace, s3: { ...S3, path: "deep/down/" } };
    const storage = { size: "1Gi", wal: { size: "1Gi" } };
    const copy = await another({ ...trial, namespace }, "shop", {
      storage,
      bootstrap: { restore: { from, target: { backup: "missing" } } },
    });
    expect((await copy.becomes("Stalled")).message).toMatch(
      /there is no complete backup missing. What can be restored/,
    );

    const { at, time } = await moment(ledger);
    await copy.patch({ bootstrap: { restore: { target: { backup: null, time } } } });
    await copy.until(
      "the target to be refused",
      (object) => trueCondition(object, "Ready") ?? trueCondition(object, "Stalled")?.message.includes(time),
    );
    await writeSegments(cluster, 1);
    await copy.ready();
    await expectStateAt(copy, ledger, at);
    await writing(copy, (own) => own.advances(10));
  },
);

bareScenario("a volume repository brings back a cluster whose own volumes are gone", async (stage) => {
  const { cluster, namespace } = stage;
  const spec = {
    ...DEFAULT_SPEC,
    instances: 2,
    backups: { repositories: [{ name: "local", volume: { size: "1Gi" } }] },
  };
  await cluster.apply(spec);
  await cluster.ready();
  await cluster.becomes("BackedUp");
  const { ledger } = await writing(cluster, () => cluster.delete());
  await kubectl(["delete", "pvc", "-n", namespace, "-l", "howdah.dev/component=postgres"]);

  await cluster.apply(spec);
  await cluster.ready();
  await expectAllOf(cluster, ledger);

  await cluster.becomes("BackedUp");
  const copy = await another(stage, "copy", {
    bootstrap: { restore: { from: { cluster: "shop", repository: "local" } } },
  });
  await copy.ready();
  await expectAllOf(copy, ledger);
});

bareScenario("an earlier incarnation goes once it is past retention, even if it is half gone", async (stage) => {
  const { cluster, sandbox } = stage;
  const local = { name: "local", volume: { size: "1Gi", copies: 1 }, retention: { full: 1 } };
  await cluster.apply({ ...DEFAULT_SPEC, instances: 1, backups: { repositories: [local] } });
  await cluster.ready();
  await cluster.becomes("BackedUp");
  for (let count = 0; count < 2; count++) {
    expect(await restore(cluster, {})).toMatchObject({ phase: "Complete" });
    await backUp(cluster);
  }

  const server = sandbox.processesOf(await cluster.pod("shop.local-1")).at(-1)!;
  const root = `/proc/${server.pid}/root${repositoryPod.volume}/repository`;
  const files = () => readdirSync(root, { recursive: true, encoding: "utf8" }).map((file) => `${root}/${file}`);
  const incarnations = () =>
    files()
      .filter((file) => /\/\d{8}T\d{6}Z-[0-9a-f]+$/.test(file))
      .sort();
  const [first, second, present] = incarnations();
  expect(incarnations()).toHaveLength(3);
  rmSync(`${first}/backup`, { recursive: true });
  const { ledger } = await writing(cluster, (running) => running.advances(10));
  await expectRestorable({ ...stage, ledger });

  const catalogs = files().filter((file) => /howdah-\d+\.json$/.test(file));
  for (const file of catalogs.filter((each) => [first, second].some((old) => each.startsWith(old)))) {
    const catalog = JSON.parse(readFileSync(file, "utf8"));
    writeFileSync(file, JSON.stringify({ ...catalog, seenAt: catalog.seenAt - 8 * 86_400_000 }));
  }
  await backUp(cluster);
  await expect.poll(incarnations).toEqual([present]);
  await expectRestorable({ ...stage, ledger });
});
