import * as z from "zod";
import { drillResult, takenDump } from "./backup.ts";
import { incarnationName, repositoryName, restoreTarget } from "./backups.ts";
import {
  conditions,
  dnsLabel,
  duration,
  imageName,
  majorVersion,
  MAX_CLUSTER_NAME_LENGTH,
  onlyCancelChanges,
  rules,
  sqlName,
  time,
  updateMethod,
} from "./fields.ts";
import { progressStatus } from "./progress.ts";
import { verbs, type Verb } from "./verbs.ts";

const method = updateMethod.optional().describe("By default the cluster's `updates.method`.");

const repository = repositoryName.optional().describe("One of the cluster's repositories. By default the first.");

const verbFields = z.object({
  switchover: z
    .object({ to: dnsLabel().optional().describe("The standby that takes over. By default the best placed one.") })
    .describe("Switches over to a standby, and loses nothing."),
  failover: z
    .object({
      to: dnsLabel().describe("The member to promote."),
      acceptDataLoss: z
        .boolean()
        .meta(rules({ rule: "self", message: "must be true; to change the primary with no loss, use switchover" }))
        .describe("Must be true: commits that this member lacks are lost."),
    })
    .describe("Promotes a member with no proof that it has every commit. Needs `clusterUID`."),
  promote: z
    .object({
      acceptDataLoss: z
        .boolean()
        .meta(
          rules({ rule: "self", message: "must be true; to promote with no loss, remove the cluster's spec.follow" }),
        )
        .describe("Must be true: commits that have not arrived from the source are lost."),
      skipRepository: z
        .boolean()
        .optional()
        .describe(
          "Does not wait for the repository of `follow.from`, and loses the commits that only the repository has.",
        ),
    })
    .describe(
      "Promotes a standby cluster whose source is gone. Removing `follow` is the safe way. Needs `clusterUID`.",
    ),
  cutover: z
    .object({})
    .describe(
      "Ends an online import or upgrade: compares the rows, closes the old side to clients, and opens the new one.",
    ),
  restart: z.object({ method }).describe("Restarts every member once, standbys first."),
  securityUpgrade: z
    .object({ method })
    .describe(
      "Moves to the operator's current toolkit and, unless `postgres.image` is set, its default image. Applies all that is pending.",
    ),
  rebuild: z
    .object({ member: dnsLabel().describe("The standby to rebuild.") })
    .describe("Discards a standby's data and clones the primary again."),
  majorUpgrade: z
    .object({
      method: z
        .enum(["Offline", "Online"])
        .optional()
        .describe(
          "`Offline`, the default, stops the cluster for pg_upgrade. `Online` builds a second side that follows by logical replication, and only pauses clients.",
        ),
      cutover: z
        .enum(["Automatic", "Manual"])
        .optional()
        .describe("With `Manual`, an online upgrade waits for the verb `cutover`. By default `Automatic`."),
      checkOnly: z.boolean().optional().describe("Only runs the checks, on a copy of the data. Nothing stops."),
      version: majorVersion
        .optional()
        .describe("With `checkOnly`, the version to check against, so that the cluster's spec need not be raised."),
      image: imageName.optional().describe("The image of that `version`. By default the operator's."),
      reindex: z
        .boolean()
        .optional()
        .describe(
          "Builds every index again, offline during the outage, and so accepts an image with other collation versions.",
        ),
      emptyUnlogged: z
        .boolean()
        .optional()
        .describe("Accepts that unlogged tables are empty afterwards, as after a failover."),
    })
    .meta(
      rules(
        {
          rule: "!has(self.cutover) || self.cutover == 'Automatic' || (has(self.method) && self.method == 'Online')",
          message: "cutover: Manual needs method: Online",
        },
        {
          rule: "!has(self.version) || (has(self.checkOnly) && self.checkOnly)",
          message: "version needs checkOnly; to upgrade, raise the cluster's postgres.version",
        },
        { rule: "!has(self.image) || has(self.version)", message: "image needs version" },
      ),
    )
    .describe("Carries out a raised `postgres.version`. The old volumes are kept until `finishUpgrade`."),
  rollbackUpgrade: z
    .object({})
    .describe(
      "Returns to the version before a major upgrade. After an offline one, that drops every write since. Needs `clusterUID`.",
    ),
  finishUpgrade: z.object({}).describe("Deletes the volumes from before a major upgrade. Needs `clusterUID`."),
  vacuum: z
    .object({
      databases: z.array(sqlName).min(1).max(64).optional().describe("By default, all."),
      analyze: z.boolean().optional().describe("Whether to gather statistics too. By default true."),
      full: z.boolean().optional().describe("Rewrites each table, which locks it meanwhile and needs room for a copy."),
    })
    .describe("Vacuums databases on the primary."),
  repack: z
    .object({
      databases: z.array(sqlName).min(1).max(64).optional().describe("By default, all."),
      tables: z
        .array(z.string().min(1).max(127))
        .min(1)
        .max(256)
        .optional()
        .describe("Each as `schema.table`, with no quotes. By default, all of 1 MiB or more."),
    })
    .describe("Removes bloat with no long lock. It needs `pg_repack` in `postgres.extensions`, or in the image."),
  benchmark: z
    .object({
      duration: duration("1s").optional().describe("How long to run. By default 30s."),
      clients: z.int().min(1).max(1000).optional().describe("How many connections. By default 4."),
      scale: z.int().min(1).max(100_000).optional().describe("The size of the data, 16 MB for each. By default 10."),
    })
    .describe("Runs pgbench beside the primary, in the database `howdah_benchmark`, which it drops afterwards."),
  restore: z
    .object({
      repository,
      target: restoreTarget.optional().describe("Where to stop. By default, at the end of the archive."),
      incarnation: incarnationName
        .optional()
        .describe("Which incarnation. By default, the newest that has the target."),
    })
    .describe("Replaces the cluster's data by a restore of its own backups. Needs `clusterUID`."),
  restoreTables: z
    .object({
      repository,
      target: restoreTarget.describe("The moment whose tables are wanted."),
      database: sqlName.optional().describe("Where the tables were, and go. By default the cluster's first database."),
      tables: z.array(z.string().min(3).max(127)).min(1).max(256).describe("Each as `schema.table`, with no quotes."),
      intoSchema: sqlName
        .meta(
          rules({
            rule: "!self.startsWith('pg_') && !self.startsWith('howdah')",
            message: "must not begin with pg_ or howdah",
          }),
        )
        .describe("The schema to make for them. It must not exist."),
    })
    .describe("Brings tables of a past moment into a new schema, beside the live ones. It overwrites nothing."),
  verifyBackup: z
    .object({
      repository,
      query: z
        .string()
        .min(1)
        .max(16_384)
        .optional()
        .describe("SQL that must answer with a row whose first value is neither false nor null."),
      database: sqlName.optional().describe("Where `query` runs. By default in the cluster's first database."),
    })
    .describe("Restores into a scratch pod, runs `pg_amcheck` and the query, and cleans up."),
  dump: z
    .object({ repository, databases: z.array(sqlName).min(1).max(64).optional().describe("By default, all.") })
    .describe("Takes a logical dump of databases and of the roles, on a standby, into a repository."),
  rotatePassword: z
    .object({
      role: sqlName.describe("The role. It must not have `passwordFrom`."),
      revoke: z
        .boolean()
        .optional()
        .describe(
          "Ends the role's former logins at once, whatever its `rotation.overlap`: for a password that has leaked.",
        ),
    })
    .describe("Gives a role a new generated password. Open sessions stay open."),
} satisfies Record<Verb, z.ZodType>);

