// Compares the tables of one database, several at a time.
import { allOf, startLanes } from "../../system/lanes.ts";
import { rowOf, type InSession, type Session } from "../session.ts";
import { compareTable, type Difference } from "./compare.ts";
import { majorOfServer } from "./remote.ts";
import type { Table } from "./tables.ts";

export interface DatabaseComparison {
  tables: Table[];
  slot: string;
  lanes: number;
  publisher: InSession;
  subscriber: InSession;
  onProgress: (done: number, total: number) => void;
  /** The message for the first table that differs. */
  complaint: (table: Table, difference: Difference) => string;
}

/** Answers with the number of rows. */
export async function compareDatabase(comparison: DatabaseComparison): Promise<number> {
  const { tables, slot, lanes, publisher, subscriber, onProgress, complaint } = comparison;
  let [rows, done] = [0, 0];
  const lane = async (queue: Iterable<Table>, from: Session, to: Session, present: Session): Promise<void> => {
    const major = await majorOfServer(present);
    for (const table of queue) {
      if (done % Math.ceil(tables.length / 20) === 0) onProgress(done, tables.length);
      const difference = await compareTable({ from, to, present, slot, major }, table);
      if (difference.missing + difference.surplus > 0) throw new Error(complaint(table, difference));
      rows += difference.rows;
      done++;
    }
  };
  const connected = (queue: Iterable<Table>): Promise<void> =>
    publisher((from) => subscriber((to) => publisher((present) => lane(queue, from, to, present))));
  await allOf(startLanes(lanes, tables, connected));
  return rows;
}

/** A failover may lose changes, so a comparison holds only for as long as this stays the same. */
export async function timelineOf(session: Session): Promise<string> {
  const sql = "select left(pg_walfile_name(pg_current_wal_lsn()), 8) as timeline";
  return (await rowOf<{ timeline: string }>(session, sql)).timeline;
}
