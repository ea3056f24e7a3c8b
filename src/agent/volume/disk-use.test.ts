import { expect, test } from "vitest";
import { hasMoved, whatFills } from "./disk-use.ts";

const MIB = 2 ** 20;
const volume = (used: number) => ({ sizeBytes: 1000 * MIB, usedBytes: used * MIB });
const slot = { name: "debezium", bytes: 600 * MIB };

test.each([
  [{ data: volume(700), walBytes: 650 * MIB }, undefined],
  [{ data: volume(900), walBytes: 100 * MIB }, "data (800 MiB)"],
  [{ data: volume(900), walBytes: 650 * MIB }, "WAL kept for the replication slot debezium (600 MiB)"],
  [{ data: volume(900), wal: volume(700), walBytes: 650 * MIB }, "data (900 MiB)"],
])("%j is filled by %s", (use, cause) => {
  expect(whatFills(use, slot)).toBe(cause);
});

test("a small move is no news, unless it crosses into filling", () => {
  const use = (used: number) => ({ data: volume(used), walBytes: 0 });
  expect([hasMoved(use(500), use(515)), hasMoved(use(500), use(530)), hasMoved(use(795), use(805))]).toEqual([
    false,
    true,
    true,
  ]);
});
