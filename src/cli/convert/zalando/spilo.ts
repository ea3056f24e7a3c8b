// What Spilo configures unless it is told otherwise:
// https://github.com/zalando/spilo/blob/master/postgres-appliance/scripts/configure_spilo.py
import type { Strings } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import { closedList, entriesOf } from "../core/hba.ts";
import { formatsOf } from "../core/initdb.ts";
import { amountOf } from "../core/sizing.ts";

export const SPILO_LOCALE = "en_US.UTF-8";

const BYTES_PER_CONNECTION = 30 * 2 ** 20;

export function spiloParameters(spec: Field): Strings {
  const initdb = spec.at("patroni.initdb");
  const memory = amountOf(spec.at("resources.limits.memory").peek() ?? "0") ?? 0;
  const connections = Math.min(Math.floor(memory / BYTES_PER_CONNECTION), 1000);
  return {
    autovacuum_analyze_scale_factor: "0.02",
    autovacuum_max_workers: "5",
    autovacuum_vacuum_scale_factor: "0.05",
    shared_preload_libraries: "pg_stat_statements",
    "pg_stat_statements.track_utility": "off",
    ...(connections > 100 && { max_connections: String(connections) }),
    ...(spec.at("streams").filled && { wal_level: "logical" }),
    ...formatsOf(initdb.at("locale").peek() ?? SPILO_LOCALE, initdb.at("locale-provider")),
  };
}

/** A list in the manifest replaces Spilo's own. */
export function spiloHba(list: Field, allowsPlainText: boolean): string[] {
  if (list.filled) return closedList(entriesOf(list));
  list.decline("");
  return allowsPlainText ? ["host all all all md5"] : ["hostnossl all all all reject", "hostssl all all all md5"];
}
