import { expect } from "vitest";
import { pgOperations } from "../../../src/api/kinds.ts";
import { labels } from "../../../src/api/names.ts";
import { pods } from "../../../src/api/resources.ts";
import { moveOperatorTo } from "../support/operator-place.ts";
import { scenario, waitFor } from "../support/scenario.ts";
import { expectWholeOn, raise, startUpgrade, withImages } from "../support/upgrades.ts";

const STEPS = [
  "Copy the data",
  "Check it",
  "Stop the present",
  "Run pg_upgrade",
  "Start the new",
  "Clone the standbys",
];
for (const step of STEPS) {
  scenario(
    `a power cut during "${step}" ends in one version, whole`,
    // The power cut, and the upgrade's own stop before or after it.
    { spec: { instances: 2, durability: "Required" }, before: withImages(18), seconds: 400, alone: true, outages: 2 },
    async (trial) => {
      const { sandbox, cluster, kube, namespace } = trial;
      await moveOperatorTo(sandbox, await cluster.primaryNode());
      await raise(cluster, 18);
      const name = await startUpgrade(cluster);
      await waitFor("the job to run", async () => {
        const { items } = await kube.list(pods, { namespace, labelSelector: `${labels.component}=job` });
        return items.some((pod) => sandbox.processesOf(pod).length > 0);
      });
      const stateOf = async (wanted: string) =>
        (await kube.get(pgOperations, cluster.ref(name)))?.status?.steps?.find((each) => each.name.startsWith(wanted))
          ?.state;
      for (const each of STEPS.slice(0, STEPS.indexOf(step) + 1))
        await expect.poll(() => stateOf(each), { interval: 20, timeout: 120_000 }).toMatch(/Running|Done/);

      await Promise.all(sandbox.nodes.map((node) => sandbox.powerOff(node)));
      await sandbox.heal();

      const version = (await cluster.operationEnds(name, 240)).status?.phase === "Complete" ? 18 : 17;
      trial.note(`it ends on ${version}`);
      await cluster.patch({ postgres: { version } });
      await expectWholeOn(trial, version);
    },
  );
}
