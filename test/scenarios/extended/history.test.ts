// A restore gives what was asked for, whatever the cluster's history and whatever was left under its name.
import { expect } from "vitest";
import type { ClusterSpecInput } from "../../../src/api/cluster.ts";
import { attempt } from "../../../src/cli/image/programs.ts";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { another, backUp, provideKeys, repositoryOf, WITH_S3 } from "../support/backups.ts";
import { Cluster } from "../support/cluster.ts";
import { buildReleased } from "../support/released.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl, waitFor } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";
import { removeHowdah } from "../support/uninstall.ts";
import { versionOf, withImages } from "../support/upgrades.ts";

const SHOP = { ...DEFAULT_SPEC, instances: 1, ...WITH_S3 };

/** Writes a note, and answers with a moment after it that the repository has. */
async function note(cluster: Cluster, text: string) {
  await cluster.becomes("BackedUp");
  const sql = (statement: string) => cluster.sql(statement, { database: "app" });
  await sql(`create table if not exists notes (at serial, note text); insert into notes (note) values ('${text}')`);
  const time = new Date().toISOString();
  await sql("select pg_logical_emit_message(true, 'test', '')");
  return { time, label: (await backUp(cluster, { type: "incremental" })).label! };
}

const contentOf = async (cluster: Cluster) =>
  `${await versionOf(cluster)}: ${await cluster.sql("select string_agg(note, ' ' order by at) from notes", { database: "app" })}`;

const copyAt = (time: string): Partial<ClusterSpecInput> => ({
  ...WITH_S3,
  bootstrap: { restore: { from: { cluster: "shop" }, target: { time } } },
});

const deleteVolumes = ({ namespace, name }: Cluster) =>
  kubectl(["delete", "pvc", "-n", namespace, "-l", `howdah.dev/cluster=${name}`]);

async function wipe(cluster: Cluster) {
  await cluster.delete();
  await deleteVolumes(cluster);
}

/** What `restore --into` makes. */
async function restoredInto({ sandbox, namespace }: Stage, name: string, ...target: string[]) {
  await howdah(["restore", "shop", "--into", name, ...target, "-n", namespace]);
  const copy = new Cluster(sandbox, namespace, name);
  copy.watch.stop();
  return copy;
}

/** The cluster runs 17, then 18, and 17 again. */
async function upgradeAndGoBack(stage: Stage, cli: (...args: string[]) => Promise<string>) {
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

const versionsOf = async (cluster: Cluster) =>
  (await repositoryOf(cluster)).windows?.map(({ postgresVersion }) => postgresVersion);

bareScenario("each moment gives the data that was live then, in its own version", { seconds: 600 }, async (stage) => {
  const { cluster, namespace } = stage;
  const { before, during, idle, after } = await upgradeAndGoBack(stage, (...args) => howdah(args));
  await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17]);

  const past = await restoredInto(stage, "past", "--time", during.time);
  expect(await contentOf(past)).toBe("18: before during");
  expect((await past.object()).spec.backups).toBeUndefined();
  await past.delete();
  expect(await attempt(["howdah", "restore", "shop", "--into", "past", "-n", namespace])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("has left its data in PVC past-1"),
  });
  await deleteVolumes(past);

  await howdah(["restore", "shop", "--in-place", "--time", idle, "-n", namespace]);
  await cluster.ready();
  expect(await contentOf(cluster)).toBe("18: before during");
  await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17, 18]);
  const listing = await howdah(["backups", "shop", "-n", namespace]);
  for (const { label } of [before, during, after]) expect(listing).toContain(label);

  const dropped = await restoredInto(stage, "past", "--time", after.time);
  expect(await contentOf(dropped)).toBe("17: before after");
  await howdah(["restore", "shop", "--in-place", "--backup", before.label, "-n", namespace]);
  await cluster.ready();
  expect(await contentOf(cluster)).toBe("17: before");
});

bareScenario(
  "what is left under a name wins only if it came from the same request",
  { seconds: 600 },
  async (stage) => {
    const { cluster, namespace } = stage;
    await provideKeys(stage);
    await cluster.apply(SHOP);
    const [one, two] = [await note(cluster, "one"), await note(cluster, "two")];
    const past = await another(stage, "past", copyAt(one.time));
    await note(past, "own");

    // Edited after its creation, it goes on serving, and says that it is not what the spec asks for.
    await past.patch(copyAt(two.time));
    expect(await past.becomes("Stalled")).toMatchObject({ reason: "RestoreNotApplied" });
    expect(await contentOf(past)).toBe("17: one own");

    // Disaster day, with the manifest that made it.
    await wipe(past);
    const spec = { ...SHOP, ...copyAt(one.time) };
    const manifest = { apiVersion: "howdah.dev/v1", kind: "PgCluster", metadata: { name: "past" }, spec };
    expect(await howdah(["plan", "-f", "-", "-n", namespace], JSON.stringify(manifest))).toMatch(
      /past is restored from the backups of \S+\/shop, up to .* If repository offsite \(s3:\S+\/past\) has backups/,
    );
    await past.apply(spec);
    await past.ready();
    expect(await contentOf(past)).toBe("17: one own");
    await expect
      .poll(async () => (await past.events()).map(({ message }) => message).join("\n"))
      .toMatch(/^Restoring from backup \S+ in \S+\/past\/\S+ of repository offsite, up to the end of the archive$/m);
    await past.becomes("BackedUp");

    // Its volumes are left, and another moment is asked for.
    await past.delete();
    await another(stage, "past", copyAt(two.time));
    expect(await past.becomes("Stalled")).toMatchObject({ reason: "OtherDataKept" });
    expect(await past.pods()).toEqual([]);
    await deleteVolumes(past);
    await past.ready();
    expect(await contentOf(past)).toBe("17: one two");
    await wipe(past);

    // Edited half-way.
    const edited = await another(stage, "edited", { bootstrap: copyAt(two.time).bootstrap });
    const { sandbox } = stage;
    const fetcher = async () =>
      (await edited.pods())
        .filter(({ spec }) => spec?.nodeName)
        .flatMap((pod) => sandbox.processesOf(pod))
        .find((process) => commandLineOf(process).includes("restore"));
    const { pid } = await waitFor("pgBackRest to restore", fetcher);
    sandbox.signal(pid, "SIGSTOP");
    await edited.patch({ bootstrap: copyAt(one.time).bootstrap });
    await edited.ready();
    expect(await contentOf(edited)).toBe("17: one");
  },
);

bareScenario(
  "the history and the copies that the last release left give what is asked for",
  { seconds: 900 },
  async (stage) => {
    const { cluster, namespace, sandbox } = stage;
    const old = await buildReleased();
    await sandbox.raw.loadImage(old.image);
    const present = await removeHowdah(stage);
    await old.howdah("install", "--image", old.image.reference, "--postgres-image", present.postgresImage, "--wait");
    const { before, during, after } = await upgradeAndGoBack(stage, old.howdah);
    const past = await another(stage, "past", copyAt(before.time));
    await note(past, "own");
    await wipe(past);
    await present.install();

    await another(stage, "past", copyAt(after.time));
    expect((await past.becomes("Stalled", true, 120)).message).toContain("did not begin with the restore of");
    await past.patch(copyAt(before.time));
    await past.until("the first member to go on", ({ status }) => status?.primary, 120);
    await past.ready();
    expect(await contentOf(past)).toBe("17: before own");
    await wipe(past);

    await howdah(["upgrade", "shop", "--security", "-n", namespace]);
    await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17]);
    expect(await contentOf(await restoredInto(stage, "then", "--time", during.time))).toBe("18: before during");
  },
);
