import { drillJob } from "../backups/drills.ts";
import { momentJobs } from "../clones/moments.ts";
import { jobsOfOperations } from "../operations/table.ts";
import type { View } from "../view.ts";
import type { Job } from "./job.ts";

export function wantedJobs(view: View): Job[] {
  if (!view.group.running) return [];
  const scheduled = view.state.drill?.asked ? undefined : drillJob(view);
  return [...(scheduled ? [scheduled] : []), ...jobsOfOperations(view), ...momentJobs(view)];
}
