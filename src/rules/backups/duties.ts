// Which backup a store needs next, and what it may let go of.
import {
  backupTypes,
  type BackupRequest,
  type BackupType,
  type Destination,
  type Retention,
  type WalBudget,
} from "../../wire/backups.ts";
import type { Catalog } from "../../wire/catalog.ts";
import type { Lsn } from "../../wire/position.ts";
import { lastWindow, usableBackups, type Backup, type Inventory } from "./inventory.ts";
import { ancestorsOf } from "./history.ts";

const DAY = 86_400_000;

/** An incarnation that has ended is the way back from a restore or an upgrade, however few backups are kept. */
const LEAST_AFTERLIFE_MS = 7 * DAY;

export interface Duty {
  type: BackupType;
  request?: BackupRequest;
  why: string;
}

export function nextBackup(
  inventory: Inventory,
  due: Destination["due"],
  requests: BackupRequest[],
  { mayBeMended = false, hasLongReplay = false } = {},
): Duty | undefined {
  const usable = usableBackups(inventory);
  // pgBackRest would build on a full backup that lacks its WAL, which retention does not count and would remove.
  const base = inventory.backups.findLast(({ type }) => type === "full");
  const atMost = (type: BackupType): BackupType => (base && usable.includes(base) ? type : "full");

  const request = requests.find(({ id }) => !usable.some((backup) => backup.request?.id === id));
  if (request) return { type: atMost(request.type), request, why: `PgBackup ${request.name} asks for it` };
  if (usable.length === 0) return { type: "full", why: "the repository has no backup" };
  if (!lastWindow(inventory)) return { type: atMost("differential"), why: "its archive has a gap" };

  const type = backupTypes.find((wanted, rank) => {
    const covering = usable.filter(({ type }) => backupTypes.indexOf(type) <= rank);
    return covering.every(({ startedAt }) => startedAt < (due[wanted] ?? 0)) && due[wanted] !== undefined;
  });
  if (type) return { type: atMost(type), why: "a scheduled backup is due" };
  if (hasLongReplay) return { type: atMost("incremental"), why: "a restore would have much WAL to replay" };
  return mayBeMended ? { type: atMost("incremental"), why: "the corrupt pages may be gone" } : undefined;
}

/**
 * A backup may read the whole database, so it is worth taking once the WAL since the last one is as large. Both that
 * and the rest count from the last one's end, or a busy cluster would never be without a backup under way.
 */
export function hasLongReplay(inventory: Inventory, budget: WalBudget | undefined, now: number): boolean {
  const window = budget && lastWindow(inventory);
  const last = window?.backups.at(-1);
  if (!budget || !window || !last || now < last.stoppedAt + budget.restMs) return false;
  return window.run.to - last.stop >= Math.max(last.databaseBytes, budget.leastBytes);
}

/**
 * The oldest full backup that retention asks for, unless that reaches back further than there are any. A damaged one
 * does not count. So the last clean one stays even once the damaged table is dropped, as it may be wanted back.
 */
function oldestWanted(inventory: Inventory, { days, full = 1 }: Retention, now: number): Backup | undefined {
  const fulls = usableBackups(inventory).filter(({ type, damaged }) => type === "full" && !damaged);
  return days === undefined ? fulls.at(-full) : fulls.findLast(({ stoppedAt }) => stoppedAt <= now - days * DAY);
}

/** How many of the newest full backups stay, if any is to go. `inUse` has the labels that are being restored. */
export function fullsToKeep(
  inventory: Inventory,
  retention: Retention,
  inUse: string[],
  now: number,
): number | undefined {
  const oldest = oldestWanted(inventory, retention, now);
  if (!oldest) return undefined;
  const fulls = inventory.backups.filter(({ type }) => type === "full");
  // A label begins with that of the full backup which it builds on.
  const first = fulls.findIndex((backup) => backup === oldest || inUse.some((label) => label.startsWith(backup.label)));
  return first > 0 ? fulls.length - first : undefined;
}

/** pgBackRest removes the WAL before its oldest backup itself, unless that was taken on a standby. */
export function walNeededFrom(inventory: Inventory): Lsn | undefined {
  if (inventory.backups[0]?.replayedTo === undefined) return undefined;
  const starts = usableBackups(inventory).map(({ start }) => start);
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

/**
 * The cluster's earlier incarnations that retention no longer reaches back to. One that goes on is never among them.
 * Each is found only through its child, so they must be removed in this order, the oldest first, with none passed over.
 */
export function expiredIncarnations(own: Inventory, others: Catalog[], retention: Retention, now: number): string[] {
  const oldest = oldestWanted(own, retention, now);
  const limit = Math.min(oldest?.startedAt ?? 0, now - LEAST_AFTERLIFE_MS);
  return ancestorsOf(own.catalog, others)
    .reverse()
    .filter(({ seenAt }) => seenAt < limit)
    .map(({ incarnation }) => incarnation);
}
