// The replication slots that keep WAL for the other members.
import { memberOrdinal } from "../api/names.ts";
import { rowsOf, type Session } from "./session.ts";

/** With the primary in its name, a standby that reaches another member at a reused address gets no WAL there. */
export const slotName = (standby: string, primary: string): string =>
  `howdah_${memberOrdinal(standby)}_of_${memberOrdinal(primary)}`;

export interface Slot {
  name: string;
  active: boolean;
  /** It went past its budget, and keeps nothing any more. */
  lost: boolean;
}

export function slotChanges(present: Slot[], wanted: string[]): { drop: string[]; create: string[] } {
  const drop = present.filter(({ name, active, lost }) => !active && (lost || !wanted.includes(name)));
  const kept = present.filter((slot) => !drop.includes(slot)).map(({ name }) => name);
  return { drop: drop.map(({ name }) => name), create: wanted.filter((name) => !kept.includes(name)) };
}

/** Leaves the slots of users alone. */
export async function keepSlots(session: Session, wanted: string[]): Promise<void> {
  const present = await rowsOf<Slot>(
    session,
    `select slot_name as name, active, wal_status is not distinct from 'lost' as lost
     from pg_replication_slots where slot_name ~ '^howdah_[0-9]+_of_[0-9]+$'`,
  );
  const { drop, create } = slotChanges(present, wanted);
  if (drop.length > 0) await session.query("select pg_drop_replication_slot(unnest($1::name[]))", [drop]);
  if (create.length > 0) {
    await session.query("select pg_create_physical_replication_slot(unnest($1::name[]), true)", [create]);
  }
}

/** The slot that holds back the most WAL, a user's included. */
export async function greediestSlot(session: Session): Promise<{ name: string; bytes: number } | undefined> {
  const [slot] = await rowsOf<{ name: string; bytes: number }>(
    session,
    `select slot_name as name, (now - restart_lsn)::float8 as bytes
     from pg_replication_slots,
       coalesce(case when not pg_is_in_recovery() then pg_current_wal_lsn() end, pg_last_wal_replay_lsn()) as now
     where restart_lsn is not null order by restart_lsn limit 1`,
  );
  return slot;
}
