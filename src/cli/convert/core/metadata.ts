// Names, labels and annotations.
import { createHash } from "node:crypto";
import { some, type KeyReference, type ObjectMetadata, type Strings } from "./draft.ts";
import type { Field } from "./field.ts";
import { BY_A_TOOL } from "./sentences.ts";
import type { Source } from "./source.ts";
import { hasVariable } from "./variables.ts";

/** Stamped on an object by the tool that applied it. On another object they would mislead that tool. */
const STAMPS = [
  /^kubectl\.kubernetes\.io\/(last-applied-configuration|restartedAt)$/,
  /^meta\.helm\.sh\//,
  /^helm\.sh\/chart$/,
  /^app\.kubernetes\.io\/managed-by$/,
  /^(kustomize|helm)\.toolkit\.fluxcd\.io\/(name|namespace)$/,
  /^argocd\.argoproj\.io\/(tracking-id|instance)$/,
];

const BY_THE_SERVER = "creationTimestamp generation managedFields resourceVersion selfLink uid finalizers".split(" ");

/** The nearest DNS label. One that has to be cut ends in a hash, so that two long names stay apart. */
export function legalName(name: string, most = 63): string {
  if (hasVariable(name)) return name;
  const words =
    name
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  const isLegal = /^[a-z]([-a-z0-9]*[a-z0-9])?$/.test(name);
  const label = isLegal ? name : [...(/^[a-z]/.test(words[0] ?? "") ? [] : ["pg"]), ...words].join("-");
  if (label.length <= most) return label;
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 5);
  return `${label.slice(0, most - hash.length - 1).replace(/-+$/, "")}-${hash}`;
}

/** Labels or annotations, without those that speak to the old operator. Later maps win. */
export function userStrings(source: Source, ...maps: Field[]): Strings | undefined {
  const kept = maps
    .flatMap((map) => map.entries())
    .filter(([key, value]) => {
      if (STAMPS.some((stamp) => stamp.test(key))) return value.omitted(BY_A_TOOL);
      if (!source.ownKeys.test(key)) return true;
      return value.accounted ? false : value.unsupported(`Only ${source.title} reads this. Do without it.`);
    });
  return some(Object.fromEntries(kept.map(([key, value]) => [key, value.scalar() ?? ""])));
}

export function userMetadata(source: Source, ...metadata: Field[]): ObjectMetadata | undefined {
  const of = (part: string): Strings | undefined => userStrings(source, ...metadata.map((field) => field.at(part)));
  return some({ labels: of("labels"), annotations: of("annotations") });
}

export function omitServerFields(root: Field): void {
  const fields = [root.at("status"), ...BY_THE_SERVER.map((name) => root.at(`metadata.${name}`))];
  for (const field of fields) field.omitted(BY_A_TOOL);
  root.at("metadata.ownerReferences").decline("Another object makes this one. Have it make the new one instead.");
}

export function keyReference(field: Field): KeyReference | undefined {
  const [name, key] = [field.at("name").text(), field.at("key").text()];
  if (name && key) return { name, key };
  return field.decline("It needs both a name and a key. Correct it.");
}
