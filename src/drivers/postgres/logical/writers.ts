// Shuts a database to its writers, with only the rights of its owner.
import { identifier } from "../quote.ts";
import { namesOf, rowOf, rowsOf, type Session } from "../session.ts";
import { outlast, type Pace } from "./outlast.ts";

const ENDING: Pace = { everyMs: 2, patienceMs: 10_000 };

export interface Client {
  pid: number;
  role: string;
  canBeEnded: boolean;
}

/**
 * Readers of WAL and background workers are left alone unless they have written. Only some roles may see what kind of
 * process a session is.
 */
const CLIENTS = `
  select pid, usename as role, current_setting('is_superuser')::bool or not rolsuper
      and (pg_has_role(usesysid, 'usage') or pg_has_role('pg_signal_backend', 'usage')) as "canBeEnded"
  from pg_stat_activity join pg_roles r on r.oid = usesysid
  where datname = current_database() and application_name <> current_setting('application_name')
    and not (rolsuper and application_name = 'howdah') and usename !~ $1 and (backend_xid is not null
      or coalesce(backend_type, 'client backend') = 'client backend' and pid not in (select pid from pg_stat_replication))`;

/** From before its check of the connection limit until pg_stat_activity shows it, a login holds this lock. */
const LOGINS = `
  select pid from pg_locks where locktype = 'object' and classid = 'pg_database'::regclass and mode = 'RowExclusiveLock'
    and objid = (select oid from pg_database where datname = current_database())`;

/** The other sessions in this database, but for an agent's, and for those of the roles that match `spared`. */
export const clientsOf = (session: Session, spared: RegExp): Promise<Client[]> =>
  rowsOf(session, CLIENTS, [spared.source]);

/** SQL that may be run any number of times. Once the database is shut, that takes a session in another. */
export interface Shutter {
  shut: string;
  reopen: string;
}

const STANDING = `
  select datconnlimit as limit,
    (select split_part(setting, '=', 2)::bool from pg_db_role_setting, unnest(setconfig) as setting
     where setdatabase = d.oid and setrole = 0 and setting like 'default_transaction_read_only=%') as "isReadOnly"
  from pg_database d where datname = current_database()`;

/**
 * To be read-only by default is not enough, as some drivers begin each transaction with READ WRITE. But it is all that
 * can be done about superusers, whom no connection limit keeps out.
 */
export async function shutterOf(session: Session): Promise<Shutter> {
  const { limit, isReadOnly } = await rowOf<{ limit: number; isReadOnly: boolean | null }>(session, STANDING);
  const alter = `ALTER DATABASE ${identifier(session.database ?? "")}`;
  const set = (connections: number, readOnly: boolean | null): string =>
    `${alter} CONNECTION LIMIT ${connections}; ${alter} SET default_transaction_read_only = ${readOnly ?? "DEFAULT"}`;
  return { shut: set(0, true), reopen: set(limit, isReadOnly) };
}

const pidsOf = (rows: { pid: number }[]): number[] => rows.map(({ pid }) => pid);

/** Returns once each session that is there or logging in has gone, and with it every transaction that could commit. */
export async function endClients(session: Session, spared: RegExp): Promise<void> {
  const logins = async (): Promise<number[]> => pidsOf(await rowsOf(session, LOGINS));
  await outlast(await logins(), logins, ENDING, (pid) => `session ${pid} does not finish logging in`);
  const roles = new Map((await clientsOf(session, spared)).map(({ pid, role }) => [pid, role]));
  const pids = [...roles.keys()];
  await session.query("select pg_terminate_backend(pid) from unnest($1::int[]) pid", [pids]);
  const present = async (): Promise<number[]> => pidsOf(await clientsOf(session, spared));
  await outlast(pids, present, ENDING, (pid) => `session ${pid} of role ${roles.get(pid)} cannot be terminated`);
}

/** What could write with no client: prepared transactions, and subscriptions. */
export function unattendedWriters(session: Session): Promise<string[]> {
  const sql = `
    select format('the prepared transaction %L', gid) as name from pg_prepared_xacts where database = current_database()
    union all
    select format('the subscription %I', subname) from pg_subscription
    where subenabled and subdbid = (select oid from pg_database where datname = current_database())`;
  return namesOf(session, sql);
}

/** The sessions of an earlier run of the same program may hold a slot or a lock, or may yet act. */
export async function endOwnSessions(session: Session, name: string): Promise<void> {
  const sql = `select pg_terminate_backend(pid) from pg_stat_activity
    where application_name = $1 and usename = session_user and pid <> pg_backend_pid()`;
  await session.query(sql, [name]);
}
