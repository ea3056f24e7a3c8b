// The two signs of health. Neither needs a free connection slot or a standby.
import { constants, open, type FileHandle } from "node:fs/promises";
import { createConnection } from "node:net";
import { socketFile, type Installation } from "../installation.ts";

const SSL_REQUEST = Buffer.from([0, 0, 0, 8, 0x04, 0xd2, 0x16, 0x2f]);
const PATIENCE_MS = 5000;

/** Whether the postmaster forks a process for a new connection. Hanging up after the first answer logs nothing. */
export function answers(installation: Installation): Promise<boolean> {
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
