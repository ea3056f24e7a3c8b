import { drillJob } from "../backups/drills.ts";
import { upgradeJob } from "../operations/major-upgrade.ts";
import { restoreJob } from "../operations/restore.ts";
import type { View } from "../view.ts";
import type { Job } from "./job.ts";

export function wantedJobs(view: View): Job[] {
  if (!view.group.running) return [];
  return [drillJob(view), restoreJob(view), upgradeJob(view)].filter((job) => job !== undefined);
}
