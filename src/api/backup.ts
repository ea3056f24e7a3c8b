// The kind PgBackup, and what a cluster's status says of its repositories.
import * as z from "zod";
import { repositoryName } from "./backups.ts";
import { conditions, dnsLabel, keyedBy, MAX_CLUSTER_NAME_LENGTH, onlyCancelChanges, rules, time } from "./fields.ts";
import { progressStatus } from "./progress.ts";

const backupType = z.enum(["full", "differential", "incremental"]);

const fixedFields = z.object({
  cluster: dnsLabel(MAX_CLUSTER_NAME_LENGTH).describe("The PgCluster, in the same namespace."),
  repository: repositoryName.optional().describe("One of the cluster's repositories. By default the first."),
  type: z
    .enum([...backupType.options, "snapshot"])
    .default("full")
    .describe("With no full backup to build on, a full one is taken. A `snapshot` goes to no repository."),
});

export const backupSpec = fixedFields
  .extend({ cancel: z.boolean().optional().describe("Stops the backup. No other field can be changed.") })
  .meta(rules(...onlyCancelChanges(fixedFields.keyof().options, "backup")));
export type BackupSpec = z.infer<typeof backupSpec>;

const takenBackup = z.object({
  label: z.string().describe("pgBackRest's label for the backup."),
  name: z.string().optional().describe("The PgBackup that requested the backup, if any."),
  type: backupType.describe("The type of the backup."),
  startTime: time.describe("When the backup began."),
  completionTime: time.describe("When the backup ended. It can restore to any moment from then on."),
  databaseBytes: z.int().describe("The size of the data."),
  storedBytes: z.int().describe("How much the backup added to the repository."),
  damaged: z
    .boolean()
    .optional()
    .describe("The backup has pages with a wrong checksum. A restore prefers a clean backup."),
  standby: z.string().optional().describe("The member that copied its files, unless the primary did."),
});
export type TakenBackup = z.infer<typeof takenBackup>;

export const backupStatus = z.object({
  observedGeneration: z.int().default(-1).describe("The generation of the spec that this status describes."),
  phase: z.enum(["Pending", "Running", "Complete", "Failed"]).optional().describe("The backup's current phase."),
  message: z.string().optional().describe("What the backup is doing or waiting for, or how it ended."),
  progress: progressStatus.optional().describe("The progress of the copying, to the slowest store."),
  repository: z.string().optional().describe("The repository that gets the backup."),
  ...takenBackup.omit({ name: true }).partial().shape,
  type: fixedFields.shape.type.unwrap().optional().describe("The type of backup."),
  conditions: conditions.optional().describe("A backup ends with `Complete` or `Failed`, and never runs again."),
});
export type BackupStatus = z.infer<typeof backupStatus>;

const ofIncarnation = {
  incarnation: z
    .string()
    .optional()
    .describe("The incarnation (one unbroken history of the data) that this belongs to."),
  postgresVersion: z.int().optional().describe("The major version of that incarnation's data."),
};

const window = z.object({
  from: time.describe("The earliest moment that can be restored."),
  to: time.describe("The latest moment that can be restored."),
  open: z.boolean().optional().describe("Archiving continues, so later moments follow within `archive_timeout`."),
  late: z.boolean().optional().describe("Archiving is behind or stopped, but no WAL after it is known to be lost."),
  ...ofIncarnation,
  image: z
    .string()
    .optional()
    .describe("The image that ran a version other than the spec's, unless the default will do."),
  fromLsn: z.string().optional().describe("Where its WAL begins, if it is not of the present incarnation."),
  toLsn: z.string().optional().describe("Where that WAL ends."),
});
export type RecoverableWindow = z.infer<typeof window>;

export const drillResult = z.object({
  time: time.describe("When the drill ended."),
  passed: z.boolean().describe("Whether the backup restored and passed its checks."),
  message: z.string().describe("What was found."),
  backup: z.string().optional().describe("The label of the backup that was restored."),
  restoreSeconds: z.number().optional().describe("How long it took to restore the files and replay WAL."),
  checkSeconds: z.number().optional().describe("How long the checks took."),
});
export type DrillResult = z.infer<typeof drillResult>;

export const takenDump = z.object({
  label: z.string().describe("The dump's name, for `howdah dump --fetch`."),
  startTime: time.describe("When the dump began. It has every commit from before."),
  completionTime: time.describe("When the dump ended."),
  postgresVersion: z.int().describe("The major version of the server that was dumped."),
  databases: z.array(z.string()).describe("The first ten of its databases."),
  databaseCount: z.int().describe("How many databases the dump has."),
  storedBytes: z.int().describe("The dump's size in the repository."),
});
export type TakenDump = z.infer<typeof takenDump>;

const copy = z.object({
  name: z.string().describe("The name of the copy's pod and PVC."),
  node: z.string().optional().describe("The copy's node."),
  current: z.boolean().describe("Whether the copy has a backup and all WAL since."),
});

const repositoryStatus = z.object({
  name: z.string().describe("The repository's name in the spec."),
  incarnation: z.string().optional().describe("The folder that the present data is backed up in."),
  archivedThrough: time.optional().describe("When the repository's newest WAL segment was closed."),
  windows: z
    .array(window)
    .optional()
    .describe(
      "The time windows that the repository can restore to, in all incarnations, oldest first. Between two windows is a gap.",
    ),
  backups: z
    .array(takenBackup.extend(ofIncarnation))
    .optional()
    .describe("The newest backups, and the newest full ones, of all incarnations, oldest first."),
  backupCount: z.int().optional().describe("How many backups the repository has."),
  dumps: z.array(takenDump).optional().describe("The repository's 20 newest logical dumps, oldest first."),
  dumpCount: z.int().optional().describe("How many dumps the repository has."),
  copies: z.array(copy).optional().describe("The copies of a volume repository."),
  lastDrill: drillResult.optional().describe("The last restore drill."),
  error: z.string().optional().describe("The current error, with the store's own answer."),
});
export type RepositoryStatus = z.infer<typeof repositoryStatus>;

export const repositoryStatuses = z.array(repositoryStatus).meta(keyedBy("name"));
