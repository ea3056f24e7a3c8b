import * as z from "zod/mini";
import { activityReport } from "./activity.ts";
import { backupsReport, bootstrapReport } from "./backups.ts";
import { maintenanceReport } from "./maintenance.ts";
import { loginsReport } from "./logins.ts";
import { importReport } from "./import.ts";
import { droppedWal, followReport } from "./follow.ts";
import { count, position } from "./position.ts";
import { startParameters, unreplicated } from "./preview.ts";
import { workProgress } from "./progress.ts";
import { stopReport } from "./replica.ts";
import { slotsReport } from "./slots.ts";
import { snapshotReport } from "./snapshots.ts";
import { sqlProblem, sqlRepair, tablespaceReport } from "./sql.ts";
import { upgradeReport } from "./sides.ts";
import { extensionsAnswer, missingExtension } from "./extensions.ts";
import { problem, sentence } from "./problem.ts";

export const memberStates = [
  "Starting",
  "Initializing",
  "Cloning",
  "Rewinding",
  "Electing",
  "Promoting",
  "Serving",
  "CatchingUp",
  "Streaming",
  "Stopping",
  "Waiting",
  "Fenced",
] as const;
export type MemberState = (typeof memberStates)[number];

/** Something that will not pass by itself. */
export type Problem = z.infer<typeof problem>;

/** Sizes are reported again only when they have moved by a few percent of the volume. */
const volumeUse = z.object({ sizeBytes: count, usedBytes: count });

const disk = z.object({
  data: volumeUse,
  /** Present if WAL has a volume of its own. */
  wal: z.optional(volumeUse),
  /** By name, the tablespaces that have volumes of their own. */
  tablespaces: z.optional(z.record(z.string(), volumeUse)),
  /** The tablespaces that this member's data has, on whichever volume. */
  linked: z.optional(z.array(z.string())),
  walBytes: count,
  /** Set when a volume is over 80% full: what takes the space, as in "WAL (1.2 GiB)". */
  filling: z.optional(sentence),
});
export type DiskUse = z.infer<typeof disk>;

export type VolumeRole = "data" | "wal" | `tablespace/${string}`;

export function usesOf(disk: DiskUse | undefined): Map<VolumeRole, DiskUse["data"]> {
  const uses = new Map<VolumeRole, DiskUse["data"]>(disk && [["data", disk.data]]);
  if (disk?.wal) uses.set("wal", disk.wal);
  for (const [name, use] of Object.entries(disk?.tablespaces ?? {})) uses.set(`tablespace/${name}`, use);
  return uses;
}

const commitGuard = z.object({ loaded: z.boolean(), obstacle: z.optional(sentence) });

/** Whether Postgres was started with the commit guard, and if not, why not. */
export type CommitGuardReport = z.infer<typeof commitGuard>;

const replay = z.object({
  /** WAL has waited too long for its replay, so it has left the read Service. */
  behind: z.boolean(),
  /** Set while it is behind and does not advance: where its replay stands, and when that last moved. */
  standstill: z.optional(z.object({ lsn: z.optional(count), since: z.iso.datetime() })),
  /** The primary's WAL that it has yet to receive, and to replay. Both are coarse, and unknown while Postgres starts. */
  lagBytes: z.optional(count),
  replayLagBytes: z.optional(count),
});

/** How a standby keeps up. */
export type ReplayReport = z.infer<typeof replay>;

