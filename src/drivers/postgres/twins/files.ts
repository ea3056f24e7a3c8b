// Fetches from the primary the files that a twin decodes with, and that replication does not bring.
import { open, readdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { SlotState } from "../../../rules/slots/twins.ts";
import { parseLsn, type Lsn } from "../../../wire/position.ts";
import { isSegment, segmentStart } from "../../../wire/wal.ts";
import { flush } from "../../system/files.ts";
import { walDirectory, type Installation } from "../installation.ts";
import { literal } from "../quote.ts";
import { namesOf, rowOf, type Session } from "../session.ts";
import { listWal } from "../wal/files.ts";

/** The agent's event loop has heartbeats to send between two. */
const CHUNK_BYTES = 2 ** 19;

const SNAPSHOT = /^([0-9A-F]+)-([0-9A-F]+)\.snap$/;
const MAPPING = /^map-[0-9a-f]+-[0-9a-f]+-([0-9A-F]+)_([0-9A-F]+)-[0-9a-f]+-[0-9a-f]+$/;

function lsnIn(pattern: RegExp, name: string): Lsn {
  const [, high, low] = pattern.exec(name) ?? [];
  return high ? parseLsn(`${high}/${low}`) : Number.NaN;
}

/** Files that the primary removes meanwhile are passed over, so the caller checks that its slot has not moved on. */
export class PrimaryFiles {
  readonly #installation: Installation;
  readonly #primary: Session;

  constructor(installation: Installation, primary: Session) {
    this.#installation = installation;
    this.#primary = primary;
  }

  /**
   * A slot restarts where decoding once saved its snapshot. Without that file it waits for a moment when all
   * transactions then open have ended, and silently skips every commit until then. See SnapBuildFindSnapshot:
   * https://github.com/postgres/postgres/blob/REL_17_STABLE/src/backend/replication/logical/snapbuild.c
   */
  fetchSnapshots({ restart, confirmed }: SlotState): Promise<void> {
    return this.#fetchBetween("pg_logical/snapshots", SNAPSHOT, restart, confirmed);
  }

  /** Replay writes these when a catalog is rewritten, but a standby with no slot has not kept them. */
  fetchMappings({ restart }: SlotState, replayed: Lsn): Promise<void> {
    return this.#fetchBetween("pg_logical/mappings", MAPPING, restart, replayed);
  }

  /** The newest first, so that an interruption leaves no gap. Answers whether the standby now has all. */
  async fetchWal({ restart }: SlotState): Promise<boolean> {
    const wal = await listWal(walDirectory(this.#installation));
    if (!wal || wal.oldest <= restart) return wal !== undefined;
    const { segmentSize, oldest } = wal;
    const startOf = (name: string): Lsn => segmentStart(name, segmentSize);
    const names = (await this.#namesIn("pg_wal")).filter(isSegment);
    for (let start = oldest - segmentSize; start + segmentSize > restart; start -= segmentSize) {
      // Where timelines fork, decoding reads the later one's file. The earlier one's only holds a part.
      const ofSegment = names.filter((name) => startOf(name) === start).sort((a, b) => b.localeCompare(a));
      if (ofSegment.length === 0) return false;
      for (const name of ofSegment) if (!(await this.#fetch(`pg_wal/${name}`))) return false;
    }
    return true;
  }

  async #fetchBetween(directory: string, pattern: RegExp, from: Lsn, to: Lsn): Promise<void> {
    const present = new Set(await readdir(join(this.#installation.data, directory)));
    for (const name of await this.#namesIn(directory)) {
      const lsn = lsnIn(pattern, name);
      if (lsn >= from && lsn <= to && !present.has(name)) await this.#fetch(`${directory}/${name}`);
    }
  }

  #namesIn(directory: string): Promise<string[]> {
    const sql = `select pg_ls_dir(${literal(directory)}, true, false) as name`;
    return namesOf(this.#primary, sql);
  }

  /** Answers whether the primary had the file to the end. PostgreSQL would take a draft named after it for the file. */
  async #fetch(path: string): Promise<boolean> {
    const target = join(this.#installation.data, path);
    const draft = join(dirname(target), "howdah.draft");
    const file = await open(draft, "w", 0o600);
    try {
      for (let offset = 0; ; offset += CHUNK_BYTES) {
        const sql = `select pg_read_binary_file(${literal(path)}, ${offset}, ${CHUNK_BYTES}, true) as bytes`;
        const { bytes } = await rowOf<{ bytes: Buffer | null }>(this.#primary, sql);
        if (!bytes) return false;
        await file.appendFile(bytes);
        if (bytes.length < CHUNK_BYTES) break;
      }
      await file.datasync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
    await flush(dirname(target));
    return true;
  }
}
