// What the operator tells agents about backups, and what the primary tells it. Times are milliseconds since 1970.
import * as z from "zod/mini";
import { dumpOrders, dumpsReport } from "./dumps.ts";
import { count } from "./position.ts";
import { workProgress } from "./progress.ts";
import { sentence } from "./problem.ts";

export const backupTypes = ["full", "differential", "incremental"] as const;
export type BackupType = (typeof backupTypes)[number];

const text = z.optional(z.string());

/** With no key, the pod's own identity is used. */
const location = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("s3"),
    bucket: z.string(),
    endpoint: z.string(),
    region: z.string(),
    pathStyle: z.boolean(),
    keyId: text,
    key: text,
    ca: text,
  }),
  z.object({ kind: z.literal("gcs"), bucket: z.string(), key: text }),
  z.object({
    kind: z.literal("azure"),
    account: z.string(),
    container: z.string(),
    endpoint: text,
    pathStyle: z.boolean(),
    key: text,
    sasToken: text,
    ca: text,
  }),
]);
export type Location = z.infer<typeof location>;

export const storeInput = z.object({
  /** The repository's name, and for a copy its number too, as in `local.2`. */
  id: z.string(),
  repository: z.string(),
  location,
  /** The folder of one cluster's incarnations. */
  path: z.string(),
  passphrase: text,
  /** Set for a plain repository: one that pgBackRest keeps at `path` for somebody else. It is only ever read. */
  stanza: text,
  /** A copy that has been given up, and is waited for no longer. */
  lost: z.optional(z.boolean()),
});

/** An object store, or one copy of a volume repository. Each is written and read by itself. */
export type StoreInput = z.infer<typeof storeInput>;

const retention = z.object({ days: z.optional(count), full: z.optional(count) });
export type Retention = z.infer<typeof retention>;

const walBudget = z.object({ leastBytes: count, restMs: count });

/** How much WAL may follow the last backup before another is taken, unless the database is larger. */
export type WalBudget = z.infer<typeof walBudget>;

const destination = z.extend(storeInput, {
  compression: z.string(),
  retention,
  /** When each schedule last came round. A backup is due if none of that type, or a fuller one, has begun since. */
  due: z.partialRecord(z.enum(backupTypes), count),
  walBudget: z.optional(walBudget),
  /** A standby copies the files of its backups, if one is fit. */
  fromStandby: z.optional(z.boolean()),
  dumps: z.optional(dumpOrders),
});
export type Destination = z.infer<typeof destination>;

const request = z.object({ id: z.string(), name: z.string(), repository: z.string(), type: z.enum(backupTypes) });

/** A PgBackup. The backup carries its id, so it is taken once whoever is the primary. */
export type BackupRequest = z.infer<typeof request>;

export const restoreTarget = z.object({ time: text, lsn: text, name: text, backup: text });
export type RestoreTarget = z.infer<typeof restoreTarget>;

export const restoreSource = z.object({
  /** The copies of one repository. */
  stores: z.array(storeInput),
  incarnation: text,
  target: restoreTarget,
  /** With no target: the archive must reach this far, or commits would be lost. */
  reach: z.optional(count),
});
export type RestoreSource = z.infer<typeof restoreSource>;

export const period = z.object({ from: count, to: count });
export type Period = z.infer<typeof period>;

/** Stands for the request of a cluster whose spec asked for no restore. */
export const NO_RESTORE = "none";

/** What the operator knows of the data's past. The primary notes it in each store, where it outlives the namespace. */
export const historyNotes = {
  /** The `bootstrap.restore` that the data descends from, in a form that is equal for equal requests. */
  bootstrap: text,
  /** When other data was live: from a major upgrade to its rollback, and while this was the other side of an online one. */
  absences: z.optional(z.array(period)),
};
export type HistoryNotes = z.infer<z.ZodMiniObject<typeof historyNotes>>;

