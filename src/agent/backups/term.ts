// The archiving and the backups of one term as the primary: a shipper and a keeper for each store.
import { PgBackRest } from "../../drivers/pgbackrest/pgbackrest.ts";
import type { Installation } from "../../drivers/postgres/installation.ts";
import type { BackupsInput, BackupsReport, Destination, DestinationReport } from "../../wire/backups.ts";
import type { Lsn } from "../../wire/position.ts";
import { EarlierIncarnations } from "./earlier.ts";
import { Keeper } from "./keeper.ts";
import { Shipper, type Primary } from "./shipper.ts";
import { isNoteworthy, summaryOf } from "./summary.ts";

/** How often a report is written that differs only in how far things have come. */
const PROGRESS_MS = { running: 2000, archiving: 10_000 };

type Leader = Omit<Primary, "notes"> & { closeSegment(): Promise<Lsn> };

interface Crew {
  repo: PgBackRest;
  shipper: Shipper;
  keeper: Keeper;
  earlier: EarlierIncarnations;
  ending: AbortController;
  flushed?: string;
  flushing?: string;
  last?: { report: DestinationReport; at: number };
}

export class Term {
  readonly #installation: Installation;
  readonly #primary: Leader;
  readonly #crews = new Map<string, Crew>();
  #input: BackupsInput | undefined;

  constructor(installation: Installation, primary: Leader) {
    this.#installation = installation;
    this.#primary = primary;
  }

  /** How far each store has WAL. */
  get cursors(): Record<string, Lsn> {
    return Object.fromEntries(
      [...this.#crews].flatMap(([id, { shipper }]) => (shipper.cursor ? [[id, shipper.cursor]] : [])),
    );
  }

  tend(input: BackupsInput): void {
    if (input !== this.#input) this.#follow((this.#input = input));
    for (const crew of this.#crews.values()) {
      crew.shipper.notice();
      crew.keeper.notice();
      crew.earlier.notice(crew.keeper.inventory);
      if (input.flush !== undefined && crew.shipper.archiver) this.#flush(crew, input.flush);
    }
  }

  /** Archives up to `lsn` in each store that works. */
  async drain(lsn: Lsn): Promise<void> {
    const working = [...this.#crews.values()].filter(({ shipper }) => !shipper.error);
    await Promise.allSettled(working.map(({ shipper }) => shipper.reach(lsn)));
  }

  end(): void {
    for (const { ending } of this.#crews.values()) ending.abort();
  }

  report(oldestWal: Lsn): BackupsReport {
    const now = performance.now();
    const destinations = [...this.#crews].map(([id, crew]) => {
      const { shipper, keeper, flushed, last } = crew;
      const report = summaryOf({
        id,
        shipper,
        keeper,
        earlier: crew.earlier.inventories,
        flushed,
        oldestWal,
        last: last?.report,
      });
      const pause = report.running ? PROGRESS_MS.running : PROGRESS_MS.archiving;
      if (last && now - last.at < pause && !isNoteworthy(report, last.report)) return last.report;
      if (JSON.stringify(report) !== JSON.stringify(last?.report)) crew.last = { report, at: now };
      return report;
    });
    return { revision: this.#input?.revision ?? "", incarnation: this.#primary.origin.incarnation, destinations };
  }

  #follow({ destinations, requests }: BackupsInput): void {
    for (const [id, { ending }] of this.#crews) {
      if (destinations.some((destination) => destination.id === id)) continue;
      ending.abort();
      this.#crews.delete(id);
    }
    for (const destination of destinations) {
      const orders = {
        destination,
        requests: requests.filter(({ repository }) => repository === destination.repository),
      };
      const crew = this.#crews.get(destination.id) ?? this.#hire(destination);
      const access = ({ location, passphrase }: PgBackRest["store"]): string => JSON.stringify([location, passphrase]);
      const rekeyed = access(crew.repo.store) !== access(destination);
      crew.repo.store = destination;
      if (rekeyed) crew.shipper.retry();
      crew.keeper.order(orders);
    }
  }

  #hire(destination: Destination): Crew {
    const ending = new AbortController();
    const { signal } = ending;
    const repo = new PgBackRest(this.#installation, destination, this.#primary.origin.incarnation);
    const shipper = new Shipper(repo, { ...this.#primary, notes: () => this.#input ?? {} }, signal);
    const onNews = (): void => this.#primary.onNews();
    const keeper = new Keeper(repo, shipper, { destination, requests: [] }, { signal, onNews });
    const crew = { repo, shipper, keeper, earlier: new EarlierIncarnations(repo, signal, onNews), ending };
    this.#crews.set(destination.id, crew);
    void shipper.run();
    void keeper.run();
    return crew;
  }

  #flush(crew: Crew, id: string): void {
    if (crew.flushed === id || crew.flushing !== undefined) return;
    crew.flushing = id;
    this.#primary
      .closeSegment()
      .then((lsn) => crew.shipper.reach(lsn))
      .then(
        () => (crew.flushed = id),
        () => undefined,
      )
      .finally(() => (crew.flushing = undefined));
  }
}
