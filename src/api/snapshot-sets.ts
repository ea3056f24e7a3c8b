// `backups.snapshots`, and what status says of it. To a user, a snapshot is one VolumeSnapshot of each of a member's volumes.
import * as z from "zod";
import { cron, objectName, time, timeZone } from "./fields.ts";

export const MOST_SNAPSHOTS = 100;

export const snapshotsSpec = z.object({
  className: objectName.optional().describe("The VolumeSnapshotClass. By default that of the volumes' driver."),
  schedule: cron
    .optional()
    .describe("When to take a snapshot, as a cron schedule of five fields. By default only on demand."),
  timeZone: timeZone.describe("The zone of that schedule, such as `Europe/Paris`."),
  keep: z
    .int()
    .min(1)
    .max(MOST_SNAPSHOTS)
    .default(7)
    .describe("How many are kept. The oldest goes once a newer one is ready."),
});

const takenSnapshot = z.object({
  label: z.string().describe("Its VolumeSnapshots have this in the label `howdah.dev/snapshot`."),
  name: z.string().optional().describe("The PgBackup that asked for it, if any."),
  member: z.string().describe("The member whose volumes the snapshot was taken of."),
  time: time.describe("When the snapshot was taken. With the archive, it restores to any moment from then."),
  ready: z.boolean().describe("Whether volumes can be created from the snapshot yet."),
  fault: z.string().optional().describe("What a drill has found wrong with the snapshot, which is then never used."),
  current: z.boolean().describe("The snapshot is of the current incarnation, and no failover has abandoned its WAL."),
  incarnation: z.string().describe("The incarnation that it belongs to."),
  postgresVersion: z.int().describe("The major version of its data."),
  volumeSnapshots: z.array(z.string()).describe("The names of its VolumeSnapshots, the data volume's first."),
  volumeBytes: z.int().optional().describe("The size of the volumes that are made from it."),
});
export type TakenSnapshot = z.infer<typeof takenSnapshot>;

export const snapshotsStatus = z.object({
  taken: z.array(takenSnapshot).describe("The newest 100, oldest first."),
  running: z.string().optional().describe("The progress of the next snapshot."),
  error: z.string().optional().describe("Why the last attempt failed. Howdah retries."),
});
export type SnapshotsStatus = z.infer<typeof snapshotsStatus>;
