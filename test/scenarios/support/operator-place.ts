import { pods } from "../../../src/api/resources.ts";
import { isEnding } from "../../../src/rules/plan/pod-state.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import type { ScenarioSandbox } from "./sandbox.ts";

/** Puts the operator on one node, so that a scenario decides whether a fault takes it along. */
export async function moveOperatorTo(sandbox: ScenarioSandbox, node: string) {
  const others = sandbox.nodes.filter((other) => other !== node);
  const reopenings = await Promise.all(others.map((other) => sandbox.repelPods(other)));
  await waitFor(`the operator to run on ${node}`, async () => {
    const all = await sandbox.operatorPods();
    // The scheduler watches nodes and pods apart, so it can place a new pod before it has seen a taint.
    const misplaced = all.filter(({ spec }) => others.includes(spec?.nodeName ?? ""));
    for (const pod of misplaced) if (!isEnding(pod)) await sandbox.kube.delete(pods, pod.metadata);
    return all.some(({ status }) => status?.phase === "Running") && all.every(({ spec }) => spec?.nodeName === node);
  });
  await Promise.all(reopenings.map((reopen) => reopen()));
}
