// What Howdah has granted. A privilege that leaves the spec is taken back, and one that a person gave is left alone.
import { rowsOf, type Session } from "../session.ts";
import type { Attempts } from "./attempts.ts";
import { requireOwnSchema, secureOwnSchema } from "./own-schema.ts";

/** It lies in the database `postgres`, so it follows the data through failovers and restores. */
export class Granted {
  readonly #session: Session;
  readonly #attempts: Attempts;
  readonly #terms: Map<string, string[]>;

  private constructor(session: Session, attempts: Attempts, terms: Map<string, string[]>) {
    this.#session = session;
    this.#attempts = attempts;
    this.#terms = terms;
  }

  static async read(session: Session, attempts: Attempts): Promise<Granted> {
    const exists = (await secureOwnSchema(session, attempts)).includes("granted");
    const rows = exists ? await rowsOf<{ subject: string; terms: string[] }>(session, "table only howdah.granted") : [];
    return new Granted(session, attempts, new Map(rows.map(({ subject, terms }) => [subject, terms])));
  }

  of(subject: string): string[] {
    return this.#terms.get(subject) ?? [];
  }

  is(subject: string, terms: string[]): boolean {
    return JSON.stringify(this.of(subject)) === JSON.stringify(terms);
  }

  async note(subject: string, terms: string[]): Promise<void> {
    if (this.is(subject, terms)) return;
    await requireOwnSchema(this.#session, this.#attempts, "granted");
    await this.#session.query(
      "insert into howdah.granted values ($1, $2) on conflict (subject) do update set terms = excluded.terms",
      [subject, terms],
    );
    this.#terms.set(subject, terms);
  }
}
