// The user's logical slots move with the writes. Each is left only when its reader has confirmed all of it, and goes on
// from the moment at which the other side opens.
import { setTimeout as sleep } from "node:timers/promises";
import type { Pair } from "../drivers/postgres/logical/copy.ts";
import { commitMark, dropSlot } from "../drivers/postgres/logical/publisher.ts";
import { majorOfServer } from "../drivers/postgres/logical/remote.ts";
import { rowOf, rowsOf, type Session } from "../drivers/postgres/session.ts";
import { OWN } from "../drivers/postgres/upgrade/state.ts";
import type { Link } from "./run.ts";

/** pg_recvlogical confirms every 10 s. */
const CONFIRMATION_PATIENCE_MS = 15_000;
/** Until its slot is dropped, a reader may still hear of positions on the side that has been shut. */
const HEAD_START_BYTES = 2 ** 20;

interface Slot {
  name: string;
  database: string;
  plugin: string;
  isTwoPhase: boolean;
}

/** One that is lost has nothing to pass on. */
const SLOTS = `
  select slot_name as name, database, plugin, coalesce((to_jsonb(s) ->> 'two_phase')::bool, false) as "isTwoPhase"
  from pg_replication_slots s
  where slot_type = 'logical' and not temporary and wal_status <> 'lost' and not starts_with(slot_name, '${OWN}')`;

const usersSlots = (session: Session): Promise<Slot[]> => rowsOf(session, SLOTS);

/** The copies of this side's slots, on the other. */
export async function dropCopiedSlots({ from, to }: Pair): Promise<void> {
  for (const { name } of await usersSlots(from)) await dropSlot(to, name);
}

/** Before the pause, this leaves little for it to do, and fails for a reader that would only make it long. */
export async function readySlots(links: Link[]): Promise<void> {
  await moveSlots(links, 16 * HEAD_START_BYTES);
}

/** Answers with their names. It can be repeated, as the slots here stay. */
export async function moveSlots(links: Link[], headStart = HEAD_START_BYTES): Promise<string[]> {
  const [any] = links;
  const slots = any ? await usersSlots(any.from) : [];
  if (!any || slots.length === 0) return [];
  await awaitReaders(any.from, slots);
  await overtake(any, headStart);
  const end = await commitMark(any.to);
  const present = await usersSlots(any.to);
  for (const slot of slots) {
    const there = links.find(({ name }) => name === slot.database)?.to;
    if (!there)
      throw new Error(`slot ${slot.name} is of database ${slot.database}, which takes no connections. Drop it`);
    if (!present.some(({ name }) => name === slot.name)) await create(there, slot);
    const advance = `select pg_replication_slot_advance(slot_name, greatest($2::pg_lsn, confirmed_flush_lsn))
      from pg_replication_slots where slot_name = $1`;
    await there.query(advance, [slot.name, end]);
  }
  return slots.map(({ name }) => name);
}

async function create(there: Session, { name, plugin, isTwoPhase }: Slot): Promise<void> {
  const more = isTwoPhase && (await majorOfServer(there)) >= 14 ? ", false, true" : "";
  await there.query(`select pg_create_logical_replication_slot($1, $2${more})`, [name, plugin]);
}

async function awaitReaders(session: Session, slots: Slot[]): Promise<void> {
  const values = [slots.map(({ name }) => name), await commitMark(session)];
  const sql = `select slot_name as name, ($2::pg_lsn - confirmed_flush_lsn)::float8 as left from pg_replication_slots
    where slot_name = any ($1) and confirmed_flush_lsn < $2 order by 2 desc`;
  let [least, movedAt] = [Infinity, performance.now()];
  for (let pauseMs = 1; ; pauseMs = Math.min(pauseMs * 1.5, 20)) {
    const [late] = await rowsOf<{ name: string; left: number }>(session, sql, values);
    if (!late) return;
    if (late.left < least) [least, movedAt] = [late.left, performance.now()];
    if (performance.now() - movedAt > CONFIRMATION_PATIENCE_MS)
      throw new Error(`the reader of slot ${late.name} does not confirm what it is sent. Start it, or drop the slot`);
    await sleep(pauseMs);
  }
}

/** A reader says where it wants to go on, by this side's LSNs. The other side would skip each commit below that. */
async function overtake({ from, to }: Pair, headStart: number): Promise<void> {
  const endOf = async (session: Session): Promise<number> =>
    (await rowOf<{ lsn: number }>(session, "select (pg_current_wal_insert_lsn() - '0/0')::float8 as lsn")).lsn;
  const goal = (await endOf(from)) + headStart;
  // A segment that has no record is not closed.
  while ((await endOf(to)) < goal)
    await to.query("select pg_logical_emit_message(false, 'howdah', ''), pg_switch_wal()");
}
