// Restores one database, and serves it to the primary's agent, which takes tables from it.
import pg from "pg";
import { restoreFrom } from "../drivers/pgbackrest/restore.ts";
import { PrivateServer } from "../drivers/postgres/process/private-server.ts";
import { localServer, withSession } from "../drivers/postgres/session.ts";
import { hasCode } from "../drivers/system/files.ts";
import { Refusal } from "../rules/backups/refusal.ts";
import type { JobInput } from "../wire/job.ts";
import { MEMBER_IDENTITY } from "../wire/pod.ts";
import type { Work } from "./restore.ts";
import { listen, type Listener } from "./serving.ts";

type TablesJob = Pick<JobInput & { kind: "tables" }, "source" | "database">;

const NO_SUCH_DATABASE = "3D000";

/** Answers with a server that admits the members, and nobody else. */
export async function restoreDatabase(
  work: Work,
  { source, database }: TablesJob,
  listener: Listener,
): Promise<PrivateServer> {
  const server = new PrivateServer(work.installation);
  const bringUp = async (onlyDatabase?: string): Promise<void> => {
    await restoreFrom({ ...work, onlyDatabase }, source);
    await listen(work, server, listener, { identity: MEMBER_IDENTITY, role: "postgres", databases: "all" });
    await withSession(localServer(server.installation, database), () => Promise.resolve(), work.signal);
  };
  try {
    await bringUp(database).catch((error: unknown) => {
      // Another database may have had that name in the backup, and this one's files were then left out.
      if (error instanceof pg.DatabaseError && error.code !== NO_SUCH_DATABASE) return bringUp();
      throw error;
    });
    return server;
  } catch (error) {
    await server.kill();
    if (!hasCode(error, NO_SUCH_DATABASE)) throw error;
    throw new Refusal(`there was no database ${database} at the target. Check the name, or choose another time`);
  }
}
