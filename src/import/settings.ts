// What ALTER ROLE and ALTER DATABASE have set on the source.
import { identifier, literal } from "../drivers/postgres/quote.ts";
import { namesOf, rowsOf, type Session } from "../drivers/postgres/session.ts";

export interface Setting {
  /** Null for every role, or for every database. */
  role: string | null;
  database: string | null;
  name: string;
  value: string;
}

const SETTINGS = `
  select rolname as role, datname as database, split_part(setting, '=', 1) as name,
    substr(setting, position('=' in setting) + 1) as value
  from pg_db_role_setting left join pg_roles r on r.oid = setrole left join pg_database d on d.oid = setdatabase,
    unnest(setconfig) as setting`;

/** These name what is not imported, or belong to the service. */
const NOT_CARRIED = /^(default_tablespace|temp_tablespaces|\w+_preload_libraries|(rds|cloudsql|azure|howdah)\w*\..*)$/;

/** `here` decides which parameters there are. One with a dot is an application's or an extension's own. */
export async function readSettings(source: Session, here: Session): Promise<{ carried: Setting[]; left: Setting[] }> {
  const sql = "select lower(name) as name from pg_settings where context in ('user', 'superuser')";
  const known = new Set(["role", ...(await namesOf(here, sql))]);
  const isCarried = ({ name }: Setting): boolean =>
    !NOT_CARRIED.test(name) && (name.includes(".") || known.has(name.toLowerCase()));
  const all = await rowsOf<Setting>(source, SETTINGS);
  return { carried: all.filter(isCarried), left: all.filter((setting) => !isCarried(setting)) };
}

/** One transaction's worth of SQL. `database` is the name here. */
export function settingSql({ role, name, value }: Setting, database?: string): string {
  const where = database === undefined ? "" : `in database ${identifier(database)}`;
  const alter = `alter role ${role === null ? "all" : identifier(role)} ${where} set ${identifier(name)}`;
  if (name !== "search_path") return `${alter} = ${literal(value)}`;
  // As a literal, the whole list would become the name of one schema.
  return `select set_config('search_path', ${literal(value)}, true); ${alter} from current; set local search_path = pg_catalog`;
}
