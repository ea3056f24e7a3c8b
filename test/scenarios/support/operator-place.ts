import { pods } from "../../../src/kube/resources.ts";
import { waitFor } from "../../../src/sandbox/wait.ts";
import type { ScenarioSandbox } from "./sandbox.ts";

/** Puts the operator on one node, so that a scenario decides whether a fault takes it along. */
export async function moveOperatorTo(sandbox: ScenarioSandbox, node: string) {
  const misplaced = async () => (await sandbox.operatorPods()).filter(({ spec }) => spec?.nodeName !== node);
  const others = sandbox.nodes.filter((other) => other !== node);
  const reopenings = await Promise.all(others.map((other) => sandbox.repelPods(other)));
  for (const { metadata } of await misplaced()) await sandbox.kube.delete(pods, metadata);
  await waitFor(`the operator to run on ${node}`, async () => {
    const running = (await sandbox.operatorPods()).some(({ status }) => status?.phase === "Running");
    return running && (await misplaced()).length === 0;
  });
  await Promise.all(reopenings.map((reopen) => reopen()));
}
