// The parameters that no standby may have lower than its primary.
// https://www.postgresql.org/docs/current/hot-standby.html#HOT-STANDBY-ADMIN

/** With PostgreSQL's own defaults. */
export const BUILT_IN_LIMITS = {
  max_connections: 100,
  max_locks_per_transaction: 64,
  max_prepared_transactions: 0,
  max_wal_senders: 10,
  max_worker_processes: 8,
};

/** What a member runs with when the spec does not set them. */
export const UNSET_LIMITS = { ...BUILT_IN_LIMITS, max_wal_senders: 32 };

export type StandbyLimit = keyof typeof BUILT_IN_LIMITS;

export const STANDBY_LIMITS = Object.keys(BUILT_IN_LIMITS) as StandbyLimit[];

/** A standby starts with at least its primary's `limits`, or it could not replay. */
export function raised(parameters: Record<string, string>, limits: Record<string, number>): Record<string, string> {
  const tooLow = STANDBY_LIMITS.filter(
    (name) => Number(parameters[name] ?? BUILT_IN_LIMITS[name]) < (limits[name] ?? 0),
  );
  return { ...parameters, ...Object.fromEntries(tooLow.map((name) => [name, String(limits[name])])) };
}
