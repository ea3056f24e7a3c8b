// Words for what streaming replication does not copy, and so stays behind with one member.
import type { SomeNames } from "../../../wire/preview.ts";
import type { Member } from "./members.ts";

function phrase(kind: string, some: SomeNames | undefined): string | undefined {
  if (!some?.count) return undefined;
  const { count, names } = some;
  const rest = count > names.length ? ` and ${count - names.length} more` : "";
  return `the ${kind}${count > 1 ? "s" : ""} ${names.join(", ")}${rest}`;
}

/** Completes "this loses", for a switchover away from this member or the deletion of its volume. */
export function unreplicatedOf({ lastReport }: Member): string | undefined {
  const { unloggedTables, logicalSlots } = lastReport?.unreplicated ?? {};
  const tables = phrase("unlogged table", unloggedTables);
  const parts = [tables && `the rows of ${tables}`, phrase("logical slot", logicalSlots)];
  return parts.filter((part) => part !== undefined).join(", and ") || undefined;
}
