// No trigger sees a change to what all databases share, so that cannot be refused. Roles, their memberships and their
// settings are copied to the other side. A database that differs there is a person's to mend.
import type { Pair } from "../drivers/postgres/logical/copy.ts";
import { someOf } from "../drivers/postgres/logical/obstacles.ts";
import { majorOfServer } from "../drivers/postgres/logical/remote.ts";
import { rowOf } from "../drivers/postgres/session.ts";

/** Each thing by what it is, with the SQL that makes it so, and the SQL that removes it. */
type Things = Record<string, { make: string; remove: string }>;

const things = (select: string): string =>
  `(select coalesce(json_object_agg(key, json_build_object('make', make, 'remove', remove)), '{}') from (${select}) found (key, make, remove))`;

const flag = (column: string, word: string): string => `case when ${column} then '${word}' else 'no${word}' end`;
const FLAGS = Object.entries({
  rolsuper: "superuser",
  rolinherit: "inherit",
  rolcreaterole: "createrole",
  rolcreatedb: "createdb",
  rolcanlogin: "login",
  rolreplication: "replication",
  rolbypassrls: "bypassrls",
}).map(([column, word]) => flag(column, word));

const ROLES = `select rolname, format('create role %I', rolname), format('drop role %I', rolname) from pg_authid where rolname !~ '^pg_'`;

const ATTRIBUTES = `select rolname, format('alter role %I %s connection limit %s password %L valid until %L', rolname,
    concat_ws(' ', ${FLAGS.join(", ")}), rolconnlimit, rolpassword, coalesce(rolvaliduntil, 'infinity')), ''
  from pg_authid where rolname !~ '^pg_'`;

/** From 16 a role may be granted twice, by two grantors, and each grant has options of its own. */
const MEMBERSHIPS = `select format('%s %s %s', roleid::regrole, member::regrole, bool_or(admin_option)),
    format('grant %s to %s %s', roleid::regrole, member::regrole, case when bool_or(admin_option) then 'with admin option' end)
      || case when $1 then format('; grant %s to %s with inherit %s, set %s', roleid::regrole, member::regrole,
        bool_or((to_jsonb(m) ->> 'inherit_option')::bool)::text, bool_or((to_jsonb(m) ->> 'set_option')::bool)::text) else '' end,
    string_agg(format('revoke %s from %s %s cascade', roleid::regrole, member::regrole,
      case when to_jsonb(m) ? 'set_option' then 'granted by ' || grantor::regrole end), '; ')
  from pg_auth_members m where member::regrole::text !~ '^pg_' group by roleid, member`;

/** ALTER ROLE takes a list only as SQL, and the catalog has it as text. Each side keeps its own howdah.read_only. */
const SETTINGS = `select format('%s %s', role, database),
    format('with former as (delete from pg_db_role_setting where setrole = %1$s and setdatabase = %2$s returning setconfig)
      insert into pg_db_role_setting select %2$s, %1$s,
        %3$L::text[] || array(select s from former, unnest(setconfig) s where s ~ ''^howdah.read_only='')
      from (select count(*) from former) deleted',
      role, database, config),
    format('update pg_db_role_setting set setconfig = array(select s from unnest(setconfig) s where s ~ ''^howdah.read_only='')
      where setrole = %s and setdatabase = %s', role, database)
  from pg_db_role_setting, lateral (select
    coalesce((select format('(select oid from pg_authid where rolname = %L)', rolname) from pg_authid where oid = setrole), '0') as role,
    coalesce((select format('(select oid from pg_database where datname = %L)', datname) from pg_database where oid = setdatabase), '0') as database,
    array(select s from unnest(setconfig) s where s !~ '^howdah.read_only=') as config) parts
  where config <> '{}'`;

const DATABASES = `select datname, (datdba::regrole, datconnlimit, datallowconn, array(
    select (grantee::regrole, privilege_type)::text from aclexplode(coalesce(datacl, acldefault('d', datdba))) order by 1))::text, ''
  from pg_database where not datistemplate`;

const PARTS = {
  roles: ROLES,
  attributes: ATTRIBUTES,
  memberships: MEMBERSHIPS,
  settings: SETTINGS,
  databases: DATABASES,
};
type Shared = Record<keyof typeof PARTS, Things>;

const ALL = `select ${Object.entries(PARTS)
  .map(([name, select]) => `${things(select)} as ${name}`)
  .join(", ")}`;

export async function copyRoles({ from, to }: Pair): Promise<void> {
  const values = [(await Promise.all([from, to].map(majorOfServer))).every((major) => major >= 16)];
  const [ours, theirs] = await Promise.all([
    rowOf<Shared>(from, { text: ALL, values }),
    rowOf<Shared>(to, { text: ALL, values }),
  ]);
  const unlike = Object.keys({ ...ours.databases, ...theirs.databases }).filter(
    (name) => ours.databases[name]?.make !== theirs.databases[name]?.make,
  );
  if (unlike.length > 0)
    throw new Error(
      `these databases were created, dropped or altered since the upgrade began: ${someOf(unlike)}. Undo that`,
    );

  const made = (part: keyof Shared): string[] =>
    Object.entries(ours[part]).flatMap(([key, { make }]) => (make === theirs[part][key]?.make ? [] : make));
  const removed = (part: keyof Shared): string[] =>
    Object.entries(theirs[part]).flatMap(([key, { remove }]) => (Object.hasOwn(ours[part], key) ? [] : remove));
  const statements = [
    ...[removed("settings"), removed("memberships"), removed("roles")],
    ...[made("roles"), made("attributes"), made("memberships"), made("settings")],
  ].flat();
  if (statements.length === 0) return;
  await to.query(statements.join(";")).catch((cause: Error) => {
    throw new Error(`the roles cannot be synchronised to the other side: ${cause.message}`, { cause });
  });
}
