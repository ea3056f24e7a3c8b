// Gives a cluster a history of notes, upgrades and copies, and reads it back.
import { backUp, provideKeys, repositoryOf, WITH_S3 } from "./backups.ts";
import { Cluster } from "./cluster.ts";
import { howdah, kubectl } from "./commands.ts";
import { DEFAULT_SPEC, type Stage } from "./trial.ts";
import { versionOf, withImages } from "./upgrades.ts";

export const SHOP = { ...DEFAULT_SPEC, instances: 1, ...WITH_S3 };

/** Writes a note, and answers with a moment after it that the repository has. */
export async function note(cluster: Cluster, text: string) {
  await cluster.becomes("BackedUp");
  const sql = (statement: string) => cluster.sql(statement, { database: "app" });
  await sql(`create table if not exists notes (at serial, note text); insert into notes (note) values ('${text}')`);
  const time = new Date().toISOString();
  await sql("select pg_logical_emit_message(true, 'test', '')");
  return { time, label: (await backUp(cluster, { type: "incremental" })).label! };
}

export const contentOf = async (cluster: Cluster) =>
  `${await versionOf(cluster)}: ${await cluster.sql("select string_agg(note, ' ' order by at) from notes", { database: "app" })}`;

export const copyAt = (time: string) => ({
  ...WITH_S3,
  bootstrap: { restore: { from: { cluster: "shop" }, target: { time } } },
});

export const deleteVolumes = ({ namespace, name }: Cluster) =>
  kubectl(["delete", "pvc", "-n", namespace, "-l", `howdah.dev/cluster=${name}`]);

export async function wipe(cluster: Cluster) {
  await cluster.delete();
  await deleteVolumes(cluster);
}

/** What `restore --into` makes. */
export async function restoredInto({ sandbox, namespace }: Stage, name: string, ...target: string[]) {
  await howdah(["restore", "shop", "--into", name, ...target, "-n", namespace]);
  const copy = new Cluster(sandbox, namespace, name);
  copy.watch.stop();
  return copy;
}

/** The cluster runs 17, then 18, and 17 again. */
export async function upgradeAndGoBack(stage: Stage, cli: (...args: string[]) => Promise<string>) {
  const { cluster, namespace } = stage;
  await Promise.all([withImages(18)(stage), provideKeys(stage)]);
  await cluster.apply(SHOP);
  const before = await note(cluster, "before");
  await cli("upgrade", "shop", "--to", "18", "-n", namespace);
  const during = await note(cluster, "during");
  const idle = new Date().toISOString();
  await cli("upgrade", "shop", "--rollback", "--accept-data-loss", "-n", namespace);
  await cluster.ready();
  return { before, during, idle, after: await note(cluster, "after") };
}

export const versionsOf = async (cluster: Cluster) =>
  (await repositoryOf(cluster)).windows?.map(({ postgresVersion }) => postgresVersion);