/** These can destroy data, so an old manifest applied to a new cluster of the same name must do nothing. */
export const destructiveVerbs: readonly Verb[] = ["failover", "promote", "restore", "rollbackUpgrade", "finishUpgrade"];

/** What a person is asked to confirm. */
export const dangers: Partial<Record<Verb, string>> = {
  failover: "Commits that this member lacks are lost.",
  promote: "Commits that have not arrived from the source are lost, and the cluster never follows again.",
  cutover: "The old side's sessions are ended. After an import, nothing flows back to its source.",
  restore: "The present data is replaced, and every commit after that moment is dropped.",
  rebuild: "That standby's data is discarded.",
  rollbackUpgrade: "Unless the upgrade was online, every write since is dropped.",
  finishUpgrade: "The old version's volumes are deleted, and with them the way back.",
};

const fixedFields = z.object({
  cluster: dnsLabel(MAX_CLUSTER_NAME_LENGTH).describe("The PgCluster, in the same namespace."),
  clusterUID: z
    .string()
    .min(1)
    .max(64)
    .optional()
    .describe("The cluster's `metadata.uid`. The operation fails on a cluster with another."),
  runAt: time
    .optional()
    .describe("When to start. By default, as soon as no operation that it clashes with is running."),
  timeout: duration("1s").optional().describe("How long it may run before it fails."),
  ...verbFields.partial().shape,
});

