// State that is kept as the one row of a table, so that a failover or a restore cannot part it from the data.
import type * as z from "zod/mini";
import { decode } from "../../wire/codec.ts";
import { rowOf, type Session } from "./session.ts";

/** Nothing, if there is no such table. `table` is SQL, and has JSON in its column `state`. */
export async function readStateRow<T>(
  session: Session,
  table: string,
  schema: z.ZodMiniType<T>,
): Promise<T | undefined> {
  const query = { text: "select to_regclass($1) is not null as known", values: [table] };
  if (!(await rowOf<{ known: boolean }>(session, query)).known) return undefined;
  const { state } = await rowOf<{ state: string }>(session, `select state from ${table}`);
  const decoded = decode(schema, state);
  if (!decoded.ok) throw new Error(`the table ${table} cannot be read, because ${decoded.error}`);
  return decoded.value;
}
