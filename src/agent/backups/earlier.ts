// What a store holds of the cluster's other incarnations. It is only shown, so reading it holds up nothing.
import type { Inventory } from "../../rules/backups/inventory.ts";
import type { PgBackRest } from "../../drivers/pgbackrest/pgbackrest.ts";
import { listCatalogs, surveyIncarnation } from "../../drivers/pgbackrest/survey.ts";
import { Worker } from "../../drivers/system/worker.ts";
import { warn } from "../../drivers/system/log.ts";

export class EarlierIncarnations {
  /** Absent until the store has been read. */
  inventories: Inventory[] | undefined;

  readonly #repo: PgBackRest;
  readonly #worker: Worker;
  #noticed: Inventory | undefined;

  /** `repo` is the present incarnation's. */
  constructor(repo: PgBackRest, signal: AbortSignal, onNews: () => void) {
    this.#repo = repo;
    this.#worker = new Worker({
      round: (aborted) => this.#read(aborted),
      onFailure: (error) => warn(`the earlier incarnations in ${repo.store.id} cannot be read`, error),
      onSettled: onNews,
      signal,
    });
  }

  /** Cheap. It reads again whenever the present incarnation has been surveyed again. */
  notice(surveyed: Inventory | undefined): void {
    if (surveyed === this.#noticed) return;
    this.#noticed = surveyed;
    this.#worker.wake();
  }

  async #read(signal: AbortSignal): Promise<void> {
    const root = this.#repo.at("");
    const inventories: Inventory[] = [];
    for (const catalog of await listCatalogs(root, signal)) {
      const { incarnation, seenAt } = catalog;
      if (incarnation === this.#repo.folder) continue;
      // Nobody writes to one that has ended, so its archive, which may be long, is listed once.
      const known = this.inventories?.find((each) => each.catalog.incarnation === incarnation);
      inventories.push(known?.catalog.seenAt === seenAt ? known : await surveyIncarnation(root, catalog, signal));
    }
    this.inventories = inventories;
  }
}
