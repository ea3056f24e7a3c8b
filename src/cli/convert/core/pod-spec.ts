// Copies parts of a PodSpec by Kubernetes' own schema, so that a misspelt field is reported here and not by the server.
import type { OpenApiSchema } from "../../../api/openapi.ts";
import podSpecSchema from "../../../api/pod-spec.generated.json" with { type: "json" };
import { some, type Container, type PodSpec } from "./draft.ts";
import type { Field } from "./field.ts";

const POD = podSpecSchema as OpenApiSchema;

/** The schema of a field of a PodSpec. A list is passed through on the way, as in `containers.env`. */
function schemaAt(path: string): OpenApiSchema {
  return path.split(".").reduce((schema, name) => (schema.items ?? schema).properties?.[name] ?? {}, POD);
}

function copy(field: Field, schema: OpenApiSchema, skipped: string[] = []): unknown {
  if (!field.present) return undefined;
  const variable = field.variable();
  if (variable) return variable;
  switch (schema.type) {
    case "array":
      return some(field.items().flatMap((item) => copy(item, schema.items ?? {}) ?? []));
    case "object":
      return copyMap(field, schema, skipped);
    case "integer":
      return field.integer();
    case "boolean":
      return field.flag();
    case "string":
      return field.scalar();
    default: {
      const text = field.text();
      return text !== undefined && /^\d+$/.test(text) ? Number(text) : text;
    }
  }
}

function copyMap(
  field: Field,
  { properties = {}, additionalProperties, required = [] }: OpenApiSchema,
  skipped: string[],
): unknown {
  const entries = field.entries().flatMap(([name, child]): [string, unknown][] => {
    const schema = Object.hasOwn(properties, name) ? properties[name] : additionalProperties;
    const value = schema && !skipped.includes(name) ? copy(child, schema) : undefined;
    return value === undefined ? [] : [[name, value]];
  });
  const lacking = required.find((name) => !skipped.includes(name) && entries.every(([given]) => given !== name));
  if (lacking) return field.decline(`It lacks ${lacking}, which Kubernetes requires. Correct it.`);
  return Object.fromEntries(entries.sort(([a], [b]) => Number(b === "name") - Number(a === "name")));
}

/** Variables make the result's type a hope, so look into it only by `listed`. */
export function copyAt<T>(path: string, field: Field, skipped?: string[]): T | undefined {
  return copy(field, schemaAt(path), skipped) as T | undefined;
}

/** One entry of a list, such as a container. The caller accounts for the fields that are skipped. */
export function copyEntry<T>(path: string, field: Field, skipped?: string[]): T | undefined {
  return copy(field.resolve(), schemaAt(path).items ?? {}, skipped) as T | undefined;
}

export const listed = <T>(list: T[] | undefined): T[] => (Array.isArray(list) ? list : []);

function copyFields<T extends object>(prefix: string, fields: Partial<Record<keyof T, Field>>): Partial<T> {
  const entries = Object.entries<Field | undefined>(fields).flatMap(([name, field]): [string, unknown][] => {
    if (!field?.filled) return field?.decline("") ?? [];
    const value = copyAt(`${prefix}${name}`, field);
    return value === undefined ? [] : [[name, value]];
  });
  return Object.fromEntries(entries) as Partial<T>;
}

/** Fields of a PodSpec, each from where the source keeps it. */
export const podFields = (fields: Partial<Record<keyof PodSpec, Field>>): PodSpec => copyFields<PodSpec>("", fields);

export const containerFields = (fields: Partial<Record<keyof Container, Field>>): Partial<Container> =>
  copyFields<Container>("containers.", fields);

type Security = NonNullable<PodSpec["securityContext"]>;

export const securityFields = (fields: Partial<Record<keyof Security, Field>>): Security =>
  copyFields<Security>("securityContext.", fields);
