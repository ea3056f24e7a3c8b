// PgBouncer's admin console. It lets in the user `pgbouncer` from the socket, under its own uid, and nobody else.
import type pg from "pg";
import { newSession, rowsOf, sever, type Session } from "../postgres/session.ts";
import { paths, ports } from "../../wire/pod.ts";

export const CONSOLE: pg.ClientConfig = {
  host: paths.run,
  port: ports.postgres,
  user: "pgbouncer",
  database: "pgbouncer",
  ssl: false,
};

export type Row = Record<string, string | number | null>;

/** One connection, which is made again after any failure. */
export class Console {
  readonly #timeoutMs: number | undefined;
  #session: Session | undefined;

  constructor(timeoutMs?: number) {
    this.#timeoutMs = timeoutMs;
  }

  async ask(command: string): Promise<Row[]> {
    const fresh = !this.#session;
    const session = (this.#session ??= newSession({ ...CONSOLE, query_timeout: this.#timeoutMs }));
    try {
      if (fresh) await session.connect();
      return await rowsOf<Row>(session, command);
    } catch (error) {
      if (this.#session === session) this.close();
      throw error;
    }
  }

  close(): void {
    if (this.#session) sever(this.#session);
    this.#session = undefined;
  }
}
