export interface Outcome<T> {
  /** From the last reading that worked. */
  value?: T;
  /** Of the last reading. */
  error?: Error;
}

const FORGET_AFTER_MS = 10 * 60_000;

/**
 * Readings that are repeated only while somebody asks for them. Asking never waits, so the page stays alive while
 * the API server does not answer.
 */
export class Recent<T> {
  readonly #freshMs: number;
  readonly #entries = new Map<string, Outcome<T> & { readAt: number }>();

  constructor(freshMs: number) {
    this.#freshMs = freshMs;
  }

  /** What is known under that key. If it is old, `read` is started. */
  get(key: string, read: (last: T | undefined) => Promise<T>): Outcome<T> {
    const now = Date.now();
    const entry = this.#entries.get(key) ?? { readAt: 0 };
    if (now - entry.readAt >= this.#freshMs) {
      for (const [other, { readAt }] of this.#entries) if (now - readAt > FORGET_AFTER_MS) this.#entries.delete(other);
      this.#entries.set(key, { ...entry, readAt: Infinity });
      read(entry.value).then(
        (value) => this.#entries.set(key, { value, readAt: Date.now() }),
        (error: Error) => this.#entries.set(key, { value: entry.value, error, readAt: Date.now() }),
      );
    }
    return entry;
  }
}
