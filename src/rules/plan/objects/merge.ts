import { isMap } from "../hash.ts";

/** The field that tells a list's entries apart, where it is not `name`. */
const KEYS: Record<string, string> = { volumeMounts: "mountPath", ports: "containerPort" };

/** An entry of these lists is one of several alternatives, so two of them cannot be blended. */
const REPLACED_WHOLE = ["volumes", "env"];

/** Howdah's terms stay beside the user's. */
const JOINED = ["preferredDuringSchedulingIgnoredDuringExecution", "requiredDuringSchedulingIgnoredDuringExecution"];

/** Lays part of a PodSpec over another: maps are merged, named entries are merged by name, the rest is replaced. */
export function overlay<T>(base: T, top: unknown): T {
  return merge(base, top, "") as T;
}

function merge(base: unknown, top: unknown, field: string): unknown {
  if (top === undefined || top === null) return base;
  if (Array.isArray(base) && Array.isArray(top)) return mergeList(base, top, field);
  if (!isMap(base) || !isMap(top)) return top;
  const keys = new Set([...Object.keys(base), ...Object.keys(top)]);
  return Object.fromEntries([...keys].map((key) => [key, merge(base[key], top[key], key)]));
}

function mergeList(base: unknown[], top: unknown[], field: string): unknown[] {
  if (JOINED.includes(field)) return [...base, ...top];
  const keyOf = (entry: unknown): unknown => (isMap(entry) ? entry[KEYS[field] ?? "name"] : undefined);
  if (base.some((entry) => keyOf(entry) === undefined)) return top;

  const merged = base.map((entry) => {
    const over = top.find((other) => keyOf(other) === keyOf(entry));
    return REPLACED_WHOLE.includes(field) ? (over ?? entry) : merge(entry, over, "");
  });
  return [...merged, ...top.filter((entry) => !base.some((other) => keyOf(other) === keyOf(entry)))];
}
