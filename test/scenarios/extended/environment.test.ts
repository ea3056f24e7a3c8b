// Namespaces that are not as empty or as permissive as one might assume.
import pg from "pg";
import { expect } from "vitest";
import { secrets } from "../../../src/kube/resources.ts";
import { secretData } from "../../../src/kube/secret-data.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC, kubectl } from "../support/scenario.ts";

bareScenario("another's Secret and a quota are each named in the status, until they are gone", async (stage) => {
  const { kube, cluster, namespace } = stage;
  const theirs = await kube.create(secrets, {
    metadata: cluster.ref("shop-app"),
    data: secretData({ password: "theirs" }),
  });
  await applyObjects(namespace, {
    apiVersion: "v1",
    kind: "ResourceQuota",
    metadata: { name: "none" },
    spec: { hard: { pods: 0 } },
  });
  await cluster.apply({
    ...DEFAULT_SPEC,
    instances: 1,
    services: { additional: [{ name: "old-name", target: "rw" }] },
  });

  expect(await cluster.becomes("Stalled")).toMatchObject({
    reason: "NameClash",
    message: expect.stringContaining("Secret shop-app"),
  });
  expect((await kube.get(secrets, theirs.metadata))?.metadata.resourceVersion).toBe(theirs.metadata.resourceVersion);
  expect(await cluster.claims()).toEqual([]);

  await kubectl(["label", "-n", namespace, "secret/shop-app", "howdah.dev/cluster=shop"]);
  await expect
    .poll(async () => (await cluster.condition("Stalled"))?.message)
    .toMatch(/create Pod shop-1.*exceeded quota/);
  await kubectl(["delete", "-n", namespace, "resourcequota/none"]);
  await cluster.ready();

  const host = `old-name.${namespace}.svc`;
  const { "ca.crt": ca } = await cluster.secret();
  const client = new pg.Client({ host, user: "app", password: "theirs", database: "app", ssl: { ca } });
  await client.connect();
  expect((await client.query("select pg_is_in_recovery() as standby")).rows).toEqual([{ standby: false }]);
  await client.end();
});
