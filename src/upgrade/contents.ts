// How each part of a database reaches the other side: by the publication, or by a copy in the pause.
import type { Pair } from "../drivers/postgres/logical/copy.ts";
import { someOf } from "../drivers/postgres/logical/obstacles.ts";
import { IS_CONFIGURATION, isUsersSchema, IS_USERS, tablesOf, type Table } from "../drivers/postgres/logical/tables.ts";
import { copyUnreplicated, IS_UNREPLICATED } from "../drivers/postgres/logical/unreplicated.ts";
import { namesOf, type Session } from "../drivers/postgres/session.ts";
import { OWN } from "../drivers/postgres/upgrade/state.ts";
import type { Run } from "./run.ts";

/** pg_upgrade keeps the rows of all an extension's tables, and not only of those that a dump has. */
const IS_EXTENSIONS = `(${isUsersSchema("c.relnamespace")} and not (${IS_USERS}) and not ${IS_CONFIGURATION})`;
const HAS_KEY =
  "relreplident = 'd' and exists (select from pg_index where indrelid = c.oid and indisprimary and indimmediate)";

/** Each of these is of `c`, a row of pg_class. */
export const IS_PUBLISHED = `(relkind = 'r' and relpersistence = 'p' and (${IS_USERS} or ${IS_EXTENSIONS} and ${HAS_KEY})
  and not starts_with(c.relnamespace::regnamespace::text, '${OWN}'))`;
const IS_LEFT_OF_EXTENSIONS = `(${IS_EXTENSIONS} and not ${IS_PUBLISHED})`;
export const IS_COPIED = `(relkind = 'r' and (${IS_UNREPLICATED} or ${IS_LEFT_OF_EXTENSIONS}))`;

export const publishedTables = (session: Session): Promise<Table[]> => tablesOf(session, IS_PUBLISHED);

export const copyTheRest = (pair: Pair): Promise<void> => copyUnreplicated(pair, IS_LEFT_OF_EXTENSIONS);

/** A superuser can get past the guard against DDL. This is quick enough for the pause. */
export async function requireAllPublished(session: Session): Promise<void> {
  const sql = `select c.oid::regclass::text as name from pg_class c where c.oid not in (
    select prrelid from pg_publication_rel join pg_publication p on p.oid = prpubid where pubname = '${OWN}') and ${IS_PUBLISHED}`;
  const names = await namesOf(session, sql);
  if (names.length > 0)
    throw new Error(`these tables of database ${session.database} are not replicated: ${someOf(names)}. Drop them`);
}

/** One that came after the publications has none, though the copy may have it. */
export async function requireSameDatabases({ state }: Run, session: Session): Promise<void> {
  const sql =
    "select datname as name from pg_database where datallowconn and datconnlimit <> -2 and datname <> all ($1)";
  const names = await namesOf(session, sql, [state.databases.map(({ name }) => name)]);
  if (names.length > 0)
    throw new Error(
      `these databases were created or opened since the upgrade began, and are not replicated: ${someOf(names)}. Drop them, or begin again`,
    );
}
