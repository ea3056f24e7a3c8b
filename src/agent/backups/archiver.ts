// Brings a primary's WAL to one store, in order, and notes there how far it has come.
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  archiveFolder,
  catalogName,
  newestCatalogIn,
  readCatalog,
  writeCatalog,
} from "../../drivers/pgbackrest/catalog.ts";
import { belongsToAnother, inherit, withMark, withNotes } from "../../rules/backups/catalog.ts";
import type { Catalog } from "../../wire/catalog.ts";
import { STANZA } from "../../drivers/pgbackrest/configuration.ts";
import { StoreError } from "../../drivers/pgbackrest/failure.ts";
import { withRun, type Run } from "../../rules/backups/inventory.ts";
import type { PgBackRest } from "../../drivers/pgbackrest/pgbackrest.ts";
import { DUPLICATE, pushHistory, pushSegments } from "../../drivers/pgbackrest/push.ts";
import { admitReaders } from "../../drivers/pgbackrest/readers.ts";
import { pushTail, removeTails } from "../../drivers/pgbackrest/tail.ts";
import { ifExists } from "../../drivers/system/files.ts";
import { walDirectory } from "../../drivers/postgres/installation.ts";
import { isSegmentIdle } from "../../drivers/postgres/wal/segments.ts";
import { listWal } from "../../drivers/postgres/wal/files.ts";
import { lastCommitTime } from "../../drivers/postgres/wal/scan.ts";
import { historyName, segmentAt, timelineAt } from "../../wire/wal.ts";
import type { HistoryNotes } from "../../wire/backups.ts";
import { formatLsn, type Lsn, type Position } from "../../wire/position.ts";
import { warn } from "../../drivers/system/log.ts";

/** Enough to keep every process busy, and few enough to let go of WAL soon. */
const BATCH_BYTES = 512 * 2 ** 20;

/** The catalog that this primary would write to an empty store. */
export type Origin = Omit<Catalog, "seenAt" | "marks" | "tail" | "token" | keyof HistoryNotes>;

export interface CatalogSource {
  origin: Origin;
  /** As the operator has them now. */
  notes: () => HistoryNotes;
  token?: () => Catalog["token"];
}

/** Another site writes to the folder, so nothing in it is this cluster's to claim or to expire. */
export class NotOurs extends Error {}

function requireLatest(timeline: number, own: Origin): void {
  if (timeline <= own.timeline) return;
  throw new NotOurs(
    `the repository has timeline ${timeline} of this incarnation, so another primary has written to it`,
  );
}

function requireOwn(found: Catalog, own: Origin): void {
  if (!own.standsBy || !belongsToAnother(found, own, Date.now())) return;
  throw new NotOurs("another cluster of this name writes to the same folder. Give this one's repository another path");
}

/** One connection to a store. After any failure another is opened, which finds out anew what the store has. */
export class Archiver {
  catalog: Catalog;
  /** The next segment to archive begins here. */
  cursor: Lsn;
  /** What this one has seen arrive. */
  runs: Run[] = [];
  /** When the last of that was closed, or no later. */
  closedAt: number | undefined;
  /** The catalog has moved on since it was written. */
  unsaved = true;

  readonly #repo: PgBackRest;
  readonly #source: CatalogSource;
  readonly #signal: AbortSignal;

  private constructor(repo: PgBackRest, catalog: Catalog, cursor: Lsn, source: CatalogSource, signal: AbortSignal) {
    this.#source = source;
    this.#repo = repo;
    this.#signal = signal;
    this.catalog = catalog;
    this.cursor = cursor;
  }

  /** `held` is where the WAL that is kept for this store begins. */
  static async open(repo: PgBackRest, source: CatalogSource, held: Lsn, signal: AbortSignal): Promise<Archiver> {
    const { origin } = source;
    const folder = archiveFolder(origin.version);
    const names = await repo.list(folder, signal);
    const newest = newestCatalogIn(names);
    const found = newest === undefined ? undefined : await readCatalog(repo, `${folder}/${newest}`, signal);
    if (found) requireOwn(found, origin);
    if (found) requireLatest(found.timeline, origin);
    if (!found) await repo.createStanza(STANZA, signal);
    await admitReaders(repo, signal);
    // Recovery looks for timelines one by one, so each needs a file. The newest comes first, as the others may be blank.
    for (let timeline = origin.timeline; timeline > 1; timeline--) {
      if (!names.includes(historyName(timeline))) await pushHistory(repo, historyName(timeline), signal);
    }

    const { marks, tail, cursor: marked } = found ? inherit(found, origin) : { marks: [] };
    const cursor = marked ?? held - (held % origin.segmentSize);
    const since = Math.max(origin.since, found?.since ?? 0);
    const archiver = new Archiver(
      repo,
      withNotes({ ...origin, since, seenAt: 0, marks, tail }, found ?? {}),
      cursor,
      source,
      signal,
    );
    if (found?.timeline !== origin.timeline) await archiver.#write();
    return archiver;
  }

