// Logical subscriptions. Their catalog is shared, and is changed directly: ALTER SUBSCRIPTION works only from within
// each one's database, fires its event triggers, and waits for a lock that a worker may hold for long.
import { namesOf, type Session } from "../session.ts";

/**
 * A subscription's own `synchronous_commit` is off by default, and overrides the server's. The publisher is then told
 * of changes that no standby has, and never sends them again. `local` is somebody's choice, and stays. Answers with the
 * names of those that were changed, whose workers follow with no restart.
 */
export function makeSubscriptionsWait(session: Session): Promise<string[]> {
  const sql = `update pg_subscription set subsynccommit = 'on'
    where lower(subsynccommit) in ('off', 'false', 'no', '0') and current_setting('synchronous_standby_names') <> ''
    returning subname as name`;
  return namesOf(session, sql);
}

/** Answers with the names of those that were enabled. */
export function disableSubscriptions(session: Session): Promise<string[]> {
  const sql = "update pg_subscription set subenabled = false where subenabled returning subname as name";
  return namesOf(session, sql);
}

/** As `SET (slot_name = NONE)`. Otherwise to drop a copy's subscription would drop the slot that the original reads. */
export async function forgetPublishersSlots(session: Session): Promise<void> {
  await session.query("update pg_subscription set subslotname = null where not subenabled and subslotname is not null");
}