export const backupsInput = z.object({
  ...historyNotes,
  /** The UID of the PgCluster. Two sites may have the same name, and so the same folder in a store. */
  writer: text,
  /** A hash of where the destinations are and of their keys. */
  revision: z.string(),
  destinations: z.array(destination),
  requests: z.array(request),
  /** Whenever this changes, the primary closes its WAL segment and archives it. */
  flush: text,
  /** Where the first member takes its data from, if the destinations have none. It stands only until then. */
  origin: z.optional(restoreSource),
  /** Why `bootstrap.restore` names no origin. It matters only to a cluster with no backups of its own. */
  originRefusal: text,
  /** Why the first member cannot know yet whether there are backups to start from. */
  undecidable: text,
});
export type BackupsInput = z.infer<typeof backupsInput>;

const backupSummary = z.object({
  label: z.string(),
  type: z.enum(backupTypes),
  startedAt: count,
  stoppedAt: count,
  databaseBytes: count,
  storedBytes: count,
  request: z.optional(z.object({ id: z.string(), name: z.string() })),
  /** It has pages with a wrong checksum. */
  damaged: z.optional(z.boolean()),
  /** The member that copied its files for the primary. */
  standby: text,
});
export type BackupSummary = z.infer<typeof backupSummary>;

const ofIncarnation = { incarnation: z.string().check(z.maxLength(64)), version: count };

/** The rest of the cluster's history in one store: the incarnations other than the present one. */
const earlierReport = z.object({
  /** The newest, oldest first, each with the WAL that it spans. */
  windows: z.array(z.extend(period, { ...ofIncarnation, fromLsn: count, toLsn: count })),
  backups: z.array(z.extend(backupSummary, ofIncarnation)),
  backupCount: count,
  /** When one of them was live within the windows of the present one. */
  absences: z.array(period),
});
export type EarlierReport = z.infer<typeof earlierReport>;

const damageReport = z.object({
  backup: z.string(),
  /** How many files have pages with a wrong checksum, and what the first few belong to. */
  files: count,
  named: z.array(sentence),
  /** The newest backup that has none. */
  lastClean: text,
  /** The member whose files they are, unless that is the primary. */
  standby: text,
});
export type DamageReport = z.infer<typeof damageReport>;

export const storeError = z.object({ message: sentence, since: count, refused: z.boolean() });

const destinationReport = z.object({
  id: z.string(),
  /** It has been reached, and the rest of this report is from what it holds. */
  surveyed: z.boolean(),
  /** Why WAL does not reach it. The store has `refused`, if it answered and will answer the same again. */
  error: z.optional(storeError),
  /** A closed segment has waited for more than a minute. */
  behind: z.boolean(),
  /** WAL that it lacks is gone from the volume, and no backup has been taken since. */
  gap: z.boolean(),
  archivedThrough: z.optional(count),
  flushed: text,
  windows: z.array(period),
  /** The newest of those that can be restored, oldest first. */
  backups: z.array(backupSummary),
  backupCount: count,
  /** Absent until it has been read. */
  earlier: z.optional(earlierReport),
  /** Set while the newest backup is damaged. */
  damage: z.optional(damageReport),
  running: z.optional(
    z.object({
      type: z.enum(backupTypes),
      request: text,
      since: count,
      percent: count,
      progress: z.optional(workProgress),
    }),
  ),
  /** The last backup, or the retention after it, and how many tries in a row have failed. */
  failure: z.optional(z.object({ message: sentence, request: text, count })),
  dumps: z.optional(dumpsReport),
});
export type DestinationReport = z.infer<typeof destinationReport>;

export const backupsReport = z.object({
  revision: z.string(),
  incarnation: z.string(),
  destinations: z.array(destinationReport),
});
export type BackupsReport = z.infer<typeof backupsReport>;

/** What the first member has last set out to fill its volume with. */
export const bootstrapReport = z.object({
  request: sentence,
  /** The backup that it restores, and where that is. */
  source: z.optional(sentence),
  /** A clone needs its source no longer. */
  copied: z.optional(z.boolean()),
});
export type BootstrapReport = z.infer<typeof bootstrapReport>;
