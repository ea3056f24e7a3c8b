// The planner's simulator has the moves of clusters with more members.
import { expect } from "vitest";
import { STORAGE_CLASS } from "../../../src/cli/sandbox/provisioner/plan.ts";
import type { Cluster } from "../support/cluster.ts";
import { courseOf } from "../support/rollout.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC, kubectl, scenario } from "../support/scenario.ts";

async function volumes(cluster: Cluster) {
  const claims = await cluster.claims();
  return claims.map(
    ({ metadata, spec }) => `${metadata.name} ${spec?.storageClassName} ${spec?.resources?.requests?.storage}`,
  );
}

scenario(
  "a single instance moves to another class, a smaller size and a WAL volume, after too small a size is refused",
  { spec: { instances: 1 }, outages: 1 },
  async (trial) => {
    const { cluster, sandbox, namespace } = trial;
    await applyObjects(namespace, { ...STORAGE_CLASS, metadata: { name: namespace } });
    sandbox.onHeal(() => kubectl(["delete", "storageclass", namespace]));

    await cluster.patch({ storage: { size: "64Mi" } });
    expect(await cluster.becomes("Stalled")).toMatchObject({ reason: "VolumeTooSmall" });
    expect(await volumes(cluster)).toEqual(["shop-1 standard 1Gi"]);

    cluster.mayRestart("postmaster", "shop-1");
    const storage = { className: namespace, size: "800Mi", wal: { size: "512Mi" } };
    const course = await courseOf(trial, () => cluster.patch({ storage }));
    expect(course).toEqual({ ended: ["shop-1"], promotions: 1, fewestUp: 1 });
    await expect.poll(() => volumes(cluster)).toEqual([`shop-2 ${namespace} 800Mi`, "shop-2-wal standard 512Mi"]);
    const wal = await cluster.exec("shop-2", ["/howdah/bin/busybox", "realpath", "/var/lib/howdah/pgdata/pg_wal"]);
    expect(wal).toMatch(/^\/var\/lib\/howdah-wal\//);
  },
);

bareScenario("a misspelt storage class can be corrected", async ({ cluster }) => {
  await cluster.apply({ ...DEFAULT_SPEC, instances: 1, storage: { size: "1Gi", className: "standrad" } });
  await cluster.until("the pod to be stuck", ({ status }) => status?.waitingFor?.what.includes("cannot be scheduled"));
  await cluster.patch({ storage: { className: "standard" } });
  expect(await cluster.ready()).toMatchObject({ readyInstances: 1 });
});
