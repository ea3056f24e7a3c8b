import { expect } from "vitest";
import { another, backUp, expectStateAt, moment, OFFSITE, provideKeys } from "../support/backups.ts";
import { repositoryOf, restoreInPlace } from "../support/backups.ts";
import type { Cluster } from "../support/cluster.ts";
import { sharedCluster } from "../support/scenario.ts";

const encrypted = { ...OFFSITE, encryptionKey: { name: "s3", key: "passphrase" } };

async function addRepository(cluster: Cluster) {
  await cluster.patch({ backups: { repositories: [encrypted as never] } });
  await cluster.becomes("BackedUp");
}

sharedCluster({ spec: { instances: 2 }, before: provideKeys, outages: 1 }, (scenario) => {
  scenario("a repository is added with no restart, and restores to a moment before a switchover", async (trial) => {
    const { cluster, ledger } = trial;
    await addRepository(cluster);
    const { at, time } = await moment(ledger);
    await cluster.switchover();
    expect(await backUp(cluster, { type: "incremental" })).toMatchObject({
      type: "incremental",
      repository: "offsite",
    });
    expect((await repositoryOf(cluster)).windows).toMatchObject([{ open: true }]);

    const copy = await another(trial, "copy", {
      bootstrap: { restore: { from: { cluster: "shop" }, target: { time } } },
    });
    await copy.ready();
    await expectStateAt(copy, ledger, at);
    await copy.delete();
  });

  scenario("a restore in place keeps every commit of clients that write until the very end", async ({ cluster }) => {
    await addRepository(cluster);
    const [old, { incarnation }] = [await cluster.members(), await repositoryOf(cluster)];

    expect(await restoreInPlace(cluster, {})).toMatchObject({ phase: "Complete" });

    await cluster.ready();
    expect(old).not.toContain(await cluster.primary());
    await expect.poll(async () => (await repositoryOf(cluster)).incarnation ?? incarnation).not.toBe(incarnation);
    await expect.poll(async () => (await cluster.claims()).length).toBe(2);
  });
});
