// Fills a data directory from a running server. Postgres must be stopped, and the caller marks it as unfinished.
import type { CloneNews, CloneRequest } from "../../../wire/clone.ts";
import { tablespaceAt } from "../../../wire/pod.ts";
import type { OnBytes } from "../../../wire/progress.ts";
import * as programs from "../../system/programs.ts";
import type { Installation } from "../installation.ts";
import { commandOf } from "../process/own-program.ts";
import { toolOptions } from "../process/tools.ts";
import { baseBackup, empty, tablespacesOf } from "./data-directory.ts";

/** A write sets a file's times when it begins, and they count in seconds. No write takes this long. */
const SETTLED_AFTER_SECONDS = 60;

export interface CloneOrder extends Omit<CloneRequest, "target" | "settledAfterSeconds"> {
  settledAfterSeconds?: number;
  /** For pg_basebackup, if the source offers only the replication protocol. That is one stream, from the beginning. */
  fallback: { connection: string; slot?: string };
  onBytes: OnBytes;
  onNote: (message: string) => void;
}

/** It goes on from whatever is on the volume. All is flushed when this returns. */
export async function clone(installation: Installation, order: CloneOrder, signal: AbortSignal): Promise<void> {
  const { fallback, onBytes, onNote, ...rest } = order;
  const { data, wal, toolkit } = installation;
  // The program would leave the files of a tablespace that was made by hand.
  if ((await tablespacesOf(installation)).some((location) => !tablespaceAt(location))) await empty(installation);

  const request: CloneRequest = { target: { data, wal, toolkit }, settledAfterSeconds: SETTLED_AFTER_SECONDS, ...rest };
  let last: CloneNews | undefined;
  const onLine = (line: string): void => {
    const news = JSON.parse(line) as CloneNews;
    if (news.kind === "progress") onBytes(news.bytes);
    else if (news.kind === "note") onNote(news.message);
    else last = news;
  };
  const options = { ...toolOptions(installation), input: JSON.stringify(request), onLine, signal };
  const { status, stderr } = await programs.attempt(commandOf("clone", installation), options);
  if (status === 0) return;
  if (last?.kind === "failed") throw new Error(last.message);
  if (last?.kind !== "unsupported")
    throw new Error(`the clone program ended early: ${stderr.trim() || "it was killed"}`);

  onNote(`pg_basebackup clones this source, because ${last.reason}`);
  await baseBackup(installation, { ...fallback, onBytes }, signal);
}
