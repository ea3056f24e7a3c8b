// Namespaces that are not as empty or as permissive as one might assume.
import { expect } from "vitest";
import { MAX_CLUSTER_NAME_LENGTH } from "../../../src/api/fields.ts";
import { secrets } from "../../../src/api/resources.ts";
import { secretData } from "../../../src/api/secret-data.ts";
import { expectRestorable, OFFSITE, provideKeys } from "../support/backups.ts";
import { ask, pooled, stallsOn } from "../support/clients.ts";
import { expectEssentials } from "../support/essentials.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC, kubectl, scenario } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";
import { expectWholeOn, raise, upgrade } from "../support/upgrades.ts";

const longest = (word: string, length: number) => word.padEnd(length, "x");
const [ROLE, LOCAL] = [longest("role", 63), longest("local", 30)];
const resources = { requests: { cpu: "10m", memory: "256Mi" }, limits: { cpu: "1", memory: "512Mi" } };
/** As OpenShift hands them out. */
const securityContext = { runAsUser: 1_000_680_000, runAsGroup: 0, fsGroup: 1_000_680_000 };

/** A quota on amounts refuses every container that does not state them. */
async function strictNamespace(stage: Stage) {
  const hard = { "requests.cpu": "2", "requests.memory": "8Gi", "limits.cpu": "16", "limits.memory": "16Gi" };
  const quota = { apiVersion: "v1", kind: "ResourceQuota", metadata: { name: "amounts" }, spec: { hard } };
  await applyObjects(stage.namespace, quota);
}

bareScenario(
  "another's Secret, and each pod that a namespace refuses, is named in the status",
  { waits: { podTrouble: "2s" } },
  async (stage) => {
    const { kube, cluster, namespace } = stage;
    const theirs = await kube.create(secrets, {
      metadata: cluster.ref("shop-app"),
      data: secretData({ password: "theirs" }),
    });
    await strictNamespace(stage);
    await applyObjects(namespace, {
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "none" },
      spec: { hard: { pods: 0 } },
    });
    await cluster.apply({
      ...DEFAULT_SPEC,
      instances: 1,
      resources,
      podTemplate: { spec: { hostNetwork: true } },
      services: { additional: [{ name: "old-name", target: "rw" }] },
    });

    expect(await cluster.becomes("Stalled")).toMatchObject({
      reason: "NameClash",
      message: expect.stringContaining("Secret shop-app"),
    });
    expect((await kube.get(secrets, theirs.metadata))?.metadata.resourceVersion).toBe(theirs.metadata.resourceVersion);
    expect(await cluster.claims()).toEqual([]);

    await kubectl(["label", "-n", namespace, "secret/shop-app", "howdah.dev/cluster=shop"]);
    await stallsOn(cluster, "shop-1", "violates PodSecurity");
    await cluster.patch({ podTemplate: null });
    await expect
      .poll(async () => (await cluster.condition("Stalled"))?.message)
      .toMatch(/create Pod shop-1.*exceeded quota/);
    await kubectl(["delete", "-n", namespace, "resourcequota/none"]);
    await cluster.ready();

    const host = `old-name.${namespace}.svc`;
    const { "ca.crt": ca } = await cluster.secret();
    const target = { host, user: "app", password: "theirs", database: "app", ssl: { ca } };
    expect(await ask(target, "select pg_is_in_recovery()")).toBe(false);

    await cluster.patch({ pooler: { instances: 1 } });
    await stallsOn(cluster, "shop-pooler", "failed quota", "limits.cpu");
    await cluster.patch({
      pooler: null,
      backups: { repositories: [{ name: "local", volume: { size: "1Gi", copies: 1 } }] },
    });
    await stallsOn(cluster, "shop.local-1", "failed quota", "limits.cpu");
  },
);

// The scenario on IPv6 runs this one again, by its title.
scenario(
  "every part works with the longest names, a quota, restricted pods and an unknown uid",
  {
    name: longest("shop", MAX_CLUSTER_NAME_LENGTH),
    before: (stage) => Promise.all([strictNamespace(stage), provideKeys(stage), stage.sandbox.image("18")]),
    seconds: 600,
    // The failover and the upgrade.
    outages: 2,
    spec: {
      instances: 2,
      resources,
      storage: { size: "1Gi", wal: { size: "1Gi" } },
      podTemplate: { spec: { securityContext } },
      roles: [{ name: "app" }, { name: ROLE }],
      databases: [
        { name: "app", owner: "app" },
        { name: longest("database", 63), owner: ROLE },
      ],
      pooler: { instances: 1, resources, podTemplate: { spec: { securityContext } } },
      backups: {
        repositories: [
          { ...OFFSITE, name: longest("offsite", 30) },
          {
            name: LOCAL,
            volume: {
              size: "1Gi",
              copies: 1,
              podTemplate: { spec: { containers: [{ name: "repository", resources }] } },
            },
          },
        ],
      },
    },
  },
  async (trial) => {
    const { cluster } = trial;
    expect(await cluster.exec(await cluster.primary(), ["id", "-u"])).toBe(String(securityContext.runAsUser));
    await expectEssentials(trial);
    await expectRestorable(trial, LOCAL);
    expect(await ask(await pooled(cluster, ROLE), "select current_user")).toBe(ROLE);

    await raise(cluster, 18);
    expect(await upgrade(cluster, { reindex: true })).toMatchObject({ phase: "Complete" });
    await expectWholeOn(trial, 18);
  },
);
