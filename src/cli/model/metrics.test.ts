import { expect, test } from "vitest";
import { readingOf, sampleOf } from "./metrics.ts";

test("a reading sums over databases, and passes over what is no figure", () => {
  const reading = readingOf([
    "# TYPE pg_stat_database_xact_commit untyped",
    'pg_stat_database_xact_commit{datname="a} b"} 5',
    'pg_stat_database_xact_rollback{datname="b"} 2',
    'howdah_replication_lag_bytes{standby="shop-2",pgcluster="shop"} 64',
    'howdah_replication_lag_bytes{standby="shop-3"} Inf',
    "constructor 1",
  ]);
  expect(reading).toEqual({ transactions: 7, lagBytes: { "shop-2": 64 } });
});

test("a rate needs two readings of a counter that was not reset", () => {
  const of = (transactions: number) => ({ transactions, lagBytes: {} });
  const before = { at: 0, members: { a: of(10), b: of(10) } };
  const after = { at: 2000, members: { a: of(30), b: of(3), c: of(9) } };
  expect(sampleOf(after, before).transactionsPerSecond).toEqual({ a: 10 });
});
