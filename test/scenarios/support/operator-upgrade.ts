import { OPERATOR_NAME, OPERATOR_NAMESPACE, operatorEnvironment } from "../../../src/api/operator-pod.ts";
import { howdahImage } from "../../../src/cli/image/howdah.ts";
import { kubectl } from "./commands.ts";
import { installedImages } from "./rollout.ts";
import type { Stage } from "./trial.ts";

export const NEXT = "sandbox.local/howdah:next";

/** Gives the operator a newer toolkit until the scenario ends, so that a security upgrade has work to do. */
export async function upgradeOperator(stage: Stage, next = NEXT) {
  const operator = ["-n", OPERATOR_NAMESPACE, `deployment/${OPERATOR_NAME}`];
  const run = async (image: string) => {
    await kubectl(["set", "env", ...operator, `${operatorEnvironment.image}=${image}`]);
    await kubectl(["rollout", "status", ...operator]);
  };
  const { toolkitImage } = await installedImages(stage);
  await stage.sandbox.raw.loadImage(await howdahImage(next));
  stage.sandbox.onHeal(() => run(toolkitImage));
  await run(next);
}
