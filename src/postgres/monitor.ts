// The one connection that stays open, so that a server whose connection slots are used up can still be watched.
import type { Installation } from "./installation.ts";
import { localServer, newSession, sever, type Session } from "./session.ts";

const QUERY_TIMEOUT_MS = 10_000;

export class Monitor {
  readonly #installation: Installation;
  readonly #onEnd: () => void;
  #session: Session | undefined;

  /** `onEnd` is the first news of the death of a postmaster that is not this process's child. */
  constructor(installation: Installation, onEnd: () => void) {
    this.#installation = installation;
    this.#onEnd = onEnd;
  }

  /** Connects anew if the session was ended, as a recovery conflict or a person may do. */
  async use<T>(work: (session: Session) => Promise<T>): Promise<T> {
    try {
      return await work(this.#session ?? (await this.#connect()));
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    if (this.#session) sever(this.#session);
    this.#session = undefined;
  }

  async #connect(): Promise<Session> {
    const session = newSession({ ...localServer(this.#installation), query_timeout: QUERY_TIMEOUT_MS });
    this.#session = session;
    await session.connect();
    return session.once("end", () => {
      if (this.#session !== session) return;
      this.#session = undefined;
      this.#onEnd();
    });
  }
}
