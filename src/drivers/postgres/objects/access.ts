// A database's readers and writers.
import { identifier } from "../quote.ts";

export type Level = "reader" | "writer";

const PRIVILEGES: Record<Level, { tables: string; sequences: string }> = {
  reader: { tables: "select", sequences: "select" },
  writer: { tables: "select, insert, update, delete", sequences: "usage, select, update" },
};

export const SCHEMAS = `select oid, nspname as name, pg_get_userbyid(nspowner) as owner from pg_namespace
  where nspname !~ '^(pg_|information_schema$|howdah$)'`;

/**
 * A query for those of the roles $1 that may create a schema or a table here. What all may do does not count: before
 * PostgreSQL 15, that is to create in the schema `public` of every database.
 */
export const ENTITLED = `
  with places as (
    select datdba as owner, datacl as acl from pg_database where datname = current_database()
    union all select nspowner, nspacl from pg_namespace where oid in (select oid from (${SCHEMAS}) as schemas)
  ), holders as (
    select owner as oid from places
    union select grantee from places, aclexplode(acl) where privilege_type = 'CREATE' and grantee <> 0
  )
  select rolname as name from pg_roles r
  where rolname = any ($1) and exists (select from holders where pg_has_role(r.oid, holders.oid, 'usage'))`;

export interface Scope {
  database: string;
  schemas: string[];
  /** PostgreSQL has default privileges only for each role that creates, so all that might are named. */
  creators: string[];
}

export function grants(role: string, level: Level, scope: Scope): string[] {
  const connect = `grant connect on database ${identifier(scope.database)} to ${identifier(role)}`;
  return [connect, ...statements(role, level, scope, (what) => `grant ${what} to ${identifier(role)}`)];
}

export function revocations(role: string, level: Level, scope: Scope): string[] {
  return statements(role, level, scope, (what) => `revoke ${what} from ${identifier(role)}`);
}

function statements(role: string, level: Level, scope: Scope, phrase: (what: string) => string): string[] {
  const { tables, sequences } = PRIVILEGES[level];
  const present = scope.schemas
    .map(identifier)
    .flatMap((schema) => [
      `usage on schema ${schema}`,
      `${tables} on all tables in schema ${schema}`,
      `${sequences} on all sequences in schema ${schema}`,
    ]);
  const creators = scope.creators.filter((creator) => creator !== role).map(identifier);
  const future = creators.length > 0 ? ["usage on schemas", `${tables} on tables`, `${sequences} on sequences`] : [];
  return [
    ...present.map(phrase),
    ...future.map((what) => `alter default privileges for role ${creators.join(", ")} ${phrase(what)}`),
  ];
}

/** A query for the grants that the role $1 lacks. It leaves alone what the role owns, and what it has by other ways. */
export function missingGrants(level: Level): string {
  const { tables, sequences } = PRIVILEGES[level];
  return `
    select format('grant usage on schema %I to %I', name, $1::name) as statement
    from (${SCHEMAS}) as schemas where not has_schema_privilege($1, oid, 'usage')
    union all
    select format('grant %s on %s to %I', wanted, oid::regclass, $1)
    from pg_class, lateral (select case relkind when 'S' then '${sequences}' else '${tables}' end as wanted) as privileges
    where relnamespace in (select oid from (${SCHEMAS}) as schemas) and relkind in ('r', 'p', 'v', 'm', 'f', 'S')
      and relowner <> (select oid from pg_roles where rolname = $1) and exists (
        select from unnest(string_to_array(wanted, ', ')) as privilege where not case relkind
          when 'S' then has_sequence_privilege($1, oid, privilege) else has_table_privilege($1, oid, privilege) end)
    union all
    select format('alter default privileges for role %I grant %s on %s to %I', creator.rolname, wanted, objects, $1)
    from pg_roles creator,
      (values ('n', 'schemas', 'usage'), ('r', 'tables', '${tables}'), ('S', 'sequences', '${sequences}'))
        as kinds (kind, objects, wanted)
    where creator.rolname = any ($2) and creator.rolname <> $1 and not string_to_array(upper(wanted), ', ') <@ array(
      select privilege_type from pg_default_acl, aclexplode(defaclacl)
      where defaclrole = creator.oid and defaclnamespace = 0 and defaclobjtype = kind::"char"
        and pg_get_userbyid(grantee) = $1)`;
}

/** A query for the grants that the roles $2 need, to connect to the databases $1. */
export const MISSING_CONNECT = `
  select format('grant connect on database %I to %I', datname, rolname) as statement
  from pg_database d, pg_roles r
  where datname = any ($1) and rolname = any ($2) and not has_database_privilege(r.oid, d.oid, 'connect')`;

/** The statements that give the role with the OID $1 back its say over what it owns, which a revocation takes too. */
export const OWN_PRIVILEGES = `
  select format('grant all on %s %s to %I', case relkind when 'S' then 'sequence' else 'table' end, oid::regclass,
    pg_get_userbyid(relowner)) as statement
  from pg_class where relowner = $1 and relkind in ('r', 'p', 'v', 'm', 'f', 'S') and relpersistence <> 't'
  union all
  select format('grant all on schema %I to %I', nspname, pg_get_userbyid(nspowner))
  from pg_namespace where nspowner = $1`;
