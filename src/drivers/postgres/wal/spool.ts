// WAL that was received in the place of Postgres's own receiver, and how it gets into pg_wal. The files are those of
// pg_receivewal: whole segments, histories, and a `.partial` segment at the end of each timeline.
import { link, mkdir, open, readdir, readFile, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { compare } from "../../../rules/ha/lineage.ts";
import type { Lsn, Position } from "../../../wire/position.ts";
import { isHistory, isSegment, segmentAt, segmentStart, timelineOfFile, type Lineage } from "../../../wire/wal.ts";
import { flush, ifExists, writeDurably } from "../../system/files.ts";
import { readControl } from "../data/control.ts";
import { walDirectory, type Installation } from "../installation.ts";
import { fillHistories, listWal } from "./files.ts";
import { readPosition } from "./position.ts";

const PARTIAL = ".partial";

interface Segment {
  /** Its name in pg_wal. */
  name: string;
  path: string;
  start: Lsn;
  end: Lsn;
}

/** Each list is in the order of WAL. */
interface Contents {
  whole: Segment[];
  partial: Segment[];
  histories: string[];
}

export interface Spooled {
  /** Where the whole segments end. Postgres has been given those. */
  end?: Position;
  /** Some of it has yet to be replayed. */
  isAhead: boolean;
}

const exists = async (path: string): Promise<boolean> => (await ifExists(stat(path))) !== undefined;

/**
 * A running Postgres may be recycling a segment onto the very name that it is given. So it gets a second link, and the
 * spool keeps its own until a later restartpoint shows that no such move is under way. Calls must not overlap.
 */
export class Spool {
  /** Inside pg_wal, so that whatever replaces the WAL takes it along. The number is that of its format. */
  readonly directory: string;

  readonly #data: string;
  readonly #wal: string;
  readonly #given = new Set<string>();
  #segmentSize: number | undefined;
  /** Where the last complete record ends, once nothing writes any more. */
  #lastRecordEnd: Lsn | undefined;

  constructor(installation: Installation) {
    this.#data = installation.data;
    this.#wal = walDirectory(installation);
    this.directory = join(this.#wal, "howdah.spool.1");
  }

  exists(): Promise<boolean> {
    return exists(this.directory);
  }

  /** pg_receivewal goes on from its newest file. One that is sparse also spares it filling a segment with zeros. */
  async prepare(from: Lsn, lineage: Lineage): Promise<void> {
    this.#lastRecordEnd = undefined;
    const size = await this.#size();
    const first = join(this.directory, segmentAt(lineage, from, size) + PARTIAL);
    await mkdir(this.directory, { recursive: true, mode: 0o700 });
    const { whole, partial } = await this.#list();
    const isNew = whole.every(({ end }) => end <= from);
    // It refuses a file that it was killed in the middle of filling.
    for (const path of [...partial.map(({ path }) => path), ...(isNew ? [first] : [])]) {
      const file = await open(path, "a", 0o600);
      await file.truncate(size).finally(() => file.close());
    }
    await flush(this.#wal);
  }

  /** Gives a running Postgres what is whole, and drops what it no longer needs. */
  async feed(replayed: Lsn, isWritten: boolean): Promise<Spooled> {
    const { whole: all, partial, histories } = await this.#list();
    const newest = await this.#giveHistories(histories);
    if (newest) await fillHistories(this.#wal, newest, newest);
    const whole = await this.#trim(all);
    for (const segment of whole.filter(({ name, end }) => end > replayed && !this.#given.has(name))) {
      await this.#give(segment);
      this.#given.add(segment.name);
    }

    const last = whole.at(-1);
    const end = last && { timeline: timelineOfFile(last.name), lsn: last.end };
    if (isWritten) return { end, isAhead: true };
    this.#lastRecordEnd ??= await this.#endWith(partial);
    if (replayed < Math.max(end?.lsn ?? 0, this.#lastRecordEnd)) return { end, isAhead: true };
    if (whole.length === 0) await this.discard();
    else for (const { path } of partial) await rm(path);
    return { end, isAhead: false };
  }

  /**
   * Moves everything into the pg_wal of a stopped Postgres. It needs no room, and each step only adds WAL, so it may be
   * cut short and begun again. `known` is as for `readPosition`, and the answer is a better one.
   */
  async drain(known: Lsn = 0): Promise<Lsn> {
    const { whole, partial, histories } = await this.#list();
    for (const name of histories) await rename(join(this.directory, name), join(this.#wal, name));
    for (const { name, path } of await this.#trim(whole)) await rename(path, join(this.#wal, name));
    const furthest = Math.max(known, whole.at(-1)?.start ?? 0, ...partial.map(({ start }) => start));

    // Postgres may have the same segment, and more of it.
    for (const segment of partial) {
      const [without, withIt] = [
        await readPosition(this.#data, furthest),
        await readPosition(this.#data, furthest, segment),
      ];
      if (withIt && (!without || compare(withIt, without) > 0))
        await rename(segment.path, join(this.#wal, segment.name));
    }
    await this.discard();
    return furthest;
  }

  async discard(): Promise<void> {
    this.#given.clear();
    this.#segmentSize = this.#lastRecordEnd = undefined;
    if (!(await this.exists())) return;
    await flush(this.#wal);
    await rm(this.directory, { recursive: true });
    await flush(this.#wal);
  }

  /** Answers with the newest timeline, if any was new. */
  async #giveHistories(names: string[]): Promise<number | undefined> {
    let newest;
    for (const name of names.filter((name) => !this.#given.has(name))) {
      const target = join(this.#wal, name);
      if (!(await exists(target))) await writeDurably(target, await readFile(join(this.directory, name), "utf8"));
      this.#given.add(name);
      newest = timelineOfFile(name);
    }
    return newest;
  }

  /** A file with another link was given before. If Postgres has since recycled it, a second name would corrupt WAL. */
  async #give({ name, path }: Segment): Promise<void> {
    const draft = join(this.directory, "link");
    await rm(draft, { force: true });
    if ((await stat(path)).nlink > 1) return;
    await link(path, draft);
    await rename(draft, join(this.#wal, name));
  }

  /** Drops the segments before the last restartpoint, and answers with the others. */
  async #trim(whole: Segment[]): Promise<Segment[]> {
    const checkpoint = (await readControl(this.#data))?.checkpoint.lsn ?? 0;
    const passed = whole.filter(({ end }) => end <= checkpoint);
    for (const segment of passed) if (await exists(join(this.#wal, segment.name))) await this.#give(segment);
    if (passed.length > 0) await flush(this.#wal);
    for (const { name, path } of passed) {
      await rm(path);
      this.#given.delete(name);
    }
    return whole.filter(({ end }) => end > checkpoint);
  }

  async #endWith(partial: Segment[]): Promise<Lsn> {
    const ends = await Promise.all(partial.map((segment) => readPosition(this.#data, segment.start, segment)));
    return Math.max(0, ...ends.map((end) => end?.lsn ?? Infinity));
  }

  async #list(): Promise<Contents> {
    const names = (await readdir(this.directory)).sort();
    const size = await this.#size();
    const segments = (suffix: string): Segment[] =>
      names
        .filter((file) => isSegment(file.slice(0, 24)) && file.slice(24) === suffix)
        .map((file) => {
          const start = segmentStart(file, size);
          return { name: file.slice(0, 24), path: join(this.directory, file), start, end: start + size };
        });
    return { whole: segments(""), partial: segments(PARTIAL), histories: names.filter(isHistory) };
  }

  async #size(): Promise<number> {
    this.#segmentSize ??= (await listWal(this.#wal))?.segmentSize;
    if (!this.#segmentSize) throw new Error(`${this.#wal} has no segment`);
    return this.#segmentSize;
  }
}
