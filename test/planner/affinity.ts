import type { Node, Pod } from "../../src/api/resources.ts";

/** Whether the pod's required node affinity lets it run there. */
export function allows({ spec }: Pod, { metadata }: Node) {
  const terms = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const facts: Record<string, string> = { ...metadata.labels, "metadata.name": metadata.name };
  return (terms ?? [{}]).some(({ matchExpressions = [], matchFields = [] }) =>
    [...matchExpressions, ...matchFields].every(
      ({ key, operator, values }) => values!.includes(facts[key]!) === (operator === "In"),
    ),
  );
}
