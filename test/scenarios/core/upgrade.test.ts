// A major upgrade was once stuck for ever, because two writers shared one field of a status.
import { describe, expect } from "vitest";
import { pgClusters, pgOperations } from "../../../src/api/kinds.ts";
import { withOperatorsThatDieAfterOneWrite } from "../support/dying-operator.ts";
import { scenario } from "../support/scenario.ts";
import { expectWholeOn, raise, startUpgrade, upgrade, withImages } from "../support/upgrades.ts";
import { delayStatuses } from "../support/webhook.ts";

describe("a major upgrade finishes", () => {
  const options = { spec: { instances: 2 }, before: withImages(18), outages: 1 };

  scenario("with every write of a status delayed", options, async (trial) => {
    const delayed = await delayStatuses(trial, 500);
    await raise(trial.cluster, 18);
    expect(await upgrade(trial.cluster)).toMatchObject({ phase: "Complete" });
    expect(delayed()).toBeGreaterThan(10);
    await expectWholeOn(trial, 18);
  });

  scenario("with the statuses overwritten by old copies", options, async (trial) => {
    const { cluster, kube } = trial;
    const stale = await cluster.status();
    await raise(cluster, 18);
    const name = await startUpgrade(cluster);
    const read = async () => (await kube.get(pgOperations, cluster.ref(name)))!;
    await expect.poll(async () => (await read()).status?.phase).toBe("Running");
    const { status: begun } = await read();
    const overwrite = async () => {
      const put = (status: unknown) =>
        ({
          method: "PATCH",
          contentType: "application/json-patch+json",
          body: [{ op: "replace", path: "/status", value: status }],
        }) as const;
      const path = (plural: string, object: string) =>
        `/apis/${pgClusters.apiVersion}/namespaces/${cluster.namespace}/${plural}/${object}/status`;
      await kube.request({ ...put(stale), path: path(pgClusters.plural, cluster.name) });
      await kube.request({ ...put(begun), path: path(pgOperations.plural, name) });
    };

    const hasEnded = async () => (await read()).status?.completionTime !== undefined || (await overwrite(), false);
    await expect.poll(hasEnded, { interval: 500, timeout: 180_000 }).toBe(true);
    await overwrite();
    expect((await cluster.operationEnds(name)).status).toMatchObject({ phase: "Complete" });
    expect(await cluster.ready()).toMatchObject({ postgresVersion: 18 });
    await expectWholeOn(trial, 18);
  });

  scenario("with the operator killed after each of its writes", { ...options, alone: true }, async (trial) => {
    await raise(trial.cluster, 18);
    const lives = await withOperatorsThatDieAfterOneWrite(trial, async () => {
      expect(await upgrade(trial.cluster)).toMatchObject({ phase: "Complete" });
    });
    expect(lives).toBeGreaterThan(20);
    await expectWholeOn(trial, 18);
  });
});
