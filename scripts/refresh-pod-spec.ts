// Takes the schema of `podTemplate.spec` from the API server of the current context:
//   howdah sandbox run -- npm run refresh-pod-spec
import { writeFile } from "node:fs/promises";
import type { OpenApiSchema } from "../src/api/openapi.ts";
import { KubeClient } from "../src/drivers/kubernetes/client.ts";
import { kubeconfigConnection } from "../src/drivers/kubernetes/kubeconfig.ts";

const OUTPUT = new URL("../src/api/pod-spec.generated.json", import.meta.url);

const intOrString: OpenApiSchema = { "x-kubernetes-int-or-string": true };
const stringMap: OpenApiSchema = { type: "object", additionalProperties: { type: "string" } };

/** Types that the API server describes in ways that a CRD may not. */
const REPLACED: Record<string, OpenApiSchema> = {
  "io.k8s.apimachinery.pkg.api.resource.Quantity": intOrString,
  "io.k8s.apimachinery.pkg.util.intstr.IntOrString": intOrString,
  "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta": {
    type: "object",
    properties: { annotations: stringMap, labels: stringMap },
  },
};

const client = new KubeClient(kubeconfigConnection());
const { components } = await client.request<{ components: { schemas: Record<string, OpenApiSchema> } }>({
  method: "GET",
  path: "/openapi/v3/api/v1",
});
client.close();

function resolve(schema: OpenApiSchema): OpenApiSchema {
  const { $ref } = (schema.allOf as OpenApiSchema[] | undefined)?.[0] ?? schema;
  if (typeof $ref !== "string") return schema;
  const name = $ref.slice($ref.lastIndexOf("/") + 1);
  const target = REPLACED[name] ?? components.schemas[name];
  if (!target) throw new Error(`The API server does not describe ${name}.`);
  return target;
}

/**
 * Keeps only the shape. Descriptions would make the CRD too large for `kubectl apply`, and defaults would overwrite
 * Howdah's own values in a merge. Only the keys of a list stay required, so that any part may be given.
 */
function shape(reference: OpenApiSchema, keys: string[] = []): OpenApiSchema {
  const schema = resolve(reference);
  if (schema === intOrString) return schema;
  const { type, format, items, additionalProperties, properties } = schema;
  const listKeys = schema["x-kubernetes-list-map-keys"] as string[] | undefined;
  const required = keys.filter((key) => !properties?.[key]?.default);
  const field = (name: string, property: OpenApiSchema): OpenApiSchema =>
    keys.includes(name) && property.default ? { ...shape(property), default: property.default } : shape(property);
  return {
    type,
    format,
    properties: properties && Object.fromEntries(Object.entries(properties).map(([k, v]) => [k, field(k, v)])),
    required: required.length > 0 ? required : undefined,
    additionalProperties: additionalProperties && shape(additionalProperties),
    items: items && shape(items, listKeys),
    ...(listKeys && { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": listKeys }),
  };
}

const podSpec = shape({ $ref: "io.k8s.api.core.v1.PodSpec" });
// No pod can be created with these.
delete podSpec.properties?.ephemeralContainers;
await writeFile(OUTPUT, `${JSON.stringify(podSpec)}\n`);
