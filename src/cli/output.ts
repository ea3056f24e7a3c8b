import type { KubeObject } from "../api/resources.ts";
import type { OutputFormat } from "./options.ts";
import { toYaml } from "./yaml.ts";

export interface OutputOptions {
  output?: OutputFormat;
}

/** JSON.stringify lets the control characters above ASCII through, and a terminal obeys some of them. */
export const toJson = (data: unknown, indent = 0): string =>
  JSON.stringify(data, null, indent).replace(/[\x7f-\x9f]/g, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);

/** Prints `data` if a format was asked for, and otherwise `text`. */
export function print({ output }: OutputOptions, data: unknown, text: string): void {
  if (output === "yaml") process.stdout.write(toYaml(data));
  else if (output === "json") console.log(toJson(data, 2));
  else if (text) console.log(text);
}

export function withoutManagedFields<T extends KubeObject>(object: T): T {
  const { managedFields, ...metadata } = object.metadata;
  return { ...object, metadata };
}
