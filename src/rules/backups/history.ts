// A cluster's incarnations as one timeline: which of them was the cluster's data at each moment.
import type { Period } from "../../wire/backups.ts";
import { merged, without } from "./periods.ts";
import type { Catalog } from "../../wire/catalog.ts";
import { beganAt } from "../../wire/incarnation.ts";
import { windowsOf, type Inventory, type Window } from "./inventory.ts";
import { STILL_ABSENT } from "../../wire/sides.ts";

const isChildOf = ({ parent }: Catalog, { incarnation }: Catalog): boolean =>
  parent?.endsWith(`/${incarnation}`) ?? false;

/** The incarnations in `catalogs` that the data of `own` came through, its parent first. */
export function ancestorsOf(own: Catalog, catalogs: Catalog[]): Catalog[] {
  const parent = catalogs.find((other) => isChildOf(own, other));
  if (!parent) return [];
  const rest = catalogs.filter(({ incarnation }) => incarnation !== parent.incarnation);
  return [parent, ...ancestorsOf(parent, rest)];
}

/** Since when it has been the side of an online upgrade that is not live, by this copy. */
export const absentSince = ({ absences = [] }: Catalog): number | undefined =>
  absences.find(({ to }) => to === STILL_ABSENT)?.from;

export const wasEverLive = (catalog: Catalog): boolean => absentSince(catalog) !== 0;

/**
 * When an incarnation lay aside, as between a major upgrade and its rollback. Its WAL runs on unbroken across such a
 * period, but other data was live. `catalogs` may have several copies of each incarnation.
 */
export function absencesOf(own: Catalog, catalogs: Catalog[]): Period[] {
  const copies = [own, ...catalogs.filter(({ incarnation }) => incarnation === own.incarnation)];
  const noted = merged(copies.flatMap(({ absences = [] }) => absences));
  const returned = Math.max(...copies.map(({ since }) => since));

  // Not every agent notes a rollback. It still shows, by the incarnations that took over within this one's life.
  const between = catalogs
    .filter((other) => other.incarnation !== own.incarnation && wasEverLive(other))
    .filter(({ since }) => since > beganAt(own.incarnation) && since < returned)
    .filter(({ since }) => !noted.some(({ from, to }) => from <= since && since < to))
    .sort((a, b) => a.since - b.since);
  const inferred = between.map(({ incarnation, since }): Period => {
    const next = between.find((other) => other.incarnation !== incarnation && other.since > since);
    const lastSeen = Math.max(...between.filter((each) => each.incarnation === incarnation).map((each) => each.seenAt));
    // Before a second upgrade, the cluster must have been back on this one.
    const wasBack = next !== undefined && next.version > own.version && isChildOf(next, own);
    const later = noted.flatMap(({ from }) => (from > since ? [from] : []));
    return { from: since, to: wasBack || (!next && later.length > 0) ? lastSeen : (next?.since ?? returned) };
  });
  return [...noted, ...inferred];
}

/** The windows of an inventory, less the periods when other data was live. */
export const liveWindows = (inventory: Inventory, catalogs: Catalog[]): Window[] =>
  windowsOf(inventory).flatMap((window) => without(window, absencesOf(inventory.catalog, catalogs)));
