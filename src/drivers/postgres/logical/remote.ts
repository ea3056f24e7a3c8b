// A server outside this pod, of version 10 or newer, on which Howdah may be no superuser.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { checkServerIdentity, rootCertificates, type ConnectionOptions } from "node:tls";
import type pg from "pg";
import type { RemoteLogin } from "../../../wire/remote.ts";
import { replaceSync } from "../../system/files.ts";
import { connectionString } from "../quote.ts";
import { newSession, sever, usingSession, type Session } from "../session.ts";
import { asOptions, noTimeouts, type SessionSettings } from "../session-settings.ts";

export const OLDEST_MAJOR = 10;

/** With these, each value is written as a text that every other server reads as the same value. */
export const PORTABLE_TEXT: SessionSettings = {
  DateStyle: "ISO",
  IntervalStyle: "postgres",
  // The one zone that needs no file.
  TimeZone: "GMT",
  extra_float_digits: "3",
  bytea_output: "hex",
  lc_monetary: "C",
  xmloption: "content",
  array_nulls: "on",
  standard_conforming_strings: "on",
};

const SETTINGS: SessionSettings = {
  ...PORTABLE_TEXT,
  ...noTimeouts(OLDEST_MAJOR),
  search_path: "pg_catalog",
  role: "none",
  // A policy that would hide rows is then an error.
  row_security: "off",
  default_transaction_read_only: "off",
  default_transaction_isolation: "read committed",
  // A database that was shut must stay so through a failover of that server.
  synchronous_commit: "on",
  quote_all_identifiers: "off",
  // Should this end vanish, the server lets go of its snapshots and locks.
  tcp_keepalives_idle: "30",
  tcp_keepalives_interval: "10",
};

/** A connection that names a parameter of a later version is refused, and the version is not known before. */
const NO_LATER_TIMEOUTS = `select set_config(name, '0', false) from pg_settings
  where name in ('idle_session_timeout', 'transaction_timeout')`;

const FILES = ["pgpass", "ca", "crt", "key"] as const;

export class Remote {
  readonly login: RemoteLogin;
  /** What the server lists the sessions as. */
  readonly name: string;

  readonly #options: string;

  constructor(login: RemoteLogin, name: string, settings?: SessionSettings) {
    this.login = login;
    this.name = name;
    this.#options = asOptions({ ...SETTINGS, ...settings });
  }

  /** The caller ends the session. */
  async connect(database: string, more?: { replication: "database" }): Promise<Session> {
    const { host, port, user, password } = this.login;
    const session = newSession({
      ...{ host, port, user, database, password: () => password ?? "", ssl: this.#tls() },
      ...{ application_name: this.name, options: this.#options, client_encoding: "UTF8" },
      ...{ keepAlive: true, keepAliveInitialDelayMillis: 10_000, connectionTimeoutMillis: 10_000, ...more },
    });
    try {
      await session.connect();
      await session.query(NO_LATER_TIMEOUTS);
      return session;
    } catch (error) {
      sever(session);
      throw error;
    }
  }

  async with<T>(database: string, work: (session: Session) => Promise<T>): Promise<T> {
    return usingSession(await this.connect(database), work);
  }

  /** For libpq. It names files that this writes into `directory`, so no catalog, log or backup has a secret. */
  connection(database: string, directory: string): string {
    const { host, port, user, password = "", sslMode, ca, certificate, key } = this.login;
    const file = (kind: (typeof FILES)[number], text: string | undefined): string => {
      const path = fileOf(directory, kind);
      if (text === undefined) rmSync(path, { force: true });
      else replaceSync(path, text);
      return path;
    };
    return connectionString({
      ...{ host, port, user, dbname: database, application_name: this.name, options: this.#options },
      passfile: file("pgpass", `*:*:*:*:${password.replace(/[\\:]/g, "\\$&")}\n`),
      ...{ sslmode: sslMode, gssencmode: "disable", sslcert: file("crt", certificate), sslkey: file("key", key) },
      sslrootcert: file("ca", sslMode.startsWith("verify") ? (ca ?? rootCertificates.join("\n")) : undefined),
      ...{ connect_timeout: 10, keepalives_idle: 10, keepalives_interval: 5, keepalives_count: 4 },
    });
  }

  #tls(): pg.ClientConfig["ssl"] {
    const { host, sslMode, ca, certificate: cert, key } = this.login;
    if (sslMode === "disable") return false;
    const check: ConnectionOptions["checkServerIdentity"] = (_, shown) =>
      sslMode === "verify-full" ? checkServerIdentity(host, shown) : undefined;
    return { ca, cert, key, rejectUnauthorized: sslMode !== "require", checkServerIdentity: check };
  }
}

const fileOf = (directory: string, kind: string): string => join(directory, `remote.${kind}`);

export function forgetLogin(directory: string): void {
  for (const kind of FILES) rmSync(fileOf(directory, kind), { force: true });
}

export async function majorOfServer(session: Session): Promise<number> {
  const { rows } = await session.query<{ server_version_num: string }>("show server_version_num");
  return Math.floor(Number(rows[0]?.server_version_num) / 10_000);
}
