// Where a cluster with no volumes takes its data from: its own backups, another's, or nowhere.
import type { BackupsInput, RestoreSource } from "../../wire/backups.ts";
import { readFirstFork, type Catalog } from "./catalog.ts";
import { choose, hasBackups, isLatest, ranked, type Choice } from "../../rules/backups/choice.ts";
import { descentOf, forksAlike, namesItself } from "./descent.ts";
import { Refusal, Unreachable } from "./failure.ts";
import { PgBackRest } from "./pgbackrest.ts";
import { lastFork } from "./recovery.ts";
import {
  ownKinship,
  requireFreshest,
  restoreChoice,
  restoreFrom,
  surveyAll,
  type Findings,
  type Restore,
} from "./restore.ts";

export interface OwnChoice {
  choice: Choice;
  /** The choice stands only if one of these incarnations turns out to have begun with `bootstrap.restore`. */
  suspects?: Catalog[];
}

/** Nothing, if the cluster has no backups of its own that descend from what its spec asks for. */
export function chooseOwn(
  input: BackupsInput,
  { holdings, failures }: Findings,
  version: number,
): OwnChoice | undefined {
  const found = hasBackups(holdings);
  const isCovered = (repository: string): boolean =>
    input.destinations.some(
      (each) => each.repository === repository && !failures.some(({ store }) => store.id === each.id),
    );
  const failure = failures.find(({ store }) => !found || !isCovered(store.repository));
  if (failure) throw new Error(`${failure.message}. It may have this cluster's data, so no other is made`);
  const head = ranked(holdings)[0]?.catalog;
  if (!found || !head) return undefined;

  const catalogs = holdings.map(({ catalog }) => catalog);
  const descent = descentOf(head, catalogs, input);
  if (descent.kind === "other") return undefined;
  const suspects = descent.kind === "unnoted" ? descent.suspects : undefined;
  // A restore from the cluster's own backups that none of its incarnations can have begun with is a new one.
  if (suspects?.length === 0 && namesItself(input)) return undefined;

  try {
    const choice = choose(holdings, { target: {}, version });
    requireFreshest(choice, failures);
    return { choice, suspects };
  } catch (error) {
    // The refusal asks a person to choose with bootstrap.restore. A choice that has backups of its own by now is an old
    // one, and must not undo the commits since.
    const isOld = hasBackups(holdings.filter(({ catalog }) => catalog.bootstrap === input.bootstrap && !suspects));
    if (error instanceof Refusal && namesItself(input) && !isOld) return undefined;
    throw error;
  }
}

/**
 * Answers whether it has filled the data directory. If not, there is nothing to restore. `refuted` is kept from one
 * try to the next, as finding that backups are of another request may take a whole restore.
 */
export async function restoreAtFounding(restore: Restore, input: BackupsInput, refuted: Set<string>): Promise<boolean> {
  const { undecidable, destinations, origin, originRefusal, bootstrap } = input;
  if (undecidable !== undefined) throw new Error(undecidable);
  const own = chooseOwn(input, await surveyAll(restore, destinations), restore.version);
  if (own?.suspects) {
    const { store, catalog } = own.choice.holding;
    const question = `${catalog.incarnation} ${bootstrap}`;
    if (refuted.has(question) || !(await beganAsAsked(restore, input, own.suspects))) {
      refuted.add(question);
      throw new Refusal(
        `repository ${store} has backups of an earlier cluster of this name, which did not begin with the restore of ${bootstrap}. Remove bootstrap to go on from those backups, or restore under another name or path`,
      );
    }
  }
  if (own) await restoreChoice({ ...restore, kinship: "latest" }, destinations, own.choice, {});
  else if (originRefusal !== undefined) throw new Refusal(originRefusal);
  else if (origin) await restoreFrom({ ...restore, kinship: namesItself(input) ? ownKinship(origin) : "copy" }, origin);
  return own !== undefined || origin !== undefined;
}

/** For incarnations that have no note of their request. */
async function beganAsAsked(restore: Restore, input: BackupsInput, suspects: Catalog[]): Promise<boolean> {
  const { origin } = input;
  const oldest = suspects.at(-1);
  if (!oldest || !origin) return oldest !== undefined;
  const repos = input.destinations.map((store) => new PgBackRest(restore.installation, store, oldest.incarnation));
  // The survey has dealt with the copies that cannot be read.
  const forks = await Promise.allSettled(repos.map((repo) => readFirstFork(repo, oldest, restore.signal)));
  const read = forks.filter((fork) => fork.status === "fulfilled");
  if (read.length === 0) throw new Error(`the history of incarnation ${oldest.incarnation} cannot be read`);
  const first = read.find(({ value }) => value)?.value;
  if (isLatest(origin.target)) return !first?.atTarget;
  const again = await forkOf(restore, origin);
  // What is out of the source's reach by now cannot be meant as a new request.
  return again === undefined || forksAlike(again, suspects, first);
}

async function forkOf(restore: Restore, origin: RestoreSource): Promise<number | undefined> {
  const onProgress = (step: string, message: string): void =>
    restore.onProgress(step, `Checking that its own backups descend from bootstrap.restore. ${message}`);
  try {
    await restoreFrom({ ...restore, onProgress, onChoice: undefined, onStopped: undefined }, origin);
    return await lastFork(restore.installation);
  } catch (error) {
    if (error instanceof Unreachable) return undefined;
    throw error;
  }
}
