import { isDeepStrictEqual } from "node:util";
import { isMap } from "../../../rules/plan/hash.ts";

export interface Difference {
  field: string;
  from?: unknown;
  to?: unknown;
}

/** Field by field. A list counts as one value. */
export function differences(from: unknown, to: unknown, field: string): Difference[] {
  if (isDeepStrictEqual(from, to)) return [];
  const [before, after] = [from ?? {}, to ?? {}];
  if (!isMap(before) || !isMap(after)) return [{ field, from, to }];
  const keys = Object.keys({ ...before, ...after }).sort();
  return keys.flatMap((key) => differences(before[key], after[key], `${field}.${key}`));
}
