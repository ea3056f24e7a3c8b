// The one connection that stays open, so that a server whose connection slots are used up can still be watched.
import { hasCode } from "../../system/files.ts";
import type { Installation } from "../installation.ts";
import { localServer, newSession, sever, withSession, type Session } from "../session.ts";

const QUERY_TIMEOUT_MS = 10_000;
const NO_SUCH_DATABASE = "3D000";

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
      if (hasCode(error, NO_SUCH_DATABASE)) await this.#restoreDatabase();
      throw error;
    }
  }

  close(): void {
    if (this.#session) sever(this.#session);
    this.#session = undefined;
  }

  /** It fails on a standby, which gets the database back from its primary. */
  async #restoreDatabase(): Promise<void> {
    const template = localServer(this.#installation, "template1");
    await withSession(template, (session) => session.query("create database postgres")).catch(() => undefined);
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
