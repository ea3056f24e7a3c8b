// The few figures that are plotted, read from a member's `/metrics`.

/** One member, at one scrape. What PostgreSQL would have to tell is absent while it is down. */
export interface Reading {
  /** Since its statistics were last reset. */
  transactions?: number;
  connections?: number;
  maxConnections?: number;
  /** By standby. Only a primary has any. */
  lagBytes: Record<string, number>;
}

export interface Scrape {
  at: number;
  members: Record<string, Reading>;
}

/** Each figure is by member. */
export interface Sample {
  at: number;
  lagBytes: Record<string, number>;
  transactionsPerSecond: Record<string, number>;
  connections: Record<string, number>;
  maxConnections?: number;
}

const SERIES = /^(\w+)(?:\{(.*)\})? (\S+)$/s;

const SUMS: Record<string, Exclude<keyof Reading, "lagBytes"> | undefined> = {
  pg_stat_database_xact_commit: "transactions",
  pg_stat_database_xact_rollback: "transactions",
  pg_stat_activity_count: "connections",
  pg_settings_max_connections: "maxConnections",
};

export function readingOf(lines: string[]): Reading {
  const reading: Reading = { lagBytes: {} };
  for (const line of lines) {
    const [, name = "", labels = "", text] = SERIES.exec(line) ?? [];
    const value = Number(text);
    if (!Number.isFinite(value)) continue;
    const sum = SUMS[name];
    if (typeof sum === "string") reading[sum] = (reading[sum] ?? 0) + value;
    const standby = name === "howdah_replication_lag_bytes" && /\bstandby="([^"]+)"/.exec(labels)?.[1];
    if (standby) reading.lagBytes[standby] = value;
  }
  return reading;
}

/** A counter that fell was reset by a crash, and gives no rate. */
export function sampleOf({ at, members }: Scrape, before: Scrape | undefined): Sample {
  const sample: Sample = { at, lagBytes: {}, transactionsPerSecond: {}, connections: {} };
  for (const [name, { transactions, connections, maxConnections, lagBytes }] of Object.entries(members)) {
    Object.assign(sample.lagBytes, lagBytes);
    sample.maxConnections ??= maxConnections;
    if (connections !== undefined) sample.connections[name] = connections;
    const growth = (transactions ?? NaN) - (before?.members[name]?.transactions ?? NaN);
    if (before && growth >= 0) sample.transactionsPerSecond[name] = (growth * 1000) / (at - before.at);
  }
  return sample;
}
