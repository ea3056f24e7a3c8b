// Proves that a repository restores: to its very end, with sound tables and indexes, and with the data that is expected.
import pg from "pg";
import { Refusal } from "../rules/backups/refusal.ts";
import { restoreFrom } from "../drivers/pgbackrest/restore.ts";
import { amcheck } from "../drivers/postgres/maintenance/amcheck.ts";
import type { Installation } from "../drivers/postgres/installation.ts";
import { scratchReader } from "../drivers/postgres/objects/scratch-reader.ts";
import { withOfflineServer } from "../drivers/postgres/process/offline.ts";
import { AS_TEXT, withSession } from "../drivers/postgres/session.ts";
import { recoverSnapshot } from "../drivers/postgres/snapshots/recovery.ts";
import { openSnapshot } from "../drivers/postgres/snapshots/volumes.ts";
import { messageOf } from "../drivers/system/log.ts";
import type { JobInput } from "../wire/job.ts";
import type { JobResult, Work } from "./restore.ts";

export async function drill(work: Work, { source, query, database }: JobInput & { kind: "drill" }): Promise<JobResult> {
  const snapshot = await checkSnapshot(work);
  const backup = await restoreFrom(work, source);
  work.onProgress("check", `Checking the tables and indexes of backup ${backup}`);
  return withOfflineServer(work, {}, async (server) => {
    const checked = await amcheck(server);
    const answer = query === undefined ? "" : `, and the query answers ${await ask(server, database, query)}`;
    const verdict = checked ? "pg_amcheck finds no fault" : "the image has no pg_amcheck";
    const also = snapshot ? `; snapshot ${snapshot.id} ${snapshot.fault ? `fails: ${snapshot.fault}` : "passes"}` : "";
    return { message: `Backup ${backup} restores, ${verdict}${answer}${also}`, backup, snapshot };
  });
}

/** It uses the snapshot up, so the repository is restored after it whatever is found. */
async function checkSnapshot(work: Work): Promise<JobResult["snapshot"]> {
  const { installation, onProgress } = work;
  const { id } = installation.snapshot ?? {};
  if (id === undefined) return undefined;
  try {
    const snapshot = await openSnapshot(installation);
    if (!snapshot) return undefined;
    onProgress("snapshot", `Checking the tables and indexes of snapshot ${id}`);
    await recoverSnapshot(work, snapshot.end.timeline, amcheck);
    return { id };
  } catch (error) {
    work.signal.throwIfAborted();
    return { id, fault: messageOf(error).slice(0, 2000) };
  }
}

/** The first row. The query fails the drill by an error, by having no row, or by beginning it with false or null. */
async function ask(installation: Installation, database: string, query: string): Promise<string> {
  const answering = async (): Promise<pg.QueryArrayResult<(string | null)[]>> =>
    withSession(await scratchReader(installation, database), (session) =>
      session.query({ text: query, rowMode: "array", types: AS_TEXT }),
    );
  const result = await answering().catch((error: unknown) => {
    throw error instanceof pg.DatabaseError
      ? new Refusal(`The backup restores, but the query fails: ${error.message}`)
      : error;
  });
  // Several statements have a result each.
  const { rows, fields } = [result].flat().at(-1) ?? result;
  const [row] = rows;
  const answer = row
    ?.map((value) => value ?? "null")
    .join(", ")
    .slice(0, 200);
  const isFalse = row?.[0] === null || (fields[0]?.dataTypeID === pg.types.builtins.BOOL && row?.[0] === "f");
  if (answer === undefined || isFalse)
    throw new Refusal(`The backup restores, but the query answers ${answer ?? "with no row"}`);
  return answer;
}
