// The agent's own connections.
import pg from "pg";
import type { Installation } from "./installation.ts";
import { asOptions, majorOf, superuserSettings, type SessionSettings } from "./session-settings.ts";

export type Session = pg.Client;

export const TOO_MANY_CONNECTIONS = "53300";

const CONNECT_TIMEOUT_MS = 5000;

/** A statement that queues for a lock holds up every client behind it. */
export const BRIEF_LOCKS: SessionSettings = { lock_timeout: "10s" };

/** Whatever a user has configured, these sessions wait for no standby, log no verifier and run no foreign code. */
export function localServer(installation: Installation, database?: string): pg.ClientConfig {
  const { login = { user: "postgres", database: "postgres" } } = installation;
  const settings = { ...superuserSettings(majorOf(installation)), ...BRIEF_LOCKS };
  return localLogin(installation, { ...login, database: database ?? login.database }, settings);
}

export function localLogin(
  { run, port }: Installation,
  login: { user: string; database: string },
  settings: SessionSettings,
): pg.ClientConfig {
  return { host: run, port, ...login, ssl: false, options: asOptions(settings) };
}

/** Those that can be connected to, the templates last. */
export function databasesOf(installation: Installation, signal?: AbortSignal): Promise<string[]> {
  const sql =
    "select datname as name from pg_database where datallowconn and datconnlimit <> -2 order by datistemplate, datname";
  return withSession(localServer(installation), (session) => namesOf(session, sql), signal);
}

/** One after another. */
export async function inEachDatabase(
  installation: Installation,
  work: (session: Session, database: string) => Promise<unknown>,
): Promise<void> {
  for (const database of await databasesOf(installation))
    await withSession(localServer(installation, database), (session) => work(session, database));
}

/** Every value as PostgreSQL writes it. */
export const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig;

/** The server answered, and not merely that it is starting, stopping or ending this one session, which is class 57. */
export const isTurnedAway = (error: unknown): error is pg.DatabaseError =>
  error instanceof pg.DatabaseError && !error.code?.startsWith("57");

/** Not yet connected. */
export function newSession(server: pg.ClientConfig): Session {
  const session = new pg.Client({ application_name: "howdah", connectionTimeoutMillis: CONNECT_TIMEOUT_MS, ...server });
  // A broken connection fails the query that is under way, or else the next.
  return session.on("error", () => undefined);
}

/** Fails whatever the session waits for, without asking the server, which may hang. */
export function sever(session: Session): void {
  session.connection.stream.destroy();
}

export function hangUp(session: Session): void {
  void session.end().catch(() => sever(session));
}

export async function withSession<T>(
  server: pg.ClientConfig,
  work: (session: Session) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const session = newSession(server);
  return usingSession(session, () => session.connect().then(() => work(session)), signal);
}

/** Ends `session` after `work`, and severs it on `signal`. */
export async function usingSession<T>(
  session: Session,
  work: (session: Session) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const abort = (): void => sever(session);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    return await work(session);
  } finally {
    signal?.removeEventListener("abort", abort);
    hangUp(session);
  }
}

export async function rowsOf<T extends object>(session: Session, sql: string, values?: unknown[]): Promise<T[]> {
  return (await session.query<T>(sql, values)).rows;
}

/** The column `name` of each row. */
export async function namesOf(session: Session, sql: string, values?: unknown[]): Promise<string[]> {
  return (await rowsOf<{ name: string }>(session, sql, values)).map(({ name }) => name);
}

export async function rowOf<T extends object>(session: Session, query: string | pg.QueryConfig): Promise<T> {
  const [row] = (await session.query<T>(query)).rows;
  if (!row) throw new Error("a query that always has a row had none");
  return row;
}

export async function inTransaction<T>(session: Session, work: () => Promise<T>): Promise<T> {
  await session.query("begin");
  try {
    const result = await work();
    await session.query("commit");
    return result;
  } catch (error) {
    await session.query("rollback");
    throw error;
  }
}

/** Lends `work` a session that somebody else opens and ends. */
export type InSession = <T>(work: (session: Session) => Promise<T>) => Promise<T>;

export async function checkpoint(session: Session): Promise<void> {
  await session.query("checkpoint");
}
