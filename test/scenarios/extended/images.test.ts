// Every major version, and the layouts of other operators' images.
import { expect } from "vitest";
import type { Image } from "../../../src/cli/image/oci.ts";
import { provideKeys, WITH_S3 } from "../support/backups.ts";
import { expectEssentials } from "../support/essentials.ts";
import { likeCloudNativePg, likeCrunchy, likeSpilo } from "../support/layouts.ts";
import { scenario } from "../support/scenario.ts";
import type { Stage, TrialOptions } from "../support/trial.ts";
import { expectWholeOn, raise, upgrade, versionOf } from "../support/upgrades.ts";

for (const version of [13, 14, 15, 16, 17, 18]) {
  const before = (stage: Stage) => Promise.all([provideKeys(stage), stage.sandbox.image(String(version))]);
  const spec = { ...WITH_S3, instances: 2, postgres: { version } };
  scenario(`PostgreSQL ${version} fails over and restores`, { before, spec, seconds: 600 }, async (trial) => {
    expect(await versionOf(trial.cluster)).toBe(version);
    await expectEssentials(trial);
  });
}

function running(build: (name: string) => Promise<Image>, version: number, runAsUser?: number): TrialOptions {
  const image = `sandbox.local/${build.name.toLowerCase()}:${version}`;
  const podTemplate = runAsUser === undefined ? undefined : { spec: { securityContext: { runAsUser } } };
  return {
    before: async (stage) => Promise.all([provideKeys(stage), stage.sandbox.raw.loadImage(await build(image))]),
    spec: { ...WITH_S3, instances: 2, postgres: { version, image }, podTemplate },
    seconds: 600,
  };
}

scenario("an image like CloudNativePG's runs as its uid 26", running(likeCloudNativePg, 17, 26), async (trial) => {
  expect(await trial.cluster.exec("shop-1", ["id", "-u"])).toBe("26");
  await expectEssentials(trial);
});

scenario("an image like Crunchy's has PostgreSQL off its PATH", running(likeCrunchy, 16), async (trial) => {
  expect(await trial.cluster.sql("select setting from pg_config where name = 'BINDIR'")).toBe("/usr/pgsql-16/bin");
  await expectEssentials(trial);
});

scenario(
  "an image like Spilo runs its older version, and upgrades to its newer",
  running(likeSpilo, 16),
  async (trial) => {
    const { cluster } = trial;
    expect(await versionOf(cluster)).toBe(16);
    await expectEssentials(trial);

    await raise(cluster, 17);
    expect(await upgrade(cluster)).toMatchObject({ phase: "Complete" });
    await expectWholeOn(trial, 17);
  },
);
