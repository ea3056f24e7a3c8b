import { pino } from "pino";
import { KubeClient } from "../../../src/drivers/kubernetes/client.ts";
import { kubeconfigConnection } from "../../../src/drivers/kubernetes/kubeconfig.ts";
import { Controller } from "../../../src/operator/controller.ts";
import { installedImages } from "./rollout.ts";
import type { Stage } from "./trial.ts";

/** Runs the real controller in place of the installed one. Each lives for one write, and the next knows nothing. */
export async function withOperatorsThatDieAfterOneWrite(stage: Stage, work: () => Promise<unknown>) {
  const installation = { ...(await installedImages(stage)), clusterDomain: "cluster.local" };
  await stage.sandbox.stopOperator();
  const client = new KubeClient(kubeconfigConnection({ kubeconfig: stage.sandbox.raw.kubeconfig }), "howdah-operator");
  const log = pino(
    { base: undefined, timestamp: false },
    { write: (line) => line.includes("reason") && stage.note(line.trim()) },
  );
  let over = false;
  let lives = 0;
  let die = () => {};
  const lifetimes = (async () => {
    for (; !over; lives++) {
      let written = false;
      const death = new Promise<void>((resolve) => (die = resolve));
      const mayWrite = () => (written ? false : (die(), (written = true)));
      const controller = new Controller({ client, installation, log, mayWrite });
      await death;
      await controller.stop();
    }
  })();
  try {
    await work();
  } finally {
    over = true;
    die();
    await lifetimes;
    client.close();
  }
  return lives;
}
