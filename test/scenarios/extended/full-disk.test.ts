import { expect } from "vitest";
import { paths } from "../../../src/wire/pod.ts";
import { writeSegments } from "../support/backups.ts";
import type { Cluster } from "../support/cluster.ts";
import { scenario, sharedCluster } from "../support/scenario.ts";

const SMALL = { size: "512Mi" };

/** About 20 MiB that does not compress. */
const GROW = "insert into ballast select repeat(md5(n::text), 30) from generate_series(1, 20000) as n";

const capacities = async (cluster: Cluster) => (await cluster.claims()).map(({ status }) => status?.capacity?.storage);

sharedCluster({ spec: { storage: SMALL } }, (scenario) => {
  // With the longer timeout, the sender is sure to be still there when its slot goes past the budget.
  for (const timeout of ["10s", "10min"]) {
    scenario(
      `a standby is cut off while more WAL is written than the volume holds, with a wal_sender_timeout of ${timeout}`,
      async ({ cluster, ledger }) => {
        await cluster.patch({ postgres: { parameters: { wal_sender_timeout: timeout } } });
        await expect.poll(() => cluster.sql("show wal_sender_timeout")).toBe(timeout);
        const { epoch } = (await cluster.record())!;
        await cluster.isolate((await cluster.standbys())[0]!);

        await writeSegments(cluster, 48);

        await ledger.resumes();
        expect(await cluster.record()).toMatchObject({ epoch });
      },
    );
  }
});

for (const instances of [1, 3]) {
  scenario(
    `data fills the volume of ${instances} instances, and raising storage.size ends that`,
    { spec: { instances, storage: SMALL }, outages: 3 },
    async ({ cluster, ledger }) => {
      // Writes fail as WAL fills the volume, as it does so again after the recovery, and as data fills it for good.
      cluster.mayRestart({ postmaster: 3 });
      await cluster.sql("create table ballast (text text)");
      const fill = async () => {
        for (;;) await cluster.sql(GROW);
      };
      // WAL may take the last of the room first. The recovery from that crash frees some, and the data goes on growing.
      const staysFull = async () => {
        await expect(fill()).rejects.toThrow();
        const { status, message } = (await cluster.condition("Stalled"))!;
        return status === "True" ? message : "";
      };
      await expect.poll(staysFull, { timeout: 120_000, interval: 1000 }).toMatch(/data \(.*storage\.size/);

      await cluster.patch({ storage: { size: "2Gi" } });
      await cluster.ready();
      await ledger.resumes();
      await cluster.sql(GROW);
      expect(new Set(await capacities(cluster))).toEqual(new Set(["2Gi"]));
    },
  );
}

scenario(
  "Postgres crashes on a volume with no byte left, and starts again on the reserve",
  { spec: { instances: 1, storage: SMALL }, outages: 1 },
  async ({ cluster, ledger }) => {
    await expect.poll(() => cluster.exec("shop-1", ["ls", paths.volume])).toContain("reserve");
    const filler = `${paths.volume}/filler`;
    await expect(cluster.exec("shop-1", ["dd", "if=/dev/zero", `of=${filler}`, "bs=64k"])).rejects.toThrow("No space");

    await cluster.signal("shop-1", "postmaster");

    await expect.poll(() => cluster.restarts()["shop-1"]?.postmaster).toBeGreaterThan(0);
    await ledger.resumes();
    await cluster.exec("shop-1", ["rm", filler]);
  },
);

scenario(
  "volumes grow by themselves, up to growTo",
  { spec: { instances: 2, storage: { ...SMALL, growTo: "700Mi" } } },
  async (given) => {
    const { cluster } = given;
    const primary = await cluster.primary();
    const fill = `free=$(df -kP ${paths.volume} | { read _; read _ _ _ free _; echo $free; })
    ${paths.toolkit}/bin/busybox fallocate -l $(((free - 70000) * 1024)) ${paths.volume}/filler`;

    await cluster.exec(primary, ["sh", "-ec", fill]);

    await expect.poll(() => capacities(cluster), { timeout: 120_000 }).toEqual(["700Mi", "700Mi"]);
  },
);
