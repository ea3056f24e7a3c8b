// What the planner reads from the objects' texts.
import type * as z from "zod/mini";
import { decode } from "../../wire/codec.ts";
import { memberReport } from "../../wire/report.ts";
import { memoizeByText } from "./memoize.ts";

/** A text that is absent or does not fit the schema reads as undefined. */
export function readerOf<T>(schema: z.ZodMiniType<T>): (text: string | undefined) => T | undefined {
  const read = memoizeByText((text) => {
    const decoded = decode(schema, text);
    return decoded.ok ? decoded.value : undefined;
  });
  return (text) => (text ? read(text) : undefined);
}

export const readReport = readerOf(memberReport);
