// An image is asked what it has through an empty server of its own.
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInitdb } from "../data/data-directory.ts";
import type { Installation } from "../installation.ts";
import { PrivateServer } from "../process/private-server.ts";
import { localServer, withSession, type Session } from "../session.ts";

export async function askImage<T>(
  around: Installation,
  major: number,
  ask: (session: Session) => Promise<T>,
  signal: AbortSignal = new AbortController().signal,
): Promise<T> {
  const scratch = join(tmpdir(), "scratch");
  const installation = { ...around, data: join(scratch, "data"), wal: undefined, defaults: {} };
  const server = new PrivateServer(installation);
  try {
    await server.kill();
    await runInitdb(installation, ["--encoding=UTF8", "--locale=C", "--wal-segsize=1"], signal);
    await server.start(major, {});
    await server.ready(signal);
    return await withSession(localServer(server.installation), ask);
  } finally {
    await server.kill();
    await rm(scratch, { recursive: true, force: true });
  }
}
