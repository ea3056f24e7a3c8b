import { SECOND } from "../finding.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { reportsOf, type Repository } from "./repositories.ts";

export const FLUSH_PATIENCE_MS = 30 * SECOND;

/** A restore looks at the archive only once the primary has put in what it has now, unless that cannot be. */
export function isFlushed(
  view: View,
  repository: Repository,
  job: { id: string; since: number; claim: string },
): boolean {
  const begun = named(view.objects.claims, job.claim) !== undefined;
  const reports = reportsOf(view, repository);
  const answered =
    reports.length > 0 && (reports.some(({ flushed }) => flushed === job.id) || reports.every(({ error }) => error));
  return begun || answered || !view.serving || view.now >= job.since + FLUSH_PATIENCE_MS;
}
