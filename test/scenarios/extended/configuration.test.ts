// Changes of parameters, HBA rules and the pooler: the cheapest path for good ones, and no harm from bad ones.
import { expect } from "vitest";
import { deployments, secrets, services } from "../../../src/api/resources.ts";
import { ask, connect, pooled, poolerNames, SOON, stallsOn } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { sharedCluster } from "../support/scenario.ts";

async function everywhere(cluster: Cluster, parameter: string) {
  const members = await cluster.members();
  const values = await Promise.all(members.map((member) => cluster.sql(`show ${parameter}`, { member })));
  return [...new Set(values)].join(" and ");
}

const postmasterRestarts = (cluster: Cluster) => Object.values(cluster.restarts()).map(({ postmaster }) => postmaster);

sharedCluster({ waits: { podTrouble: "2s" } }, (scenario) => {
  scenario(
    "bad configuration is refused with the cause, and the last good one outlives every pod",
    { outages: 1 },
    async (given) => {
      const { cluster, ledger } = given;
      await cluster.patch({ postgres: { parameters: { work_mem: "7MB" } } });
      await cluster.ready();
      expect(await everywhere(cluster, "work_mem")).toBe("7MB");

      await cluster.patch({ postgres: { parameters: { work_mem: "9MB", shared_bufers: "64MB" } } });
      await stallsOn(cluster, 'unrecognized configuration parameter "shared_bufers"');
      await cluster.patch({ postgres: { parameters: { shared_bufers: null, shared_preload_libraries: "absent" } } });
      await stallsOn(cluster, 'could not access file "absent"');
      const rule = "host all all 10.0.0.0/99 scram-sha-256";
      await cluster.patch({ postgres: { parameters: { shared_preload_libraries: null }, hba: [rule] } });
      await stallsOn(cluster, rule);
      expect(postmasterRestarts(cluster)).toEqual([0, 0, 0]);

      // In its new pod it may lose the election, and stop to be rewound.
      cluster.mayRestart("postmaster", await cluster.primary());
      await Promise.all((await cluster.members()).map((member) => cluster.deletePod(member, 1)));
      await expect.poll(() => Object.values(cluster.restarts()).map(({ pod }) => pod)).toEqual([1, 1, 1]);
      await ledger.resumes();
      await expect.poll(() => everywhere(cluster, "work_mem")).toBe("7MB");
      await stallsOn(cluster, rule);

      await cluster.patch({ postgres: { hba: null } });
      await cluster.ready();
      expect(await everywhere(cluster, "work_mem")).toBe("9MB");
    },
  );

  scenario(
    "max_connections goes up, down, and back to its default, each with one restart",
    { outages: 3 },
    async ({ cluster }) => {
      let rounds = 0;
      for (const value of [200, 60, null]) {
        cluster.mayRestart("postmaster");
        await cluster.patch({ postgres: { parameters: { max_connections: value } } });
        await cluster.ready();

        rounds++;
        expect(await everywhere(cluster, "max_connections")).toBe(String(value ?? 100));
        expect(postmasterRestarts(cluster)).toEqual([rounds, rounds, rounds]);
      }
    },
  );

  scenario("a change that awaits a restart is withdrawn, and nothing restarts", async ({ cluster }) => {
    await cluster.patch({ updates: { policy: "Manual" }, postgres: { parameters: { max_files_per_process: 2000 } } });
    const status = await cluster.until(
      "the change to be pending",
      ({ status }) => status?.pending?.[0]?.members.length === 3,
    );
    expect(status.pending?.[0]?.what).toContain("max_files_per_process");

    await cluster.patch({ postgres: { parameters: null } });

    expect((await cluster.ready()).pending ?? []).toEqual([]);
    await cluster.patch({ updates: null });
  });

  scenario(
    "a pooler comes, is tuned, is mistuned and goes, and no member restarts",
    { outages: 1 },
    async ({ cluster, kube }) => {
      const additional = [{ name: "old", target: "pooler" }];
      await cluster.patch({ pooler: { instances: 1 }, tls: { required: false }, services: { additional } });
      await cluster.ready();
      const [target, first] = [await pooled(cluster), await poolerNames(cluster)];
      const alias = `old.${cluster.namespace}.svc`;
      const session = await connect({ ...target, host: alias });
      const plain = () => ask({ ...target, ssl: false }, "select 1").catch((error: Error) => error.message);
      expect(await plain()).toBe(1);

      await cluster.patch({ pooler: { parameters: { client_tls_sslmode: "require" } } });
      await expect.poll(plain, SOON).toBe("SSL required");
      await cluster.patch({ pooler: { parameters: { client_tls_sslmode: null, default_pool_size: "many" } } });
      await stallsOn(cluster, '"default_pool_size" must be a whole number');
      expect(await plain()).toBe("SSL required");

      await cluster.patch({ pooler: { parameters: null, resources: { requests: { cpu: "999" } } } });
      await stallsOn(cluster, "cannot be scheduled");
      await cluster.patch({ pooler: { resources: null } });
      await cluster.ready();
      expect(await poolerNames(cluster)).toEqual(first);

      await cluster.patch({ pooler: { resources: { requests: { cpu: "10m" } } } });
      await cluster.ready();
      expect(await poolerNames(cluster)).not.toEqual(first);
      await session.query("select 'the pod that is ending still serves its clients'");
      await session.end();
      await cluster.switchover();
      expect(await ask(target, "select pg_is_in_recovery()")).toBe(false);

      await cluster.patch({ pooler: null, services: null, tls: null });
      await cluster.ready();
      expect(await cluster.secret()).not.toHaveProperty("pooler-uri");
      expect(await kube.get(deployments, cluster.ref("shop-pooler"))).toBeUndefined();
      expect(await kube.get(services, cluster.ref("shop-pooler"))).toBeUndefined();
      expect(await kube.get(secrets, cluster.ref("shop.pooler"))).toBeUndefined();
    },
  );
});
