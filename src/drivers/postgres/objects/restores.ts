// While a dump is loaded, much is missing that is about to come. To make it, or to run a script, would spoil the load.
import { rowsOf, type Session } from "../session.ts";
import type { Attempts } from "./attempts.ts";

const LOADERS = String.raw`
  select datname as database, rolsuper or rolcreatedb as "makesDatabases"
  from pg_stat_activity join pg_roles on pg_roles.oid = usesysid
  where (state = 'active' or state_change > now() - interval '2 s') and (application_name = 'pg_restore'
    or application_name = 'psql' and query ~ '^(CREATE|ALTER|DROP|COPY|GRANT|REVOKE|COMMENT|SET|SELECT pg_catalog\.)')`;

interface Loader {
  database: string;
  makesDatabases: boolean;
}

export class Restores {
  readonly #loaders: Loader[];
  readonly #databases: string[];
  readonly #attempts: Attempts;

  private constructor(loaders: Loader[], databases: string[], attempts: Attempts) {
    this.#loaders = loaders;
    this.#databases = databases;
    this.#attempts = attempts;
  }

  /** A change of the spec waits for no load. */
  static async read(session: Session, pass: { attempts: Attempts; isRecheck: boolean }): Promise<Restores> {
    const loaders = pass.isRecheck ? await rowsOf<Loader>(session, LOADERS) : [];
    const databases = await rowsOf<{ name: string }>(session, "select datname as name from pg_database");
    return new Restores(
      loaders,
      databases.map(({ name }) => name),
      pass.attempts,
    );
  }

  /** Whether this database is left for a later look. A dump of a whole server drops all databases first. */
  postpones(database: string): boolean {
    const exists = this.#databases.includes(database);
    const loading = this.#loaders.some((loader) => (exists ? loader.database === database : loader.makesDatabases));
    this.#attempts.postponed ||= loading;
    return loading;
  }
}
