// During an online upgrade a cluster has two sides, each with its own members, record and input. One of them is live.
// A member stays on its side for life, so a cutover changes nothing that the failover protocol reads.
import * as z from "zod/mini";
import type { Period } from "./backups.ts";
import { count, position } from "./position.ts";
import { problem, sentence } from "./problem.ts";

export const side = z.enum(["a", "b"]);
export type Side = z.infer<typeof side>;

/** A variable with the side of a pod. Those of side a have none. */
export const SIDE_VARIABLE = "HOWDAH_SIDE";

export const ownSide = (): Side => (process.env[SIDE_VARIABLE] === "b" ? "b" : "a");

/** The superuser that one side's primary is on the other. It logs in with the members' certificate. */
export const UPGRADE_IDENTITY = "howdah-upgrade";

/** The live side. A cluster's term counts its online cutovers, with those of rollbacks. */
export const sideOf = (term = 0): Side => (term % 2 === 0 ? "a" : "b");

export const upgradeCourse = {
  id: z.string(),
  /** The term in which it began. */
  from: count,
  /** When it cut over, and when it was rolled back. */
  turns: z.array(count),
};
export type Course = z.infer<z.ZodMiniObject<typeof upgradeCourse>>;

export const termOf = ({ from, turns }: Course): number => from + turns.length;

/** The end of an absence that has not ended. */
export const STILL_ABSENT = Number.MAX_SAFE_INTEGER;

/** The periods in which one side's data was not the cluster's. */
export function absencesOfSide({ from, turns }: Course, own: Side): Period[] {
  const changes = own === sideOf(from) ? turns : [0, ...turns];
  return changes.flatMap((at, index) =>
    index % 2 === 0 ? [{ from: at, to: changes[index + 1] ?? STILL_ABSENT }] : [],
  );
}

/** The live side is shut only once it is `decided`, which the operator does when it has seen it prepared. */
export const cutoverOrder = z.object({ id: z.string(), term: count, decided: z.boolean() });

export const upgradeInput = z.object({
  ...upgradeCourse,
  /** Until then the live side only looks for obstacles. */
  publish: z.optional(z.boolean()),
  /** Where the WAL ends of the copy that has been upgraded. */
  copyEnd: z.optional(position),
  /** The other side's members. */
  peers: z.array(z.string()),
  cutover: z.optional(cutoverOrder),
  jobs: count,
});
export type UpgradeInput = z.infer<typeof upgradeInput>;

export const cutoverOutcome = z.object({
  id: z.string(),
  state: z.enum(["Prepared", "Failed", "Done"]),
  message: sentence,
});
export type CutoverOutcome = z.infer<typeof cutoverOutcome>;

export const upgradeReport = z.object({
  ...upgradeCourse,
  /** `Closed`: it is live, and shut to clients for a cutover. `Broken`: the other side can never catch up. */
  phase: z.enum(["Checking", "Checked", "Published", "Replicating", "Closed", "Following", "Broken"]),
  /** Completes "the upgrade is". */
  activity: z.optional(sentence),
  /** Whether every commit of the copy that ends at `lsn` is one that no failover can lose. */
  copy: z.optional(z.object({ lsn: count, isSound: z.boolean() })),
  lagBytes: z.optional(count),
  lagSeconds: z.optional(count),
  heldBytes: z.optional(count),
  problems: z.optional(z.array(problem)),
  cutover: z.optional(cutoverOutcome),
});
export type UpgradeReport = z.infer<typeof upgradeReport>;