  /** Archives a batch of the segments that end by `flushed`. Answers whether it had to skip WAL that is gone. */
  async advance(flushed: Lsn): Promise<{ skipped: boolean }> {
    const { segmentSize } = this.catalog;
    const end = flushed - (flushed % segmentSize);
    const skipped = await this.#skipLost(end);
    const starts: Lsn[] = [];
    for (let lsn = this.cursor; lsn < Math.min(end, this.cursor + BATCH_BYTES); lsn += segmentSize) starts.push(lsn);
    if (starts.length === 0) return { skipped };

    const names = starts.map((lsn) => this.#nameOf(lsn));
    const outcomes = await pushSegments(this.#repo, names, this.#signal);
    for (const [index, outcome] of outcomes.entries()) {
      const [from = 0, name = ""] = [starts[index], names[index]];
      const closedAt = await this.closingOf(from);
      if (closedAt === undefined) {
        // Past its budget, Postgres reuses a segment even while it is being read.
        if (outcome === "stored") await this.#withdraw(name);
        break;
      }
      const inherited = timelineAt(this.catalog, from + segmentSize - 1) < this.catalog.timeline;
      if (outcome instanceof StoreError && !(outcome.code === DUPLICATE && inherited)) throw outcome;
      // A standby may have received a segment long after it was closed, so the file's time proves nothing.
      const time = inherited || this.catalog.standsBy ? await this.#lastCommitIn(from) : closedAt;
      this.cursor = from + segmentSize;
      this.runs = withRun(this.runs, { from, to: this.cursor });
      this.closedAt = time ?? this.closedAt;
      this.#mark(time ?? this.catalog.marks.at(-1)?.time ?? 0);
    }
    return { skipped };
  }

  /** For a standby that has replayed up to `lsn`. It stores the open segment, once the store has all before that. */
  async keepTail(lsn: Lsn): Promise<void> {
    const { timeline, history, segmentSize, tail, marks } = this.catalog;
    const had = Math.max(this.cursor, tail?.lsn ?? 0, history.at(-1)?.lsn ?? 0);
    if (lsn <= had || lsn - this.cursor >= segmentSize) return;
    const time = (await pushTail(this.#repo, this.catalog, lsn, this.#signal)) ?? marks.at(-1)?.time ?? 0;
    this.catalog = { ...this.catalog, tail: { timeline, lsn, time } };
    this.closedAt = time || this.closedAt;
    this.unsaved = true;
  }

  /** Writes the catalog. `flushed` is the primary's position, if it was read no earlier than `at`. */
  async save(sample?: { flushed: Position; at: number }): Promise<void> {
    const { segmentSize, version } = this.catalog;
    const caughtUp = sample !== undefined && sample.flushed.lsn - this.cursor < segmentSize;
    const directory = walDirectory(this.#repo.installation);
    if (caughtUp && (await isSegmentIdle(directory, sample.flushed, segmentSize))) this.#mark(sample.at);
    const names = await this.#repo.list(archiveFolder(version), this.#signal, "howdah");
    const newest = newestCatalogIn(names);
    if (newest === undefined) throw new Error("what was written to the repository is gone");
    if (this.catalog.standsBy || newest !== catalogName(this.catalog.timeline)) {
      const found = await readCatalog(this.#repo, `${archiveFolder(version)}/${newest}`, this.#signal);
      requireOwn(found, this.catalog);
      requireLatest(found.timeline, this.catalog);
    }
    await this.#write();
    await removeTails(this.#repo, this.catalog, names, this.#signal);
  }

  /** When the segment that begins at `lsn` was last written, unless it is gone. */
  async closingOf(lsn: Lsn): Promise<number | undefined> {
    const file = await ifExists(stat(join(walDirectory(this.#repo.installation), this.#nameOf(lsn))));
    return file && Math.floor(file.mtimeMs);
  }

  #lastCommitIn(segment: Lsn): Promise<number | undefined> {
    return lastCommitTime({ ...this.catalog, directory: walDirectory(this.#repo.installation) }, segment);
  }

  /** A restore would choose its incarnation by an outdated word. */
  get hasOutdatedNotes(): boolean {
    return !isDeepStrictEqual(withNotes(this.catalog, this.#source.notes()).absences, this.catalog.absences);
  }

  async #write(): Promise<void> {
    const { notes, token } = this.#source;
    this.catalog = { ...withNotes(this.catalog, notes()), token: token?.(), seenAt: Date.now() };
    await writeCatalog(this.#repo, this.catalog, this.#signal);
    this.unsaved = false;
  }

  #mark(time: number): void {
    const { marks, tail } = this.catalog;
    const runStart = this.runs.at(-1)?.to === this.cursor ? this.runs.at(-1)?.from : undefined;
    this.catalog = { ...this.catalog, marks: withMark(marks, { lsn: this.cursor, time }, runStart ?? this.cursor) };
    if (tail && tail.lsn <= this.cursor) this.catalog.tail = undefined;
    this.unsaved = true;
  }

  async #skipLost(end: Lsn): Promise<boolean> {
    const from = this.cursor;
    if (from >= end || (await this.closingOf(from)) !== undefined) return false;
    const oldest = (await listWal(walDirectory(this.#repo.installation)))?.oldest ?? from;
    this.cursor = Math.min(Math.max(from, oldest), end);
    while (this.cursor < end && (await this.closingOf(this.cursor)) === undefined)
      this.cursor += this.catalog.segmentSize;
    warn(`WAL from ${formatLsn(from)} to ${formatLsn(this.cursor)} is no longer there for ${this.#repo.store.id}`);
    return true;
  }

  async #withdraw(name: string): Promise<void> {
    const folder = `${archiveFolder(this.catalog.version)}/${name.slice(0, 16)}`;
    const files = (await this.#repo.list(folder, this.#signal)).filter((file) => file.startsWith(name));
    for (const file of files) await this.#repo.remove(`${folder}/${file}`, this.#signal);
  }

  #nameOf(lsn: Lsn): string {
    return segmentAt(this.catalog, lsn, this.catalog.segmentSize);
  }
}
