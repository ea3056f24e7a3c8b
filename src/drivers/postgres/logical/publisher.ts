// The side that changes come from: its publication, its slot, and snapshots that meet the slot's stream exactly.
import { setTimeout as sleep } from "node:timers/promises";
import { identifier, literal } from "../quote.ts";
import { hangUp, rowOf, rowsOf, type Session } from "../session.ts";
import type { Remote } from "./remote.ts";
import { batchesOf, type Table } from "./tables.ts";

/** Each table is locked until its batch commits, and a server has room for only so many locks. */
const TABLES_AT_ONCE = 200;
/** A subscriber that gets no further for this long is not about to catch up. */
const STANDSTILL_MS = 30_000;

/** By name, as FOR ALL TABLES takes a superuser, and would break the updates of a new table that has no key. */
export async function publish(session: Session, name: string, tables: Table[]): Promise<void> {
  await unpublish(session, name);
  await session.query(`create publication ${identifier(name)}`);
  for (const batch of batchesOf(tables, TABLES_AT_ONCE)) {
    const names = batch.map((table) => `only ${table.name}`).join(", ");
    await session.query(`alter publication ${identifier(name)} add table ${names}`);
  }
}

export async function unpublish(session: Session, name: string): Promise<void> {
  const present = await rowsOf(session, "select from pg_publication where pubname = $1", [name]);
  if (present.length > 0) await session.query(`drop publication ${identifier(name)}`);
}

/** Other sessions can take it on, until it is released. */
export interface Snapshot {
  name: string;
  /** It sees exactly the transactions that commit before this. Only a slot's snapshot has one. */
  lsn?: string;
  release(): void;
}

/** Waits for every transaction that is writing on the server. A temporary slot goes with its snapshot. */
export async function createSlot(
  remote: Remote,
  database: string,
  { slot, temporary }: { slot: string; temporary?: boolean },
): Promise<Snapshot> {
  const session = await remote.connect(database, { replication: "database" });
  const command = `CREATE_REPLICATION_SLOT ${slot} ${temporary ? "TEMPORARY " : ""}LOGICAL pgoutput EXPORT_SNAPSHOT`;
  try {
    const made = await rowOf<{ consistent_point: string; snapshot_name: string }>(session, command);
    return { name: made.snapshot_name, lsn: made.consistent_point, release: () => hangUp(session) };
  } catch (error) {
    hangUp(session);
    throw error;
  }
}

export async function exportSnapshot(remote: Remote, database: string): Promise<Snapshot> {
  const session = await remote.connect(database);
  await session.query("begin isolation level repeatable read read only");
  const { name } = await rowOf<{ name: string }>(session, "select pg_export_snapshot() as name");
  return { name, release: () => hangUp(session) };
}

/** Begins a transaction. */
export async function enterSnapshot(session: Session, { name }: Snapshot): Promise<void> {
  await session.query(`begin isolation level repeatable read read only; set transaction snapshot ${literal(name)}`);
}

export interface Slot {
  name: string;
  /** The server has removed WAL that it needs. */
  isLost: boolean;
  /** Where the server's WAL ends, how far the subscriber has confirmed it, and from where it is kept. */
  end: number;
  confirmed: number;
  kept: number;
}

/** A slot that is still being made has confirmed nothing. */
const SLOTS = `
  select slot_name as name, coalesce(to_jsonb(s) ->> 'wal_status', '') = 'lost' as "isLost", (now - '0/0')::float8 as end,
    (coalesce(confirmed_flush_lsn, now) - '0/0')::float8 as confirmed, (coalesce(restart_lsn, now) - '0/0')::float8 as kept
  from pg_replication_slots s, pg_current_wal_flush_lsn() as now where position($1 in slot_name) = 1`;

export const slotsOf = (session: Session, prefix: string): Promise<Slot[]> => rowsOf(session, SLOTS, [prefix]);

/** Ends whoever reads it. */
export async function dropSlot(session: Session, slot: string): Promise<void> {
  const sql = `select case when active then pg_terminate_backend(active_pid)::text
    else pg_drop_replication_slot(slot_name)::text end from pg_replication_slots where slot_name = $1`;
  const isInUse = (error: { code?: string }): true => {
    if (error.code !== "55006") throw error as Error;
    return true;
  };
  while (await session.query(sql, [slot]).then(({ rowCount }) => rowCount, isInUse)) await sleep(10);
}

/**
 * Answers with an LSN that lies after every earlier commit, and before every later one. Its own commit flushes all WAL
 * before it, also that of sessions with `synchronous_commit` off, and waits for a standby as the session does.
 */
export async function commitMark(session: Session): Promise<string> {
  const mark = "select pg_logical_emit_message(true, 'howdah', '')::text as lsn";
  return (await rowOf<{ lsn: string }>(session, mark)).lsn;
}

/** Returns once the subscriber has committed everything that was committed here before the call. */
export async function awaitSubscriber(session: Session, slot: string): Promise<void> {
  const lsn = await commitMark(session);
  const sql =
    "select ($2::pg_lsn - confirmed_flush_lsn)::float8 as left from pg_replication_slots where slot_name = $1";
  let [least, movedAt] = [Infinity, performance.now()];
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
    const [row] = await rowsOf<{ left: number }>(session, sql, [slot, lsn]);
    if (!row) throw new Error(`the replication slot ${slot} is gone`);
    // The mark's own commit lies beyond it.
    if (row.left < 0) return;
    if (row.left < least) [least, movedAt] = [row.left, performance.now()];
    if (performance.now() - movedAt > STANDSTILL_MS) {
      throw new Error(`no change of database ${session.database} has been applied for ${STANDSTILL_MS / 1000} s`);
    }
    await sleep(pauseMs);
  }
}
