// Copies tables side by side, all as one snapshot sees them. A large one is cut into pieces, by its pages.
import type { ImportedDatabase } from "../drivers/postgres/import/state.ts";
import { copyRows, type Pair } from "../drivers/postgres/logical/copy.ts";
import { enterSnapshot, type Snapshot } from "../drivers/postgres/logical/publisher.ts";
import { majorOfServer } from "../drivers/postgres/logical/remote.ts";
import type { Table } from "../drivers/postgres/logical/tables.ts";
import { rowOf } from "../drivers/postgres/session.ts";
import { startLanes } from "../drivers/system/lanes.ts";
import { noteCopied } from "./records.ts";
import type { Run } from "./run.ts";

/** A smaller piece would not repay that its rows cannot be written as frozen. */
const LEAST_PIECE_BYTES = 2 ** 25;
/** An older server would read the whole table for each piece. */
const READS_PAGE_RANGES = 14;

export interface Piece {
  table: Table;
  /** Absent if the piece is the whole table. */
  where?: string;
  bytes: number;
}

/** Only a table that is more than one job's share is cut. The last piece is open, as the table may have grown. */
export function piecesOf(tables: Table[], jobs: number): Piece[] {
  const share = Math.max(tables.reduce((sum, { bytes }) => sum + bytes, 0) / jobs, LEAST_PIECE_BYTES);
  const pieces = tables.flatMap((table): Piece[] => {
    const count = Math.min(Math.round(table.bytes / share), table.pages);
    if (count < 2 || table.columns.length === 0) return [{ table, bytes: table.bytes }];
    const page = (at: number): string => `'(${Math.floor((at * table.pages) / count)},0)'`;
    return Array.from({ length: count }, (_, at) => ({
      table,
      where: `where ctid >= ${page(at)}${at + 1 < count ? ` and ctid < ${page(at + 1)}` : ""}`,
      bytes: table.bytes / count,
    }));
  });
  return pieces.sort((a, b) => b.bytes - a.bytes);
}

export interface Load {
  database: ImportedDatabase;
  tables: Table[];
  snapshot: Snapshot;
  /** What the records are to call the snapshot. */
  moment: string;
  /** Hears each advance, in the bytes that the tables take on the source. */
  onBytes: (count: number) => void;
}

export async function copyTables(run: Run, load: Load): Promise<void> {
  const { database, tables, snapshot, moment } = load;
  const { jobs } = run.request;
  const { waiting, encoding } = await run.paired(database, async ({ from, to }) => {
    const waiting = piecesOf(tables, (await majorOfServer(from)) >= READS_PAGE_RANGES ? jobs : 1);
    const cut = new Set(waiting.filter(({ where }) => where).map(({ table }) => table.name));
    for (const name of cut) await to.query(`truncate only ${name}`);
    return { waiting, ...(await rowOf<{ encoding: string }>(to, "select getdatabaseencoding() as encoding")) };
  });
  const left = new Map<Table, number>();
  for (const { table } of waiting) left.set(table, (left.get(table) ?? 0) + 1);

  const lane = async (queue: Iterable<Piece>, pair: Pair): Promise<void> => {
    for (const piece of queue) {
      const { table } = piece;
      // Each piece has a transaction of its own, so that the source has no more tables locked than there are jobs.
      await enterSnapshot(pair.from, snapshot);
      await copyPiece(pair, piece, encoding, load.onBytes);
      await pair.from.query("commit");
      left.set(table, (left.get(table) ?? 0) - 1);
      if (left.get(table) === 0) await noteCopied(pair.to, table.name, moment);
    }
  };
  await Promise.all(startLanes(jobs, waiting, (queue) => run.paired(database, (pair) => lane(queue, pair))));
}

async function copyPiece(pair: Pair, piece: Piece, encoding: string, onBytes: Load["onBytes"]): Promise<void> {
  const { table, where } = piece;
  let uncounted = piece.bytes;
  const count = (bytes: number): void => {
    onBytes(Math.min(bytes, uncounted));
    uncounted -= Math.min(bytes, uncounted);
  };
  // The table's record follows in the WAL, and waits for a standby.
  await pair.to.query(`begin; set local synchronous_commit = off; ${where ? "" : `truncate only ${table.name}`}`);
  await copyRows(pair, { table, where, encoding, freeze: !where, onBytes: count });
  const query = { text: "select pg_relation_filenode($1::regclass) as file", values: [table.name] };
  if ((await rowOf<{ file: number }>(pair.from, query)).file !== table.file)
    throw new Error(`table ${table.label} was rewritten or truncated on the source while it was being copied`);
  await pair.to.query("commit");
  count(Infinity);
}