export const memberReport = z.object({
  format: z.literal(1),
  /** A report that names another pod than the present one is left over, and says nothing. */
  podUid: z.string(),
  /** Peers find each other by this. */
  address: z.string(),
  /** See `PROTOCOL`. */
  protocol: z.optional(count),
  epoch: count,
  state: z.enum(memberStates),
  /** The major version of the data, once there is any. */
  postgresVersion: z.optional(count),
  /** Of the running server, as in `17.6`. */
  release: z.optional(z.string()),
  /** The one that the running server writes or receives. */
  timeline: z.optional(count),
  /** Set once a wait has lasted a moment. After `patienceMs` from `since`, a person should look: see `remedy`. */
  waiting: z.optional(
    z.object({ what: sentence, since: z.iso.datetime(), next: sentence, patienceMs: count, remedy: sentence }),
  ),
  problem: z.optional(problem),
  /** What the first member is doing while it restores. */
  restoring: z.optional(sentence),
  /** How far its clone, rewind, restore or recovery is, once that has lasted a moment. */
  progress: z.optional(workProgress),
  bootstrap: z.optional(bootstrapReport),
  backups: z.optional(backupsReport),
  snapshot: z.optional(snapshotReport),
  /** Set by a primary that has stopped: every commit lies in the closed segments before this. */
  sealedAt: z.optional(count),
  /** Set by a leader that has a source to look at. */
  following: z.optional(followReport),
  /** Set by the member that leads. */
  logins: z.optional(loginsReport),
  droppedWal: z.optional(z.array(droppedWal)),
  replay: z.optional(replay),
  /** Set by a read replica that is told to stop before a moment. */
  stop: z.optional(stopReport),
  extensions: z.optional(extensionsAnswer),
  missingExtensions: z.optional(z.array(missingExtension)),
  errand: z.optional(maintenanceReport),
  /** Set by the primary of each side of an online upgrade. */
  upgrade: z.optional(upgradeReport),
  /** It has yet to finish a clean stop that it was fenced for, and has not given that up. */
  stopping: z.optional(z.boolean()),
  /** Set by a primary that waits for a long checkpoint, for as long as that writes. */
  checkpointing: z.optional(z.boolean()),
  /** Set by a primary that is fenced: the end of its WAL. */
  stoppedAt: z.optional(position),
  /** The input whose configuration is in force. A refused one leaves this as it was, and sets `problem`. */
  revision: z.optional(z.string()),
  /** The input whose configuration is refused. */
  refusedRevision: z.optional(z.string()),
  /** Parameters whose new value needs a restart of Postgres. */
  pendingRestart: z.array(z.string()),
  /** As of the same moment as `pendingRestart`. */
  startParameters: z.optional(startParameters),
  /** Set by the member that leads: all that its server knows, in lower case, with spaces between. */
  parameterNames: z.optional(z.string()),
  /** Set while Postgres runs, but not by a read replica: all of those together would not fit the ConfigMap. */
  activity: z.optional(activityReport),
  unreplicated: z.optional(unreplicated),
  slots: z.optional(slotsReport),
  /** The id of the last restart order that this member carried out. */
  restarted: z.optional(z.string()),
  /** The id of the last rebuild order that this member carried out. */
  rebuilt: z.optional(z.string()),
  /** The one in its orders. */
  rollCall: z.optional(count),
  disk: z.optional(disk),
  commitGuard: z.optional(commitGuard),
  /** Set if this pod's image sorts text by other collation versions than the data was built with. */
  collationMismatch: z.optional(sentence),
  /** The data's architecture, if that mismatch is because the pod's node has another. */
  foreignArchitecture: z.optional(sentence),
  /** Set by a standby that has not heard from the primary of its epoch for `detectAfter`. */
  primarySilent: z.boolean(),
  /** Set by the primary, or the leader of a standby cluster, once the write Service points at it. */
  primary: z.optional(
    z.object({
      /** Enough standbys stream for a commit to be acknowledged. */
      writable: z.boolean(),
      /** If this member were lost now, an election could finish with proof. */
      protected: z.boolean(),
      /** It could, even if this member's node or zone were lost with it. Agents that know no places do not say. */
      survivesItsPlace: z.optional(z.boolean()),
      /** Set if commits would wait, after a failover, for the replay of one of these standbys. */
      slowStandbys: z.optional(z.array(z.string())),
      /** Why the writes that a failover needs were refused, when they were last tried. */
      failoverRefusal: z.optional(sentence),
      /** The standbys that stream and have caught up. A dead standby's own report cannot say that it is dead. */
      streaming: z.array(z.string()),
      /** The input whose roles and databases exist and whose scripts have run, but for `sqlProblems`. */
      sqlRevision: z.optional(z.string()),
      sqlProblems: z.optional(z.array(sqlProblem)),
      sqlRepair: z.optional(sqlRepair),
      /** Those that existed once `sqlRevision` was in force. */
      tablespaces: z.optional(z.array(tablespaceReport)),
      import: z.optional(importReport),
      /** A site that was promoted without the write token is connected, and says that it takes writes. */
      secondWriter: z.optional(z.boolean()),
      /** The poolers' pods that have fallen silent without hanging up. */
      silentPoolers: z.optional(z.array(z.string())),
      /** A pending parameter is one that no standby may have lower than its primary, and it goes down. */
      lowersLimits: z.boolean(),
    }),
  ),
});

/** What a member says of itself, under its name in the reports ConfigMap. It is written only when it changes. */
export type MemberReport = z.infer<typeof memberReport>;
