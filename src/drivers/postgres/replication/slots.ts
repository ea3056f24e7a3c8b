// The replication slots that keep WAL for the other members.
import { memberOrdinal } from "../../../api/names.ts";
import { rowsOf, type Session } from "../session.ts";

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

/**
 * A checkpoint ends the sender of a slot that is past its budget, and waits for it. One whose peer has stopped reading
 * then blocks for ever on its last message, and no WAL is removed again. A second signal makes it give that message up.
 */
export async function endStuckSenders(session: Session): Promise<void> {
  await session.query({
    name: "stuck senders",
    text: `select pg_terminate_backend(active_pid) from pg_replication_slots
           where active and wal_status in ('unreserved', 'lost')
             and exists (select from pg_stat_get_activity(active_pid) where wait_event = 'ClientWrite')
             and exists (select from pg_stat_get_activity(null)
                         where backend_type = 'checkpointer' and wait_event = 'ReplicationSlotDrop')`,
  });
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
