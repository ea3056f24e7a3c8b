// Drains, sessions that will not end, and a new operator.
import pg from "pg";
import { expect } from "vitest";
import { OPERATOR_NAME, OPERATOR_NAMESPACE } from "../../../src/api/operator-pod.ts";
import { howdahImage } from "../../../src/cli/image/howdah.ts";
import { deployments } from "../../../src/api/resources.ts";
import { howdah, kubectl, scenario } from "../support/scenario.ts";

for (const instances of [1, 2, 3]) {
  scenario(`each node is drained in turn, with ${instances} instances`, { spec: { instances } }, async (given) => {
    const { sandbox, cluster, ledger } = given;
    for (const node of sandbox.nodes) {
      const primary = await cluster.primary();
      const hostsPrimary = (await cluster.nodeOf(primary)) === node;
      for (const { metadata, spec } of await cluster.pods()) {
        if (spec?.nodeName === node) cluster.mayRestart("pod", metadata.name);
      }

      await sandbox.cordon(node);
      const only = "--pod-selector=howdah.dev/cluster";
      await kubectl(["drain", node, only, "--delete-emptydir-data", "--timeout=90s"]);

      if (instances > 1) {
        await ledger.resumes();
        if (hostsPrimary) expect((await cluster.record())?.reason).toContain(`${primary} handed over`);
        else expect(await cluster.primary()).toBe(primary);
      }
      await sandbox.uncordon(node);
      await cluster.ready();
      await ledger.resumes();
    }
  });
}

scenario("an idle transaction is held open through a rollout", async ({ cluster }) => {
  const session = new pg.Client(await cluster.connection()).on("error", () => undefined);
  await session.connect();
  await session.query("begin; create table uncommitted (); lock ledger in row share mode");
  cluster.mayRestart("pod");

  await cluster.patch({ resources: { requests: { cpu: "50m" } } });
  await cluster.ready();

  await expect(session.query("commit")).rejects.toThrow();
  expect(await cluster.sql("select to_regclass('uncommitted')", { database: "app" })).toBe("");
  expect(Object.values(cluster.restarts()).map(({ pod }) => pod)).toEqual([1, 1, 1]);
});

scenario("upgrading the operator restarts nothing", async ({ sandbox, cluster, ledger, kube }) => {
  const deployment = await kube.get(deployments, { namespace: OPERATOR_NAMESPACE, name: OPERATOR_NAME });
  const [{ image: present = "" } = {}] = deployment!.spec!.template.spec!.containers;
  const install = (image: string, postgres: string) =>
    howdah(["install", "--image", image, "--postgres-image", postgres, "--wait"]);
  sandbox.onHeal(() => install(present, "sandbox.local/postgres:{major}"));
  const newer = await howdahImage("sandbox.local/howdah:newer");
  await sandbox.raw.loadImage(newer);

  await install(newer.reference, "sandbox.local/postgres:{major}.10");

  // A change that the new operator has to act on shows that it has looked at the whole cluster.
  await cluster.patch({ metadata: { labels: { team: "checkout" } } });
  await cluster.ready();
  await ledger.advances(500);
  for (const { metadata, spec } of await cluster.pods()) {
    expect(metadata.labels).toMatchObject({ team: "checkout" });
    expect(spec?.initContainers?.[0]?.image).toBe(present);
  }
  expect((await cluster.status())?.pending ?? []).toEqual([]);
});
