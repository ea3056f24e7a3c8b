// Work that is done in a pod of its own, on a volume of its own, beside a cluster that goes on serving.
import * as z from "zod/mini";
import { restoreSource } from "./backups.ts";
import { count, position } from "./position.ts";
import { workProgress } from "./progress.ts";
import { problem } from "./problem.ts";

const named = { id: z.string(), pod: z.string() };

export const jobInput = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("restore"), ...named, source: restoreSource, version: z.optional(count) }),
  z.object({
    kind: z.literal("drill"),
    ...named,
    source: restoreSource,
    query: z.optional(z.string()),
    database: z.string(),
  }),
  z.object({ kind: z.literal("tables"), ...named, source: restoreSource, database: z.string() }),
  /** `reader` is the name in the certificate of the clone that may copy it. */
  z.object({ kind: z.literal("moment"), ...named, source: restoreSource, version: count, reader: z.string() }),
  z.object({
    kind: z.literal("upgrade"),
    ...named,
    version: count,
    /** The address of the write Service. */
    primary: z.string(),
    checkOnly: z.boolean(),
    reindex: z.boolean(),
    emptyUnlogged: z.optional(z.boolean()),
    /** It upgrades nothing, and leaves its copy of the old data to a standby of the new. */
    forStandby: z.optional(z.boolean()),
    /** The cluster goes on serving. The copy that is kept is made once its tables are `published`. */
    online: z.optional(z.object({ published: z.boolean() })),
    /** Once the primary has stopped: where its WAL ends. */
    end: z.optional(position),
  }),
]);
export type JobInput = z.infer<typeof jobInput>;

/** A data directory that is whole, shut down, and ready to lead. */
export const preparedData = z.object({ systemId: z.string(), position, version: count });
export type PreparedData = z.infer<typeof preparedData>;

export const jobReport = z.object({
  format: z.literal(1),
  id: z.string(),
  /** `Refused`: what was asked for cannot be done, which says nothing against the backups or the data. */
  phase: z.enum(["Running", "Done", "Refused", "Failed"]),
  step: z.string(),
  message: z.string().check(z.maxLength(8000)),
  progress: z.optional(workProgress),
  /** Why its last try failed, if it goes on trying. */
  problem: z.optional(problem),
  data: z.optional(preparedData),
  /** In an online upgrade: where the WAL ended of the copy that was upgraded. */
  copyEnd: z.optional(position),
  backup: z.optional(z.string()),
  /** The end of the old primary's commits, if a restore made sure that it has them. */
  reach: z.optional(count),
  /** The major version of the backup, if a restore is refused because that is not the job's. */
  needsVersion: z.optional(count),
  /** The snapshot that a drill has checked too, and what is wrong with it. */
  snapshot: z.optional(z.object({ id: z.string(), fault: z.optional(z.string().check(z.maxLength(2000))) })),
  findings: z.optional(z.array(z.string())),
  /** How long each finished step took. */
  seconds: z.record(z.string(), z.number()),
});

/** What a job says of itself, under its pod's name in the reports ConfigMap. */
export type JobReport = z.infer<typeof jobReport>;

/** The last step of a job of the kind `tables` or `moment`, in which others can read its data. */
export const SERVING_STEP = "serve";

export const JOB_VARIABLE = "HOWDAH_JOB";
