// Keeps WAL until a store has it, with a replication slot for each. So archiving needs no `archive_mode` and hence no
// restart, a standby keeps the same WAL as its primary, and `max_slot_wal_keep_size` is the budget.
import { createHash } from "node:crypto";
import { formatLsn, parseLsn, type Lsn } from "../../../wire/position.ts";
import { rowsOf, type Session } from "../session.ts";
import { slotChanges, type Slot } from "../replication/slots.ts";

function holdName(store: string): string {
  const suffix = createHash("sha256").update(store).digest("hex").slice(0, 4);
  return `howdah_archive_${store.replace(/\W/g, "_")}_${suffix}`;
}

/**
 * `wanted` has, for each store, how far it has WAL if that is known. Answers with where each hold now begins. One
 * that has gone past its budget begins anew.
 */
export async function keepHolds(session: Session, wanted: Map<string, Lsn | undefined>): Promise<Map<string, Lsn>> {
  const list = (): Promise<(Slot & { start: string | null })[]> =>
    rowsOf(
      session,
      `select slot_name as name, active, wal_status is not distinct from 'lost' as lost, restart_lsn as start
       from pg_replication_slots where slot_name like 'howdah\\_archive\\_%'`,
    );
  const { drop, create } = slotChanges(await list(), [...wanted.keys()].map(holdName));
  for (const name of drop) await session.query("select pg_drop_replication_slot($1)", [name]);
  for (const name of create) await session.query("select pg_create_physical_replication_slot($1, true)", [name]);

  const known = [...wanted].flatMap(([store, lsn]) => (lsn ? [{ name: holdName(store), lsn: formatLsn(lsn) }] : []));
  await session.query(
    `select pg_replication_slot_advance(slot_name, lsn)
     from pg_replication_slots join json_to_recordset($1) as wanted (name name, lsn pg_lsn) on name = slot_name
     where restart_lsn < lsn and wal_status <> 'lost'`,
    [JSON.stringify(known)],
  );
  const slots = await list();
  const startOf = (store: string): Lsn => parseLsn(slots.find(({ name }) => name === holdName(store))?.start ?? "0/0");
  return new Map([...wanted.keys()].map((store) => [store, startOf(store)]));
}
