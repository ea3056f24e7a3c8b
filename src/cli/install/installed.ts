import { OPERATOR_NAME, operatorEnvironment } from "../../api/operator-pod.ts";
import type { KubeClient } from "../../kube/client.ts";
import { deployments, type Deployment } from "../../kube/resources.ts";

/** In any namespace. There should be one at most. */
export async function findOperators(client: KubeClient): Promise<Deployment[]> {
  return (await client.list(deployments, { fieldSelector: `metadata.name=${OPERATOR_NAME}` })).items;
}

export function imagesOf(operator: Deployment | undefined): { image?: string; postgresImage?: string } {
  const env = operator?.spec?.template.spec?.containers.flatMap((container) => container.env ?? []);
  const valueOf = (variable: string): string | undefined => env?.find(({ name }) => name === variable)?.value;
  return { image: valueOf(operatorEnvironment.image), postgresImage: valueOf(operatorEnvironment.postgresImage) };
}
