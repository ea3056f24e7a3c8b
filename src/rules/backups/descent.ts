// Whether a cluster's own backups descend from the restore that its spec asks for.
import { NO_RESTORE, type BackupsInput, type RestoreSource } from "../../wire/backups.ts";
import type { Lsn } from "../../wire/position.ts";
import type { Catalog } from "../../wire/catalog.ts";
import { ancestorsOf } from "./history.ts";
import { beganAt } from "../../wire/incarnation.ts";

export type Descent =
  | { kind: "same" | "other" }
  /** The catalogs have no note of a request. `suspects` began with a restore that may have been this one. */
  | { kind: "unnoted"; suspects: Catalog[] };

export const namesItself = ({ origin, destinations }: BackupsInput): boolean =>
  origin?.stores.some(({ path }) => destinations.some((own) => own.path === path)) ?? false;

/** `head` is the incarnation that took over last, of those in `catalogs`. */
export function descentOf(head: Catalog, catalogs: Catalog[], input: BackupsInput): Descent {
  const { bootstrap = NO_RESTORE, origin, destinations } = input;
  const lineage = [head, ...ancestorsOf(head, catalogs)];
  const hasNote = ({ incarnation }: Catalog, test: (note: string) => boolean): boolean =>
    catalogs.some((copy) => copy.incarnation === incarnation && copy.bootstrap !== undefined && test(copy.bootstrap));
  if (bootstrap === NO_RESTORE || lineage.some((each) => hasNote(each, (note) => note === bootstrap)))
    return { kind: "same" };
  if (hasNote(head, () => true)) return { kind: "other" };

  // Retention may have removed the incarnation that the restore began.
  const hasLostRoot = destinations.some(({ path }) => isIn(path, lineage.at(-1)?.parent));
  const suspects = lineage.filter(
    (each) => (hasLostRoot && each === lineage.at(-1)) || mayFollow(each, bootstrap, origin),
  );
  return { kind: "unnoted", suspects };
}

/** An upgrade names its parent only from the namespace on, so no more than that is compared. */
function isIn(folder: string, parent: string | undefined): boolean {
  const cluster = folder.split("/").slice(-2).join("/");
  return parent?.split("/").slice(-3, -1).join("/") === cluster;
}

function mayFollow({ incarnation, parent }: Catalog, request: string, origin: RestoreSource | undefined): boolean {
  // A request begins with the folder of its source.
  if (parent === undefined || !isIn(request.split(" ")[0] ?? "", parent)) return false;
  if (!origin) return true;
  const source = parent.slice(parent.lastIndexOf("/") + 1);
  // No restore reaches a time before its source began, or after it was done itself. An id has whole seconds.
  const time = Date.parse(origin.target.time ?? "");
  const isImpossible = time < beganAt(source) || time > beganAt(incarnation) + 1000;
  return (origin.incarnation === undefined || origin.incarnation === source) && !isImpossible;
}

export interface Fork {
  lsn: Lsn;
  /** Recovery stopped there because it had reached its target, and not because the WAL ended. */
  atTarget: boolean;
}

/**
 * A restore leaves its source's timeline at its target, so the same request, carried out `again`, forks at the same
 * place. But with no commit after the target it runs to the end of the archive, which may have moved on since.
 */
export function forksAlike(again: Lsn, suspects: Catalog[], first: Fork | undefined): boolean {
  const ranOut = first?.atTarget === false && first.lsn <= again;
  return ranOut || suspects.some(({ history }) => history.some(({ lsn }) => lsn === again));
}
