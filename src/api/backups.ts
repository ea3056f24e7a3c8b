// Where a PgCluster's backups go, and how a spec names backups to read.
import * as z from "zod";
import {
  className,
  cron,
  dnsLabel,
  keyedBy,
  keyRef,
  MAX_CLUSTER_NAME_LENGTH,
  namespaceName,
  rules,
  size,
  time,
  timeZone,
} from "./fields.ts";
import type { Rule } from "./fields.ts";
import { podTemplate } from "./pod-template.ts";
import { snapshotsSpec } from "./snapshot-sets.ts";

const MAX_REPOSITORIES = 4;
const MAX_COPIES = 3;

export const repositoryName = dnsLabel(30);

/** Names go into pgBackRest's configuration file, a line each. */
const word = (longest: number): z.ZodString =>
  z
    .string()
    .max(longest)
    .regex(/^[A-Za-z0-9][A-Za-z0-9._-]*$/);

const path = z
  .string()
  .max(256)
  .meta(
    rules({
      rule: "self.matches('^/?([A-Za-z0-9_=+@-][A-Za-z0-9._=+@-]*/?)*$')",
      message: "must be a path such as /postgres, of letters, digits and ._=+@-",
    }),
  )
  .default("/")
  .describe("The path under which the backups go. Howdah adds `<namespace>/<name>`, so clusters can share a path.");

const endpoint = z
  .string()
  .max(256)
  .meta(
    rules({
      rule: "self.matches('^(https?://)?([A-Za-z0-9._-]+|[[][0-9A-Fa-f:]+[]])(:[0-9]{1,5})?/?$')",
      message: "must be a server with no path, such as https://s3.example.com or http://minio:9000",
    }),
  )
  .optional();

const ca = keyRef.optional().describe("The Secret with the certificate of the authority that signed the server's.");

const exactlyOne = (...fields: string[]): Rule => ({
  rule: `[${fields.map((field) => `has(self.${field})`).join(", ")}].exists_one(given, given)`,
  message: `must have exactly one of ${fields.join(", ")}`,
});

const s3 = z
  .object({
    bucket: word(255).describe("The bucket, which must exist."),
    path,
    endpoint: endpoint.describe("The server, if it is not Amazon's. Plain HTTP needs `http://`."),
    region: word(64).default("us-east-1").describe("The bucket's region."),
    pathStyle: z
      .boolean()
      .optional()
      .describe("Whether the bucket is named in the path and not in the host. By default, if `endpoint` is set."),
    accessKeyId: keyRef.optional().describe("The Secret with the key's id. With no key, workload identity is used."),
    secretAccessKey: keyRef.optional().describe("The Secret with the key."),
    ca,
  })
  .meta(
    rules({
      rule: "has(self.accessKeyId) == has(self.secretAccessKey)",
      message: "must have both accessKeyId and secretAccessKey, or neither for workload identity",
    }),
  );

const gcs = z.object({
  bucket: word(222).describe("The bucket, which must exist."),
  path,
  serviceAccountKey: keyRef
    .optional()
    .describe("The Secret with a service account's key file. With none, workload identity is used."),
});

const azure = z
  .object({
    account: word(64).describe("The storage account."),
    container: word(63).describe("The container, which must exist."),
    path,
    endpoint: endpoint.describe("The server, if it is not `blob.core.windows.net`."),
    pathStyle: z.boolean().optional().describe("Whether the account is named in the path and not in the host."),
    accountKey: keyRef
      .optional()
      .describe("The Secret with the account's key. With no key, a managed identity is used."),
    sasToken: keyRef.optional().describe("The Secret with a shared access signature, in place of `accountKey`."),
    ca,
  })
  .meta(rules({ rule: "!has(self.accountKey) || !has(self.sasToken)", message: "must not have two kinds of key" }));

const location = z.object({
  s3: s3.optional().describe("Amazon S3, or any store that speaks its protocol."),
  gcs: gcs.optional().describe("Google Cloud Storage."),
  azure: azure.optional().describe("Azure Blob Storage."),
  encryptionKey: keyRef
    .optional()
    .describe("The Secret with a passphrase, with which everything is encrypted before it leaves the pod."),
});
export type LocationSpec = z.infer<typeof location>;

const volume = z.object({
  size: size.describe("The size of each copy's volume. Raising it grows the volumes."),
  className: className.describe("The storage class of new copies."),
  copies: z
    .int()
    .min(1)
    .max(MAX_COPIES)
    .optional()
    .describe("How many independent copies, each on another node. By default 2, or 1 for a single instance."),
  podTemplate: podTemplate("repository").optional().describe("Merged into each copy's pod."),
});

export const DEFAULT_FULL_SCHEDULE = "@weekly";

const schedules = z.object({
  full: cron.default(DEFAULT_FULL_SCHEDULE).describe("When to take a full backup, as a cron schedule of five fields."),
  differential: cron.optional().describe("When to back up what has changed since the last full backup."),
  incremental: cron.optional().describe("When to back up what has changed since the last backup."),
  verify: cron.optional().describe("When to run a restore drill."),
  dump: cron.optional().describe("When to take a logical dump of all databases."),
  timeZone: timeZone.describe("The zone of these schedules, such as `Europe/Paris`."),
});

export const MOST_DUMPS = 400;

