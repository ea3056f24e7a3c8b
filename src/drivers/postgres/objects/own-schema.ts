// The schema `howdah`. The superuser reads and writes it, so nothing in it may be anybody else's.
import { rm } from "node:fs/promises";
import { identifier, literal } from "../quote.ts";
import { inTransaction, namesOf, rowOf, rowsOf, type Session } from "../session.ts";
import { isRejection, Obstacle, runListed, type Attempts } from "./attempts.ts";
import { mutex } from "../../system/mutex.ts";

const TABLES = {
  granted: "subject text primary key, terms text[] not null",
  scripts: "name text primary key, started timestamptz not null default now(), finished timestamptz, error text",
};
type OwnTable = keyof typeof TABLES;

export const SUPERUSERS = "(select oid from pg_roles where rolsuper)";

const SCHEMA = `
  select oid, nspowner in ${SUPERUSERS}
    and not exists (select from pg_proc where pronamespace = n.oid and proowner not in ${SUPERUSERS})
    and not exists (
      select from pg_class c where relnamespace = n.oid
        and (relowner not in ${SUPERUSERS} or relhasrules or exists (select from pg_trigger where tgrelid = c.oid))
    ) as trusted,
    (select min(relname::text) from pg_class
     where relnamespace = n.oid and relkind in ('r', 'p') and relname <> all ($1)) as "usersTable"
  from pg_namespace n where nspname = 'howdah'`;

/** Everyone may read, or the owner of the database could not run pg_dump, and nobody may do more. */
const WRONG_PRIVILEGES = `
  with own as (
    select 'schema howdah' as object, 'USAGE' as allowed, nspowner as owner, nspacl as acl
    from pg_namespace where nspname = 'howdah'
    union all
    select 'table ' || oid::regclass, 'SELECT', relowner, relacl
    from pg_class where relnamespace = to_regnamespace('howdah') and relname = any ($1))
  select format('revoke %s on %s from %s cascade', privilege_type, object,
    case grantee when 0 then 'public' else grantee::regrole::text end) as statement
  from own, aclexplode(acl) where grantor = owner and grantee <> owner and privilege_type <> allowed
  union all
  select format('grant %s on %s to public', allowed, object)
  from own where not exists (select from aclexplode(acl) where grantee = 0 and privilege_type = allowed)`;

const inTurn = mutex();

/** Makes the schema safe to use, if it exists, and answers with which of its tables it has. */
export function secureOwnSchema(session: Session, attempts: Attempts): Promise<string[]> {
  return inTurn(() => secure(session, attempts));
}

/** Makes sure of the schema, and of one of its tables. */
export function requireOwnSchema(session: Session, attempts: Attempts, table?: OwnTable): Promise<void> {
  return inTurn(async () => {
    const tables = await secure(session, attempts);
    const isThere = table ? tables.includes(table) : await findSchema(session);
    if (!isThere) await inTransaction(session, () => create(session, table));
  });
}

interface Schema {
  oid: number;
  trusted: boolean;
  usersTable: string | null;
}

const findSchema = async (session: Session): Promise<Schema | undefined> =>
  (await rowsOf<Schema>(session, SCHEMA, [Object.keys(TABLES)]))[0];

const correctPrivileges = (session: Session): Promise<boolean> =>
  runListed(session, WRONG_PRIVILEGES, [Object.keys(TABLES)]);

async function secure(session: Session, attempts: Attempts): Promise<string[]> {
  const where = `in database ${JSON.stringify(session.database)}`;
  // First, so that nobody can add a trigger once the tables have been looked at.
  if (await correctPrivileges(session)) attempts.changed(`the privileges on schema howdah ${where}`);
  const schema = await findSchema(session);
  if (!schema) return [];
  if (!schema.trusted) {
    const name = await inTransaction(session, () => replace(session, schema));
    attempts.changed(`schema howdah ${where}, which another role controlled and is now ${name}`);
  }
  const tables = "select relname as name from pg_class where relnamespace = 'howdah'::regnamespace";
  return namesOf(session, tables);
}

/** Default privileges may open what is new, so that is corrected before anybody can see it. */
async function create(session: Session, table: OwnTable | undefined): Promise<void> {
  await session.query("create schema if not exists howdah");
  if (table) {
    await session.query(`
      create table howdah.${table} (${TABLES[table]});
      comment on table howdah.${table} is 'Kept by Howdah, format 1'`);
  }
  await correctPrivileges(session);
}

/** As after `pg_restore --no-owner`. Answers with the name that the schema is kept under. */
async function replace(session: Session, { oid, usersTable }: Schema): Promise<string> {
  if (usersTable !== null) {
    const cause = `Howdah keeps its records in the schema howdah, which has a table ${usersTable} of somebody else's`;
    throw new Obstacle(cause, "rename that schema, or move that table out of it");
  }
  const former = `howdah_former_${oid}`;
  await session.query(`alter schema howdah rename to ${identifier(former)}`);
  await create(session, "scripts");
  await carryOverScripts(session, former);
  return former;
}

/** By COPY, which runs nothing of the table's owner. SELECT would, for a view, and even to plan around an index. */
async function carryOverScripts(session: Session, former: string): Promise<void> {
  const { file } = await rowOf<{ file: string }>(
    session,
    "select current_setting('data_directory') || '/../scripts.copy' as file",
  );
  const columns = "(name, started, finished, error)";
  try {
    await session.query(`savepoint carrying;
      copy ${identifier(former)}.scripts ${columns} to ${literal(file)};
      copy howdah.scripts ${columns} from ${literal(file)}`);
  } catch (error) {
    // Classes 42, 22 and 23: there is no such table, or what it holds are no records of Howdah's.
    if (!isRejection(error) || !/^(42|22|23)/.test(error.code ?? "")) throw error;
    await session.query("rollback to carrying");
  } finally {
    await rm(file, { force: true });
  }
}
