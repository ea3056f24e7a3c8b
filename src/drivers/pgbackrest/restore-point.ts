// Why replay has ended without meeting a restore point. Postgres takes a missing segment for the end of WAL.
import type { Choice } from "../../rules/backups/choice.ts";
import { lastWindow } from "../../rules/backups/inventory.ts";
import { segmentAt, segmentStart } from "../../wire/wal.ts";
import { archiveOf } from "./catalog.ts";
import type { PgBackRest } from "./pgbackrest.ts";

const FETCHED = /(?<=restored log file \\?")[0-9A-F]{24}/g;

/** `log` is the end of the server's log. */
export async function whyNotReached(
  name: string,
  { repo, choice, signal }: { repo: PgBackRest; choice: Choice; signal: AbortSignal },
  log: string,
): Promise<string> {
  const { holding, window, backup } = choice;
  const { catalog, store } = holding;
  const { segmentSize } = catalog;
  const fetched = log.match(FETCHED)?.at(-1);
  const lsn = fetched === undefined ? window.run.to : segmentStart(fetched, segmentSize) + segmentSize;
  if (lsn === lastWindow(holding)?.run.to) return `there is no restore point "${name}" after backup ${backup.label}`;

  const segment = segmentAt(catalog, lsn, segmentSize);
  const files = await repo.list(`${archiveOf(repo, holding)}/${segment.slice(0, 16)}`, signal);
  const cause = files.some((file) => file.startsWith(`${segment}-`))
    ? `the WAL before segment ${segment} is damaged in repository ${store}`
    : `WAL segment ${segment} is missing from repository ${store}`;
  return `${cause}, and replay from backup ${backup.label} met no restore point "${name}" before that. A later point needs a backup from after that segment`;
}
