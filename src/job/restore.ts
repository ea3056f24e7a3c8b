import { Unreachable } from "../rules/backups/refusal.ts";
import { ownKinship, restoreFrom, type Restore } from "../drivers/pgbackrest/restore.ts";
import { preparedData } from "../drivers/postgres/data/data-directory.ts";
import { withOfflineServer } from "../drivers/postgres/process/offline.ts";
import { readerOf } from "../drivers/postgres/compatibility/facts.ts";
import { SortingCheck } from "../drivers/postgres/sorting/check.ts";
import type { JobInput, JobReport } from "../wire/job.ts";

export type Work = Restore;

export type JobResult = Pick<
  JobReport,
  "message" | "data" | "copyEnd" | "backup" | "reach" | "needsVersion" | "snapshot" | "findings"
> & {
  phase?: "Refused";
};

export async function restore(work: Work, job: JobInput & { kind: "restore" }): Promise<JobResult> {
  const { source, version = work.version } = job;
  try {
    let findings: string[] | undefined;
    const onStopped = (notice: string): void => void (findings = [notice]);
    const backup = await restoreFrom({ ...work, version, kinship: ownKinship(source), onStopped }, source);
    const mismatch = await sortsDifferently({ ...work, version });
    if (mismatch !== undefined) {
      const remedy = "Restore into a new cluster, with an image and an architecture like those of the backup";
      return {
        phase: "Refused",
        message: `the image sorts text differently from backup ${backup}: ${mismatch}. ${remedy}`,
      };
    }
    const data = await preparedData(work.installation);
    const kind = backup === work.installation.snapshot?.id ? "Snapshot" : "Backup";
    return { message: `${kind} ${backup} is restored`, backup, reach: source.reach, data, findings };
  } catch (error) {
    if (error instanceof Unreachable) return { phase: "Refused", message: error.message, needsVersion: error.version };
    throw error;
  }
}

/** The member would refuse such data too, but only once it had taken the place of the data that serves. */
async function sortsDifferently(work: Work): Promise<string | undefined> {
  const { installation, version } = work;
  // What the empty server cannot tell, the data's own does.
  const check = new SortingCheck(installation, () => undefined);
  await check.review(version);
  if (check.admitsClients || check.mismatch !== undefined) return check.mismatch;

  await withOfflineServer(work, { fsync: "on" }, (server) => check.confirm(readerOf(server), version));
  return check.mismatch;
}
