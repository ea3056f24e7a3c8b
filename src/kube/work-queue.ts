export interface WorkQueueOptions {
  /** Answers after how many milliseconds to look at the key again, if at all. */
  handle: (key: string) => Promise<number | undefined>;
  onError: (key: string, error: unknown) => void;
  concurrency: number;
  backoffMs?: { first: number; most: number };
}

/** Handles keys in order of arrival, never one key twice at once, and backs off from a key that fails. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #waiting = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #stopped = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  /** A key that is being handled is handled once more afterwards. */
  add(key: string): void {
    if (this.#stopped) return;
    this.#waiting.add(key);
    // Deferred, so that a burst of changes costs one pass, and the caller finishes its own work first.
    queueMicrotask(() => this.#dispatch());
  }

  /** Starts nothing more, and waits for what is running. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#waiting.clear();
    for (const timer of this.#timers.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  #dispatch(): void {
    for (const key of this.#waiting) {
      if (this.#running.size >= this.#options.concurrency) return;
      if (this.#running.has(key)) continue;
      this.#waiting.delete(key);
      clearTimeout(this.#timers.get(key));
      this.#timers.delete(key);
      const run = this.#attempt(key).then((delay) => {
        this.#running.delete(key);
        if (delay !== undefined && !this.#stopped)
          this.#timers.set(
            key,
            setTimeout(() => this.add(key), delay),
          );
        this.#dispatch();
      });
      this.#running.set(key, run);
    }
  }

  async #attempt(key: string): Promise<number | undefined> {
    try {
      const delay = await this.#options.handle(key);
      this.#failures.delete(key);
      return delay;
    } catch (error) {
      const { first, most } = this.#options.backoffMs ?? { first: 100, most: 15_000 };
      const failures = this.#failures.get(key) ?? 0;
      this.#failures.set(key, failures + 1);
      this.#options.onError(key, error);
      return Math.min(first * 2 ** failures, most);
    }
  }
}
