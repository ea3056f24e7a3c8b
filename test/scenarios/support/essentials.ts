import { expect } from "vitest";
import { backUp, expectRestorable } from "./backups.ts";
import { metricsOf, promtool } from "./prometheus.ts";
import type { Trial } from "./trial.ts";

/** What must work wherever a cluster runs: a failover, the former primary's return, metrics, and a backup that restores. */
export async function expectEssentials(trial: Trial) {
  const { cluster, ledger } = trial;
  await cluster.becomes("BackedUp");
  await cluster.becomes("Protected");
  const former = await cluster.primary();
  // One that is killed may win the election itself.
  await cluster.signal(former, "postmaster", "SIGSTOP");
  await expect.poll(() => cluster.primary()).not.toBe(former);
  await ledger.resumes();
  await cluster.ready();

  for (const pod of await cluster.pods()) expect(await metricsOf(pod)).toMatch(/^pg_exporter_last_scrape_error\S* 0$/m);
  await backUp(cluster, { type: "incremental" });
  await expectRestorable(trial);
}

/** What Howdah does differently by major version: it reads metrics, refuses ALTER SYSTEM, and switches over. */
export async function expectFitForItsMajor({ cluster }: Trial) {
  await cluster.patch({ monitoring: { queries: [{ name: "ledger", sql: "select count(*) as total from ledger" }] } });
  await cluster.ready();
  const metrics = await metricsOf(await cluster.pod(await cluster.primary()));
  expect(await promtool(["check", "metrics"], metrics)).toBe("");
  expect(metrics).toContain("ledger_total{");

  await expect(cluster.sql("alter system set synchronous_standby_names = ''")).rejects.toThrow();
  await cluster.switchover();
  await cluster.ready();
}
