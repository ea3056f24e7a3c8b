import type { KubeObject } from "../api/resources.ts";
import type { OutputFormat } from "./options.ts";
import { escapeHighControls } from "./terminal.ts";
import { toYaml } from "./yaml.ts";

export interface OutputOptions {
  output?: OutputFormat;
}

export const toJson = (data: unknown, indent = 0): string => escapeHighControls(JSON.stringify(data, null, indent));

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
