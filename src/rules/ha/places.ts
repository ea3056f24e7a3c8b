// What a failure can take together with the primary: its node, or its whole zone.
import type { Places } from "../../wire/input.ts";
import type { SyncSet } from "../../wire/record.ts";

/** The widest first. Members in two zones are on two nodes as well. */
export const FAILURE_DOMAINS = ["zone", "node"] as const;
export type FailureDomain = (typeof FAILURE_DOMAINS)[number];

/** Where the members are, as seen from the primary. */
export interface Layout {
  primary: string;
  places: Places | undefined;
}

/** Whether `member` is known to be outside the primary's node or zone. An unknown place may be the primary's. */
export function isOutside({ primary, places }: Layout, domain: FailureDomain, member: string): boolean {
  const [ours, theirs] = [places?.[primary]?.[domain], places?.[member]?.[domain]];
  return ours !== undefined && theirs !== undefined && ours !== theirs;
}

/** What the cluster should be able to lose: the primary's zone if one of `standbys` is in another, or else its node. */
export function domainToSurvive(layout: Layout, standbys: string[]): FailureDomain {
  return standbys.some((member) => isOutside(layout, "zone", member)) ? "zone" : "node";
}

/**
 * Whether any W members of the set include one outside. Then at most W - 1 are lost with the primary, and the
 * N - W + 1 that remain are just the R that an election needs.
 */
export function reachesOutside(layout: Layout, domain: FailureDomain, { members, required }: SyncSet): boolean {
  return members.filter((member) => !isOutside(layout, domain, member)).length < required;
}

/** Whether the set has no room for `member`, as it would then acknowledge commits that are in one place only. */
export function isKeptOut(layout: Layout, sync: SyncSet, member: string): boolean {
  const widened = { ...sync, members: [...new Set([...sync.members, member])] };
  return FAILURE_DOMAINS.some(
    (domain) => reachesOutside(layout, domain, sync) && !reachesOutside(layout, domain, widened),
  );
}
