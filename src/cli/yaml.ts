import { stringify } from "yaml";
import { escapeHighControls } from "./terminal.ts";

/** Kubernetes reads YAML 1.1, in which a bare `on` or `y` is a boolean. */
export function toYaml(...documents: unknown[]): string {
  const options = { compat: "yaml-1.1", aliasDuplicateObjects: false, indentSeq: false, lineWidth: 0 } as const;
  return escapeHighControls(documents.map((document) => stringify(document, options)).join("---\n"));
}
