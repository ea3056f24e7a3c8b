// How far an import is. That is a row in the database postgres, so a failover or a restore cannot part it from the data.
import * as z from "zod/mini";
import { importReport, importTerms, type ImportReport } from "../../../wire/import.ts";
import { literal } from "../quote.ts";
import type { Session } from "../session.ts";
import { readStateRow } from "../state-row.ts";

/** The schema of an import's records here. All that it makes on the source has a name that begins so. */
export const OWN = "howdah_import";

const database = z.object({
  /** On the source, and here. */
  name: z.string(),
  into: z.string(),
  /** The name of its publication, its slot and its subscription. */
  link: z.string(),
  connectionLimit: z.int(),
});
export type ImportedDatabase = z.infer<typeof database>;

const importState = z.object({
  format: z.literal(1),
  /** Of its sessions, and of the guard against DDL. No other import has it. */
  name: z.string(),
  terms: importTerms,
  /** The schema is made again from the start. `opened` is the point of no return, and leaves only the cleaning. */
  stage: z.enum(["schema", "rows", "replicating", "opened", "complete", "abandoned"]),
  databases: z.array(database),
  /** The roles that it has made. */
  roles: z.array(z.string()),
  findings: z.array(z.string()),
  /** A database of the source that is never shut. */
  lobby: z.optional(z.string()),
  /** Set from before the source is shut, and until it is open again. */
  shutters: z.optional(z.array(z.object({ shut: z.string(), reopen: z.string() }))),
  cutover: importReport.shape.cutover,
  /** The timeline on which that cutover's comparison was made. */
  comparedOn: z.optional(z.string()),
});
export type ImportState = z.infer<typeof importState>;

export const readImportState = (session: Session): Promise<ImportState | undefined> =>
  readStateRow(session, `${OWN}.state`, importState);

/** `alongside` is SQL that commits with it. */
export async function writeImportState(session: Session, state: ImportState, alongside = ""): Promise<void> {
  await session.query(`create schema if not exists ${OWN}; create table if not exists ${OWN}.state (state text not null);
    truncate ${OWN}.state; insert into ${OWN}.state values (${literal(JSON.stringify(state))}); ${alongside}`);
}

/** What a report repeats of it. */
export function reportedOf({ databases, findings, cutover }: ImportState): Partial<ImportReport> {
  return { databases: databases.map(({ into }) => into), findings, cutover };
}