export const DEFAULT_RETENTION = { days: 30, dumps: 7 };

const retention = z
  .object({
    days: z.int().min(1).max(36_500).optional().describe("Keeps all that is needed to restore to this many days ago."),
    full: z.int().min(1).max(9999).optional().describe("Keeps this many full backups, and all that follows them."),
    dumps: z.int().min(1).max(MOST_DUMPS).optional().describe("Keeps this many logical dumps. By default 7."),
  })
  .meta(rules({ rule: "!has(self.days) || !has(self.full)", message: "must have at most one of days, full" }));

const UNCHANGED = {
  s3: ["bucket", "path"],
  gcs: ["bucket", "path"],
  azure: ["account", "container", "path"],
  volume: [],
  encryptionKey: [],
};

const repository = z
  .object({
    name: repositoryName.describe(
      "The repository's name. The location and the encryption that a name stands for never change.",
    ),
    ...location.shape,
    volume: volume.optional().describe("Volumes in this Kubernetes cluster. They outlive the PgCluster."),
    compression: z.enum(["zstd", "lz4", "gzip", "none"]).default("zstd").describe("How files are compressed."),
    schedules: schedules
      .prefault({})
      .describe(
        "When backups are taken. Missed runs are caught up with one backup. By default weekly, with an incremental backup after much WAL.",
      ),
    retention: retention
      .default({ days: DEFAULT_RETENTION.days })
      .describe("What is kept: with neither `days` nor `full`, 30 days. The last good backup is always kept."),
  })
  .meta(
    rules(
      exactlyOne("s3", "gcs", "azure", "volume"),
      ...Object.entries(UNCHANGED).map(([field, parts]): Rule => {
        const same = parts.map((part) => ` && self.${field}.${part} == oldSelf.${field}.${part}`).join("");
        return {
          rule: `has(self.${field}) ? has(oldSelf.${field})${same} : !has(oldSelf.${field})`,
          message: "a repository's location and encryption cannot be changed; give the new one another name",
          fieldPath: `.${field}`,
          reason: "FieldValueForbidden",
        };
      }),
    ),
  );
export type RepositorySpec = z.infer<typeof repository>;

export const backups = z.object({
  from: z
    .enum(["Primary", "Standby"])
    .optional()
    .describe("Which member copies the files. By default `Primary`, which also takes over while no standby keeps up."),
  repositories: z
    .array(repository)
    .max(MAX_REPOSITORIES)
    .meta(keyedBy("name"))
    .default([])
    .describe("Each repository gets all WAL and its own backups. One that is down does not delay the others."),
  snapshots: snapshotsSpec
    .optional()
    .describe("Volume snapshots, from which clones, restores and new members start. They are no backup by themselves."),
});

export const restoreTarget = z
  .object({
    time: time.optional().describe("Keeps the commits up to this time."),
    lsn: z
      .string()
      .max(17)
      .regex(/^[0-9A-Fa-f]{1,5}\/[0-9A-Fa-f]{1,8}$/)
      .optional()
      .describe("Keeps the WAL before this location."),
    name: z
      .string()
      .min(1)
      .max(63)
      .optional()
      .describe("Stops at this restore point, made by `pg_create_restore_point`. It needs `backup`."),
    backup: word(253)
      .optional()
      .describe("The backup to start from: the name of a PgBackup, or a label. Alone, it is also where to stop."),
  })
  .meta(
    rules(
      {
        rule: "[has(self.time), has(self.lsn), has(self.name)].filter(given, given).size() <= 1",
        message: "must have at most one of time, lsn, name",
      },
      { rule: "!has(self.name) || has(self.backup)", message: "must have a backup from before the restore point" },
    ),
  );

export const incarnationName = z
  .string()
  .max(64)
  .regex(/^[0-9]{8}T[0-9]{6}Z-[0-9a-f]+$/);

/** Whose backups, and where they are. */
export const backupSource = z
  .object({
    cluster: dnsLabel(MAX_CLUSTER_NAME_LENGTH)
      .optional()
      .describe("The cluster that made the backups. It need not exist."),
    stanza: word(128)
      .optional()
      .describe(
        "In place of `cluster`, for a pgBackRest repository that is not Howdah's. `path` is then its `repo-path`, and `encryptionKey` its `repo-cipher-pass`.",
      ),
    repository: repositoryName
      .optional()
      .describe("One of that cluster's repositories, or else one of this cluster's. By default the first."),
    ...location.shape,
    namespace: namespaceName.optional().describe("The namespace that the source cluster was in. By default this one."),
    incarnation: incarnationName
      .optional()
      .describe("Which of the source's incarnations. By default, the one that has the target."),
  })
  .meta(
    rules(
      {
        rule: "[has(self.repository), has(self.s3), has(self.gcs), has(self.azure)].filter(given, given).size() <= 1",
        message: "must have at most one of repository, s3, gcs, azure",
      },
      exactlyOne("cluster", "stanza"),
      {
        rule: "!has(self.stanza) || has(self.s3) || has(self.gcs) || has(self.azure)",
        message: "must say where the stanza is, with s3, gcs or azure",
      },
      {
        rule: "!has(self.stanza) || !has(self.__namespace__) && !has(self.incarnation)",
        message: "must have no namespace or incarnation beside a stanza",
      },
    ),
  );
export type BackupSource = z.infer<typeof backupSource>;
