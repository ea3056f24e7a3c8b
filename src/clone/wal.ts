// The WAL of one pass. It is fetched as it is written, so the source need not keep it.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { readHistory } from "../drivers/postgres/wal/files.ts";
import type { Lsn } from "../wire/position.ts";
import { segmentAt, timelineOfFile, type Lineage } from "../wire/wal.ts";
import { emptyDirectory } from "./directory.ts";
import { transfer, type Stream } from "./transfer.ts";

export class PassWal {
  /** Nothing before this is needed from any server. */
  reached: Lsn;
  isDropped = false;

  readonly #stream: Stream;
  readonly #data: string;
  readonly #lineage: Lineage;
  readonly #segmentSize: number;
  readonly #first: Lsn;
  readonly #limit: number;

  private constructor(stream: Stream, data: string, lineage: Lineage, { start, limit }: { start: Lsn; limit: number }) {
    this.#stream = stream;
    this.#data = data;
    this.#lineage = lineage;
    this.#segmentSize = stream.source.facts.segmentSize;
    this.#limit = limit;
    this.reached = this.#first = this.#segmentOf(start);
  }

  static async begin(
    stream: Stream,
    data: string,
    pass: { timeline: number; start: Lsn; limit: number },
  ): Promise<PassWal> {
    const { source } = stream;
    for (const name of await source.namesIn("pg_wal")) {
      if (!/^[0-9A-F]{8}\.history$/.test(name) || timelineOfFile(name) > pass.timeline) continue;
      await writeFile(join(data, "pg_wal", name), (await source.smallFile(`pg_wal/${name}`)) ?? "", { mode: 0o600 });
    }
    const history = await readHistory(join(data, "pg_wal"), pass.timeline);
    return new PassWal(stream, data, { timeline: pass.timeline, history }, pass);
  }

  /** Fetches the next segment, if the source has filled it, or drops them all. Answers whether there was one. */
  async follow(flushed: Lsn): Promise<boolean> {
    const filled = this.#segmentOf(flushed);
    if (!this.isDropped && filled - this.#first > this.#limit) {
      this.isDropped = true;
      emptyDirectory(join(this.#data, "pg_wal"));
    }
    if (this.isDropped) this.reached = filled;
    if (this.reached >= filled) return false;
    await this.fetchUpTo(this.reached + 1);
    return true;
  }

  async fetchUpTo(end: Lsn): Promise<void> {
    for (; this.reached < end; this.reached += this.#segmentSize) {
      if (!(await this.#fetch(this.reached))) throw new Error(`the source has lost ${this.#pathOf(this.reached)}`);
    }
  }

  /**
   * A slot cannot be made to begin in the past. So a new member takes over the source's slots for the backup
   * repositories, with the WAL that those still lack, or it could not archive that WAL after a failover.
   */
  async fetchUnarchived(room: number): Promise<void> {
    const { source } = this.#stream;
    const slots = await source.archiveSlots();
    for (const { name } of slots) {
      const state = await source.smallFile(`pg_replslot/${name}/state`);
      if (!state) continue;
      await mkdir(join(this.#data, "pg_replslot", name), { mode: 0o700 });
      await writeFile(join(this.#data, "pg_replslot", name, "state"), state, { mode: 0o600 });
    }
    const oldest = Math.max(
      this.#segmentOf(Math.min(this.#first, ...slots.map(({ start }) => start))),
      this.reached - room,
    );
    // Backwards, as the source removes what is archived meanwhile.
    for (let lsn = this.#first - this.#segmentSize; lsn >= oldest; lsn -= this.#segmentSize) {
      if (!(await this.#fetch(lsn))) return;
    }
  }

  #segmentOf(lsn: Lsn): Lsn {
    return lsn - (lsn % this.#segmentSize);
  }

  #pathOf(lsn: Lsn): string {
    return `pg_wal/${segmentAt(this.#lineage, lsn, this.#segmentSize)}`;
  }

  async #fetch(lsn: Lsn): Promise<boolean> {
    let isWhole = false;
    const files = [{ path: this.#pathOf(lsn), size: this.#segmentSize }];
    await transfer([this.#stream], { data: this.#data, files, onFile: (file, size) => (isWhole = size === file.size) });
    return isWhole;
  }
}
