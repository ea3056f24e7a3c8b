// What scenarios about backups have in common.
import { expect, onTestFinished } from "vitest";
import type { BackupSpec } from "../../../src/api/backup.ts";
import type { ClusterSpecInput } from "../../../src/api/cluster.ts";
import { pgBackups, trueCondition } from "../../../src/api/kinds.ts";
import { labels } from "../../../src/api/names.ts";
import type { OperationSpec } from "../../../src/api/operation.ts";
import { pods } from "../../../src/api/resources.ts";
import { unlessGone } from "../../../src/cli/sandbox/files.ts";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { HUB_ADDRESS } from "../../../src/cli/sandbox/layout.ts";
import type { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { SANDBOX_S3 } from "../../../src/cli/sandbox/s3.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { LocalStore } from "../../postgres/store.ts";
import { Cluster } from "./cluster.ts";
import { OFFSITE, S3 } from "./s3.ts";
import { DEFAULT_SPEC, type Stage, type Trial } from "./trial.ts";

export { OFFSITE, provideKeys, S3 } from "./s3.ts";

export const WITH_S3 = { backups: { repositories: [OFFSITE] } };

/** An object store that one scenario may stop with no other noticing, and the repository `offsite` in it. */
export async function ownStore() {
  const store = await LocalStore.open({ host: HUB_ADDRESS, keyId: SANDBOX_S3.accessKeyId });
  onTestFinished(() => store.remove());
  return { store, offsite: { ...OFFSITE, s3: { ...S3, bucket: store.bucket, endpoint: store.endpoint } } };
}

export async function startBackup(
  cluster: Cluster,
  spec: Partial<BackupSpec> = {},
  name = `backup-${crypto.randomUUID().slice(0, 6)}`,
) {
  await cluster.kube.create(pgBackups, {
    metadata: cluster.ref(name),
    spec: { cluster: cluster.name, type: "full", ...spec },
  });
  return name;
}

/** Waits for a backup to end, well or badly. */
export async function backupEnds(cluster: Cluster, name: string, seconds = 120) {
  let status: unknown;
  const ended = async () => {
    const backup = (await cluster.kube.get(pgBackups, cluster.ref(name)))!;
    status = backup.status;
    return (trueCondition(backup, "Complete") ?? trueCondition(backup, "Failed")) && backup.status!;
  };
  return waitFor(`${name} to end`, ended, { seconds, explain: () => `Its status: ${JSON.stringify(status)}` });
}

/** Takes a backup that must complete. */
export async function backUp(cluster: Cluster, spec?: Partial<BackupSpec>, name?: string) {
  const status = await backupEnds(cluster, await startBackup(cluster, spec, name));
  if (status.phase !== "Complete") throw new Error(`The backup failed: ${status.message}`);
  return status;
}

/** Restores in place, and answers with how that ended. */
export async function restoreInPlace(cluster: Cluster, restore: NonNullable<OperationSpec["restore"]>) {
  const clusterUID = (await cluster.object()).metadata.uid;
  return (await cluster.operationEnds(await cluster.startOperation({ restore, clusterUID }))).status!;
}

export async function repositoryOf(cluster: Cluster, name?: string) {
  return (await cluster.status())!.repositories!.find((each) => name === undefined || each.name === name)!;
}

/** Applies another cluster, of one instance, in the same namespace. */
export async function another(stage: Stage, name: string, spec: Partial<ClusterSpecInput>) {
  const cluster = new Cluster(stage.sandbox, stage.namespace, name, stage.cluster.waits);
  cluster.watch.stop();
  await cluster.apply({ ...DEFAULT_SPEC, instances: 1, ...spec });
  return cluster;
}

export async function idsIn(cluster: Cluster) {
  return new Set((await cluster.sql("select id from ledger", { database: "app" })).split("\n"));
}

/** A moment with commits on both sides, by the ledger's clock and as a restore target. */
export async function moment(ledger: Ledger) {
  await ledger.advances(100);
  const [at, time] = [performance.now(), new Date().toISOString()];
  await ledger.advances(100);
  return { at, time };
}

/** Row by row: every commit from before the moment is there, and none from after it. */
export async function expectStateAt(cluster: Cluster, ledger: Ledger, earliest: number, latest = earliest) {
  // A target has whole milliseconds.
  const [{ before }, { after }] = [ledger.around(earliest - 2), ledger.around(latest + 2)];
  const ids = await idsIn(cluster);
  expect(before.length * after.length).toBeGreaterThan(0);
  expect(before.filter((id) => !ids.has(id))).toEqual([]);
  expect(after.filter((id) => ids.has(id))).toEqual([]);
}

export async function expectAllOf(cluster: Cluster, ledger: Ledger) {
  const ids = await idsIn(cluster);
  const { before } = ledger.around(Infinity);
  expect(before.length).toBeGreaterThan(0);
  expect(before.filter((id) => !ids.has(id))).toEqual([]);
}

/** A drill replays the archive over the newest backup, and finds every commit that was acknowledged before it. */
export async function expectRestorable({ cluster, ledger }: Trial, repository?: string) {
  const ids = ledger.around(Infinity).before.slice(-300);
  const query = `select count(*) >= ${ledger.acknowledged} and count(*) filter (where id = any ('{${ids.join()}}')) = ${ids.length} from ledger`;
  return (await cluster.operate({ verifyBackup: { repository, query } })).status!.drill!;
}

/** There is one window, which the first backup opened, and it restores. */
export async function expectUnbrokenArchive(trial: Trial) {
  await trial.cluster.becomes("Archiving");
  const { backup } = await expectRestorable(trial);
  expect(await repositoryOf(trial.cluster)).toMatchObject({ windows: [{ open: true }], backups: [{ label: backup }] });
}

/** Closes this many WAL segments, each with a commit in it. */
export async function writeSegments(cluster: Cluster, count: number) {
  for (let segment = 0; segment < count; segment++) {
    await cluster.sql("select pg_logical_emit_message(true, 'test', ''), pg_switch_wal()");
  }
}

/** Stops the container of a job as soon as a process with those words in its command line runs in it. Returns the way to go on. */
export async function holdJobAt({ sandbox, kube, namespace }: Stage, ...words: string[]) {
  const pod = await waitFor("a job's pod to have a node", async () => {
    const { items } = await kube.list(pods, { namespace, labelSelector: `${labels.component}=job` });
    return items.find(({ spec, metadata }) => spec?.nodeName && !metadata.deletionTimestamp);
  });
  const hasBegun = () =>
    sandbox.processesOf(pod).some((process) => words.every((word) => commandLineOf(process).includes(word)));
  await expect.poll(hasBegun, { interval: 5 }).toBe(true);
  const resumers = sandbox.processesOf(pod).map(({ pid }) => unlessGone(() => sandbox.signal(pid, "SIGSTOP")));
  return async () => {
    for (const resume of resumers) await resume?.();
  };
}
