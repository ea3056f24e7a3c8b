// The major versions. images.test.ts puts 16 and 17 through the same.
import { expect } from "vitest";
import { provideKeys, WITH_S3 } from "../support/backups.ts";
import { expectEssentials, expectFitForItsMajor } from "../support/essentials.ts";
import { scenario } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";
import { versionOf } from "../support/upgrades.ts";

for (const version of [13, 14, 15, 18]) {
  const before = (stage: Stage) => Promise.all([provideKeys(stage), stage.sandbox.image(String(version))]);
  const options = { before, spec: { ...WITH_S3, instances: 2, postgres: { version } }, outages: 2, seconds: 600 };
  scenario(`PostgreSQL ${version} switches over, fails over and restores`, options, async (trial) => {
    expect(await versionOf(trial.cluster)).toBe(version);
    // PostgreSQL 13 has no pg_read_all_data.
    if (version === 13) await trial.cluster.sql("grant select on ledger to pg_monitor", { database: "app" });
    await expectFitForItsMajor(trial);
    await expectEssentials(trial);
  });
}
