import { stall, type Stall } from "../finding.ts";
import type { View } from "../view.ts";

/** Each entry that the agents could not put in force, and why. */
export function sqlProblems(view: View): Stall[] {
  const current = view.serving?.sqlRevision === view.configuration.revision;
  return (current ? (view.serving?.sqlProblems ?? []) : []).map(({ entry, cause, remedy }) =>
    stall("SqlObjectFailed", `${entry}: ${cause}`, remedy),
  );
}
