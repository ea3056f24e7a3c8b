// An import of databases from another server. The primary carries it out, and keeps its state with the data.
import * as z from "zod/mini";
import { count } from "./position.ts";
import { workProgress } from "./progress.ts";
import { remoteLogin } from "./remote.ts";
import { problem, sentence } from "./problem.ts";
import { cutoverOutcome } from "./sides.ts";

/** What is imported, and how. It cannot change once rows are being copied. */
export const importTerms = z.object({
  method: z.enum(["Online", "Dump"]),
  /** By default, all that are the user's. */
  databases: z.optional(z.array(z.string())),
  /** The name here, by the name on the source. */
  rename: z.optional(z.record(z.string(), z.string())),
});

export const importInput = z.object({
  terms: importTerms,
  /** Absent once the import has ended, and while its Secret is of no use. */
  source: z.optional(remoteLogin),
  jobs: count,
  /** The volumes grow by themselves. */
  mayGrow: z.boolean(),
  /** The roles that are as the spec says, and those of them whose passwords Howdah has made up. */
  declared: z.array(z.string()),
  generated: z.array(z.string()),
  /** The source is shut only once it is `decided`, which the operator does when it has seen it prepared. */
  cutover: z.optional(z.object({ id: z.string(), decided: z.boolean() })),
  /** The spec no longer asks for it, and the source is to be left as it was found. */
  abandon: z.optional(z.boolean()),
});
export type ImportInput = z.infer<typeof importInput>;

export const importPhases = [
  "Checking",
  "Copying",
  "Indexing",
  "Replicating",
  "CuttingOver",
  "CleaningUp",
  "Complete",
  "Abandoned",
] as const;
export type ImportPhase = (typeof importPhases)[number];

export const hasImportEnded = (phase: string | undefined): boolean => phase === "Complete" || phase === "Abandoned";

export type ImportProblem = z.infer<typeof problem>;

export const importReport = z.object({
  phase: z.enum(importPhases),
  /** Completes "the import is". */
  activity: z.optional(sentence),
  progress: z.optional(workProgress),
  databases: z.optional(z.array(z.string())),
  /** The source's WAL that has yet to be applied, how old that is, and all that it keeps for the import. */
  lagBytes: z.optional(count),
  lagSeconds: z.optional(count),
  heldBytes: z.optional(count),
  /** What does not come along as it is. */
  findings: z.optional(z.array(sentence)),
  /** What keeps the import from going on. */
  problems: z.optional(z.array(problem)),
  cutover: z.optional(cutoverOutcome),
});
export type ImportReport = z.infer<typeof importReport>;
