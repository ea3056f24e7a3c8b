import { createHash } from "node:crypto";
import { memoizeByText } from "./memoize.ts";

/** JSON with sorted keys: the same value always gives the same bytes. */
export function stableJson(value: unknown): string {
  // A replacer would make JSON.stringify several times slower.
  return JSON.stringify(sorted(value ?? null));
}

function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  if (!isMap(value) || typeof value.toJSON === "function") return value;
  // A user's key may be `__proto__`, which an ordinary object would not keep.
  const copy = (Object.hasOwn(value, "__proto__") ? Object.create(null) : {}) as Record<string, unknown>;
  for (const key of Object.keys(value).sort()) copy[key] = sorted(value[key]);
  return copy;
}

/** Whether two values would be the same once stored, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((x, at) => isSameJson(x, b[at]));
  if (!isMap(a) || !isMap(b)) return a === b || JSON.stringify(a) === JSON.stringify(b);
  return (
    Object.keys(a).every((key) => isSameJson(a[key], b[key])) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === undefined)
  );
}

const digest = memoizeByText((text) => createHash("sha256").update(text).digest("hex").slice(0, 12));

export const hash = (value: unknown): string => digest(stableJson(value));

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
