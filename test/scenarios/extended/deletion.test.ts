import { expect } from "vitest";
import { OPERATOR_NAME, OPERATOR_NAMESPACE } from "../../../src/api/operator-pod.ts";
import { deployments } from "../../../src/api/resources.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl, scenario } from "../support/scenario.ts";

const spec = { ...DEFAULT_SPEC, instances: 2 };

scenario("the CRD is deleted and installed again", { alone: true, outages: 1, spec }, async (trial) => {
  const { sandbox, cluster, ledger, kube } = trial;
  const secret = await cluster.secret();
  const deployment = await kube.get(deployments, { namespace: OPERATOR_NAMESPACE, name: OPERATOR_NAME });
  const image = deployment!.spec!.template.spec!.containers[0]!.image!;
  const install = () =>
    howdah(["install", "--image", image, "--postgres-image", "sandbox.local/postgres:{major}", "--wait"]);
  sandbox.onHeal(install);
  cluster.mayRestart("pod");
  await ledger.advances(100);

  await kubectl(["delete", "crd", "pgclusters.howdah.dev", "--timeout=60s"]);
  await expect.poll(() => cluster.members(), { timeout: 120_000 }).toEqual([]);
  await install();
  await cluster.apply(spec);

  await cluster.ready();
  expect(await cluster.secret()).toEqual(secret);
});

bareScenario("a namespace is deleted while the operator is stopped", { alone: true }, async (stage) => {
  const { sandbox, cluster, namespace } = stage;
  await cluster.apply(spec);
  await cluster.ready();
  await cluster.startOperation({ runAt: "2999-01-01T00:00:00Z", restart: {} });
  await sandbox.stopOperator();

  await kubectl(["delete", "namespace", namespace, "--timeout=120s"]);

  expect(await kubectl(["get", "namespace", namespace, "--ignore-not-found"])).toBe("");
});
