// What differs between the majors. The other scenarios run on 17.
import { expect } from "vitest";
import { metricsOf, promtool } from "../support/prometheus.ts";
import { scenario } from "../support/scenario.ts";
import { withImages } from "../support/upgrades.ts";

const monitoring = { queries: [{ name: "ledger", sql: "select count(*) as total from ledger" }] };

for (const version of [16, 18]) {
  scenario(
    `on PostgreSQL ${version}, every metric can be read, ALTER SYSTEM is refused and a failover works`,
    { spec: { instances: 2, postgres: { version }, monitoring }, before: withImages(version), outages: 2 },
    async ({ cluster, ledger }) => {
      for (const pod of await cluster.pods()) {
        const metrics = await metricsOf(pod);
        expect(await promtool(["check", "metrics"], metrics)).toBe("");
        expect(metrics).toContain('pg_exporter_last_scrape_error{pgcluster="shop"} 0');
        expect(metrics).toContain("ledger_total{");
      }

      await expect(cluster.sql("alter system set synchronous_standby_names = ''")).rejects.toThrow();
      await cluster.switchover();
      await cluster.ready();
      await cluster.becomes("Protected");
      const former = await cluster.primary();
      await cluster.isolate(former);
      await expect.poll(() => cluster.primary()).not.toBe(former);
      await ledger.resumes();
    },
  );
}
