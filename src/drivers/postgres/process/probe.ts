// The two signs of health. Neither needs a free connection slot or a standby.
import { existsSync } from "node:fs";
import { constants, open, type FileHandle } from "node:fs/promises";
import { createConnection } from "node:net";
import { procFile } from "../../system/processes.ts";
import { socketFile, type Installation } from "../installation.ts";

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f]);
const PATIENCE_MS = 5000;
/** The longest that one answer stands. It bounds how long a fault that no client has yet met can go unseen. */
const ANSWER_STANDS_MS = 10_000;
/** The probe's own connection wakes the postmaster to fork, and to reap. */
const OWN_WAKINGS = 2;
/** Where Linux keeps a process that is in epoll_wait, or in select as a postmaster is before version 16. */
const AWAITING_CONNECTIONS = /^(do_epoll_wait|ep_poll|do_select|core_sys_select|poll_schedule_timeout)\b/;

/** How often a postmaster has gone to sleep. Nothing, unless the kernel says that it now waits for connections. */
export function sleepsOf(pid: number): number | undefined {
  if (!AWAITING_CONNECTIONS.test(procFile(pid, "wchan") ?? "")) return undefined;
  const count = /^State:\tS.*^voluntary_ctxt_switches:\t(\d+)/ms.exec(procFile(pid, "status") ?? "")?.[1];
  return count === undefined ? undefined : Number(count);
}

/**
 * A fork costs more than all else that an idle member does, and a postmaster that has slept ever since it answered
 * cannot have begun to hang. So it is asked again only when something has woken it, as any client or signal does.
 */
export class ConnectionProbe {
  readonly #installation: Installation;
  readonly #clock: () => number;
  #answer: { pid: number; sleeps: number; at: number } | undefined;

  constructor(installation: Installation, clock = (): number => performance.now()) {
    this.#installation = installation;
    this.#clock = clock;
  }

  async answers(pid: number | undefined): Promise<boolean> {
    const sleeps = pid === undefined ? undefined : sleepsOf(pid);
    const now = pid === undefined || sleeps === undefined ? undefined : { pid, sleeps, at: this.#clock() };
    const last = this.#answer;
    const hasSlept = now && now.pid === last?.pid && now.sleeps <= last.sleeps + OWN_WAKINGS;
    if (hasSlept && now.at - last.at < ANSWER_STANDS_MS && existsSync(socketFile(this.#installation))) return true;

    const answered = await connects(this.#installation);
    this.#answer = answered ? now : undefined;
    return answered;
  }
}

/** Whether the postmaster forks a process for a new connection. Hanging up after the first answer logs nothing. */
function connects(installation: Installation): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = createConnection(socketFile(installation)).setTimeout(PATIENCE_MS);
    const finish = (answered: boolean): void => {
      socket.destroy();
      resolve(answered);
    };
    socket.on("data", () => finish(true));
    for (const event of ["error", "timeout", "end"]) socket.on(event, () => finish(false));
    socket.write(SSL_REQUEST);
  });
}

/** Flushes a file on a volume. Flushing WAL itself would keep an idle cluster writing it. */
export class FlushProbe {
  readonly #path: string;
  #file: FileHandle | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** It overwrites one byte in place, which works on a full volume. */
  async flush(): Promise<void> {
    this.#file ??= await open(this.#path, constants.O_WRONLY | constants.O_CREAT | constants.O_DSYNC);
    await this.#file.write("\n", 0);
  }
}
