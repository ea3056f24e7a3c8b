import { expect } from "vitest";
import { API_VERSION, pgClusters } from "../../../src/api/kinds.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC } from "../support/scenario.ts";

const BAD_MANIFESTS = [
  { fault: "a misspelt field", spec: { instanses: 3 }, says: /unknown field "spec\.instanses"/ },
  {
    fault: "no instances",
    spec: { instances: 0 },
    says: /spec\.instances.*(greater than or equal to|at least|from) 1/,
  },
  { fault: "a size in GB", spec: { storage: { size: "10GB" } }, says: /spec\.storage\.size.*Gi/ },
  { fault: "an over-long name", name: "a".repeat(41), says: /name.*40/ },
];

for (const { fault, name = "shop", spec, says } of BAD_MANIFESTS) {
  bareScenario(`a manifest with ${fault} is refused, with the field and the cause`, async ({ kube, namespace }) => {
    const manifest = {
      apiVersion: API_VERSION,
      kind: "PgCluster",
      metadata: { name },
      spec: { ...DEFAULT_SPEC, ...spec },
    };

    await expect(applyObjects(namespace, manifest)).rejects.toThrow(says);

    expect((await kube.list(pgClusters, { namespace })).items).toEqual([]);
  });
}
