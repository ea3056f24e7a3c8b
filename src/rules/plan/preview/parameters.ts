// What each member's Postgres would make of new parameters. For a preview only: whether a member is restarted is decided
// by its own Postgres, which reports what is pending.
import { STANDBY_LIMITS, UNSET_LIMITS, type StandbyLimit } from "../../../wire/limits.ts";
import type { StartParameter } from "../../../wire/preview.ts";
import type { MemberReport } from "../../../wire/report.ts";

type Parameters = Record<string, string>;

/** Those whose context in pg_settings is `postmaster`. Agents report those of the extensions that are loaded. */
const READ_AT_START = new Set([
  "autovacuum_freeze_max_age",
  "autovacuum_max_workers",
  "autovacuum_multixact_freeze_max_age",
  "autovacuum_worker_slots",
  "bonjour",
  "bonjour_name",
  "commit_timestamp_buffers",
  "cron.database_name",
  "dynamic_shared_memory_type",
  "event_source",
  "huge_page_size",
  "huge_pages",
  "io_max_concurrency",
  "io_max_combine_limit",
  "io_method",
  "jit_provider",
  "max_active_replication_origins",
  "max_connections",
  "max_files_per_process",
  "max_locks_per_transaction",
  "max_logical_replication_workers",
  "max_notify_queue_pages",
  "max_pred_locks_per_transaction",
  "max_prepared_transactions",
  "max_replication_slots",
  "max_wal_senders",
  "max_worker_processes",
  "min_dynamic_shared_memory",
  "multixact_member_buffers",
  "multixact_offset_buffers",
  "notify_buffers",
  "old_snapshot_threshold",
  "pg_stat_statements.max",
  "reserved_connections",
  "serializable_buffers",
  "shared_buffers",
  "shared_memory_type",
  "shared_preload_libraries",
  "subtransaction_buffers",
  "superuser_reserved_connections",
  "track_activity_query_size",
  "track_commit_timestamp",
  "transaction_buffers",
  "unix_socket_group",
  "unix_socket_permissions",
  "wal_buffers",
  "wal_decode_buffer_size",
  "wal_level",
]);

export interface ParameterChange {
  version: number;
  /** What the agents have been given so far, and may have refused. */
  given: Parameters;
  wanted: Parameters;
  /** The member is not known to have accepted `given`. */
  behind: boolean;
}

export interface ParameterEffects {
  reloads: string[];
  pendingRestart: string[];
  lowersLimits: boolean;
  /** The agent does not say what Postgres runs with, and it matters here. */
  unsure: boolean;
}

export function parameterEffects(report: MemberReport | undefined, change: ParameterChange): ParameterEffects {
  const { version, given, wanted, behind } = change;
  const { startParameters: known, pendingRestart: pending = [] } = report ?? {};
  const isReadAtStart = (name: string): boolean =>
    known?.[name] !== undefined ||
    pending.includes(name) ||
    (READ_AT_START.has(name) && !(name === "autovacuum_max_workers" && version >= 18));
  const mayDiffer = (name: string): boolean => behind || wanted[name] !== given[name];
  const needsRestart = (name: string): boolean => {
    if (!known) return mayDiffer(name) || pending.includes(name);
    const parameter = known[name];
    if (wanted[name] === parameter?.chosen) return pending.includes(name);
    return !parameter || !isRunning(wanted[name] ?? parameter.unset, parameter);
  };
  const goesDown = (name: StandbyLimit): boolean => {
    const { running = given[name] ?? UNSET_LIMITS[name], unset = UNSET_LIMITS[name] } = known?.[name] ?? {};
    const stillDown = !known && pending.includes(name) && report?.primary?.lowersLimits === true;
    return stillDown || Number(wanted[name] ?? unset) < Number(running);
  };

  const names = [...new Set([...Object.keys({ ...given, ...wanted, ...known }), ...pending])].sort();
  const reloads = names.filter((name) => !isReadAtStart(name) && wanted[name] !== given[name]);
  const isExtensions = (name: string): boolean => name.includes(".");
  return {
    reloads,
    pendingRestart: names.filter((name) => isReadAtStart(name) && needsRestart(name)),
    lowersLimits: STANDBY_LIMITS.some(goesDown),
    unsure: report !== undefined && !known && (behind || pending.length > 0 || reloads.some(isExtensions)),
  };
}

const UNITS: Record<string, number> = {
  ...{ B: 1, kB: 2 ** 10, MB: 2 ** 20, GB: 2 ** 30, TB: 2 ** 40 },
  ...{ ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 },
};

const SPELLINGS: Record<string, string> = { true: "on", yes: "on", false: "off", no: "off" };

/** Whether this is the running value in any spelling, as `1GB` is 131072 in units of `8kB`. */
function isRunning(value: string, { running, unit = "" }: StartParameter): boolean {
  if (value === running || SPELLINGS[value.toLowerCase()] === running) return true;
  const amount = (text: string): number => {
    const [, number, name = ""] = /^\s*([\d.]*)\s*([a-zA-Z]+)\s*$/.exec(text) ?? [];
    return Number(number || 1) * (UNITS[name] ?? NaN);
  };
  return amount(value) === Number(running) * amount(unit);
}