export const operationSpec = fixedFields
  .extend({ cancel: z.boolean().optional().describe("Stops the operation. No other field can be changed.") })
  .meta(
    rules(
      {
        rule: `[${verbs.map((verb) => `has(self.${verb})`).join(", ")}].exists_one(given, given)`,
        message: `must have exactly one of ${verbs.join(", ")}; write {} for a verb with no options`,
      },
      ...destructiveVerbs.map((verb) => ({
        rule: `!has(self.${verb}) || has(self.clusterUID)`,
        message: `${verb} can destroy data, so it needs the cluster's metadata.uid`,
        fieldPath: ".clusterUID",
        reason: "FieldValueRequired" as const,
      })),
      ...onlyCancelChanges(fixedFields.keyof().options, "operation"),
    ),
  );
export type OperationSpec = z.infer<typeof operationSpec>;

/** The CRD admits exactly one. */
export function verbOf(spec: OperationSpec): Verb {
  const verb = verbs.find((candidate) => spec[candidate] !== undefined);
  if (!verb) throw new Error(`the operation has none of the verbs that this version knows: ${verbs.join(", ")}`);
  return verb;
}

const step = z.object({
  name: z.string().describe("What the step does."),
  state: z.enum(["Pending", "Running", "Done", "Failed"]).describe("The state of the step."),
  message: z.string().optional().describe("What the step waits for, or why it failed."),
  startTime: time.optional().describe("When it began."),
  completionTime: time.optional().describe("When it ended."),
});
export type OperationStep = z.infer<typeof step>;

export const operationStatus = z.object({
  observedGeneration: z.int().default(-1).describe("The generation of the spec that this status describes."),
  verb: z.string().optional().describe("The verb of the spec."),
  phase: z.enum(["Pending", "Running", "Complete", "Failed"]).optional().describe("The operation's current phase."),
  message: z.string().optional().describe("What the operation is doing or waiting for, or how it ended."),
  startTime: time.optional().describe("When the operation began. `timeout` counts from here."),
  completionTime: time.optional().describe("When it ended."),
  steps: z.array(step).optional().describe("The operation's steps, in order."),
  progress: progressStatus.optional().describe("The progress of the current step's long tasks."),
  findings: z
    .array(z.string())
    .optional()
    .describe(
      "All that a `majorUpgrade` found, and what is left to do after it, a `restore`, a `restoreTables` or a `cutover`.",
    ),
  benchmark: z
    .object({
      transactions: z.int().describe("How many transactions were committed."),
      transactionsPerSecond: z.number().describe("Transactions per second, without the time to connect."),
      latencyMs: z.number().describe("The mean latency of a transaction."),
    })
    .optional()
    .describe("What a `benchmark` measured."),
  drill: drillResult.optional().describe("What a `verifyBackup` found."),
  dump: takenDump.optional().describe("What a `dump` stored."),
  conditions: conditions.optional().describe("An operation ends with `Complete` or `Failed`, and never runs again."),
});
export type OperationStatus = z.infer<typeof operationStatus>;
