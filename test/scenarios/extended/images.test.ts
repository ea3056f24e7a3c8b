// The layouts of other operators' images, which also stand for PostgreSQL 16 and 17.
import { expect } from "vitest";
import type { Image } from "../../../src/cli/image/oci.ts";
import { provideKeys, WITH_S3 } from "../support/backups.ts";
import { expectEssentials, expectFitForItsMajor } from "../support/essentials.ts";
import { likeCloudNativePg, likeCrunchy, likeSpilo } from "../support/layouts.ts";
import { scenario } from "../support/scenario.ts";
import type { TrialOptions } from "../support/trial.ts";
import { expectWholeOn, raise, upgrade, versionOf } from "../support/upgrades.ts";

function running(build: (name: string) => Promise<Image>, version: number, runAsUser?: number): TrialOptions {
  const image = `sandbox.local/${build.name.toLowerCase()}:${version}`;
  const podTemplate = runAsUser === undefined ? undefined : { spec: { securityContext: { runAsUser } } };
  return {
    before: async (stage) => Promise.all([provideKeys(stage), stage.sandbox.raw.loadImage(await build(image))]),
    spec: { ...WITH_S3, instances: 2, postgres: { version, image }, podTemplate },
    outages: 1,
    seconds: 600,
  };
}

scenario("an image like CloudNativePG's runs as its uid 26", running(likeCloudNativePg, 17, 26), async (trial) => {
  expect(await trial.cluster.exec("shop-1", ["id", "-u"])).toBe("26");
  expect(await versionOf(trial.cluster)).toBe(17);
  await expectEssentials(trial);
});

scenario(
  "an image like Crunchy's has PostgreSQL off its PATH",
  { ...running(likeCrunchy, 16), outages: 2 },
  async (trial) => {
    expect(await trial.cluster.sql("select setting from pg_config where name = 'BINDIR'")).toBe("/usr/pgsql-16/bin");
    await expectFitForItsMajor(trial);
    await expectEssentials(trial);
  },
);

scenario(
  "an image like Spilo runs its older version, and upgrades to its newer",
  { ...running(likeSpilo, 16), outages: 2 },
  async (trial) => {
    const { cluster } = trial;
    expect(await versionOf(cluster)).toBe(16);
    await expectEssentials(trial);

    await raise(cluster, 17);
    expect(await upgrade(cluster)).toMatchObject({ phase: "Complete" });
    await expectWholeOn(trial, 17);
  },
);
