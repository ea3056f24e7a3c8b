import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import crc32c from "crc-32/crc32c.js";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { seeded } from "../../../../test/properties.ts";
import { formatLsn } from "../../../wire/position.ts";
import { fillHistories, forgetTimelinesAbove, listWal, readHistory } from "./files.ts";
import { segmentName } from "../../../wire/wal.ts";
import { readPosition } from "./position.ts";
import { PAGE_SIZE, RecordScanner } from "./records.ts";

const SEGMENT = 4 * PAGE_SIZE;

/** Lays records out as Postgres does. WAL begins with the second segment. */
class Wal {
  bytes = Buffer.alloc(12 * SEGMENT);
  end = SEGMENT;
  previous = 0;

  copy() {
    return Object.assign(new Wal(), this, { bytes: Buffer.from(this.bytes) });
  }

  pageHeader(flags: number, remaining: number) {
    const long = this.end % SEGMENT === 0;
    this.bytes.writeUInt16LE(0xd116, this.end);
    this.bytes.writeUInt16LE(flags | (long ? 2 : 0), this.end + 2);
    this.bytes.writeBigUInt64LE(BigInt(this.end), this.end + 8);
    this.bytes.writeUInt32LE(remaining, this.end + 16);
    this.end += long ? 40 : 24;
  }

  append(payload: number, { switches = false, overwrites = false } = {}) {
    const record = Buffer.alloc(24 + payload, payload % 251);
    record.writeUInt32LE(record.length, 0);
    record.writeBigUInt64LE(BigInt(this.previous), 8);
    record.set(switches ? [0x40, 0] : [0, 10], 16);
    record.writeInt32LE(crc32c.buf(record.subarray(0, 20), crc32c.buf(record.subarray(24))), 20);
    for (let written = 0; written < record.length;) {
      if (this.end % PAGE_SIZE === 0) {
        this.pageHeader(written > 0 ? 1 : overwrites ? 8 : 0, written > 0 ? record.length - written : 0);
      }
      if (written === 0) this.previous = this.end;
      const copied = record.copy(this.bytes, this.end, written, written + PAGE_SIZE - (this.end % PAGE_SIZE));
      written += copied;
      this.end += copied;
    }
    const unit = switches ? SEGMENT : 8;
    return (this.end = Math.ceil(this.end / unit) * unit);
  }

  save(data: string, timeline = 1, from = SEGMENT) {
    for (let lsn = from - (from % SEGMENT); lsn < this.bytes.length; lsn += SEGMENT) {
      writeFileSync(
        join(data, "pg_wal", segmentName({ timeline, lsn }, SEGMENT)),
        this.bytes.subarray(lsn, lsn + SEGMENT),
      );
    }
    return data;
  }
}

/** Its checkpoint is the first record of timeline 1. */
function dataDirectory() {
  const data = mkdtempSync(join(tmpdir(), "wal-"));
  onTestFinished(() => rmSync(data, { recursive: true }));
  for (const name of ["pg_wal", "global"]) mkdirSync(join(data, name));
  const control = Buffer.alloc(64);
  control.writeBigUInt64LE(BigInt(SEGMENT + 40), 32);
  control.writeUInt32LE(1, 48);
  writeFileSync(join(data, "global/pg_control"), control);
  return data;
}

const history = (data: string, timeline: number, ...forks: [number, number][]) =>
  writeFileSync(
    join(data, "pg_wal", `0000000${timeline}.history`),
    forks.map(([parent, lsn]) => `${parent}\t${formatLsn(lsn)}\tno recovery target specified\n\n`).join(""),
  );

test("the position is the end of the last record that is whole, wherever WAL is cut and whatever is known", async () => {
  const data = dataDirectory();
  const payloads = fc.array(fc.oneof(fc.nat(100), fc.nat(20_000)), { minLength: 1, maxLength: 12 });
  const share = fc.double({ min: 0, max: 1, noNaN: true });
  const property = fc.asyncProperty(payloads, share, share, async (sizes, cutShare, knownShare) => {
    const wal = new Wal();
    const ends = sizes.map((size) => wal.append(size));
    const cut = Math.round((SEGMENT + cutShare * (wal.end - SEGMENT)) / 8) * 8;
    wal.bytes.fill(0xff, cut);
    const lsn = ends.findLast((end) => end <= cut);
    const expected = lsn === undefined ? undefined : { timeline: 1, lsn };

    expect(await readPosition(wal.save(data))).toEqual(expected);
    expect(await readPosition(data, Math.floor(knownShare * cut))).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
}, 60_000);

test("a segment switch ends at the next segment, and WAL goes on there", async () => {
  const wal = new Wal();
  wal.append(50);
  wal.append(0, { switches: true });
  expect(await readPosition(wal.save(dataDirectory()))).toEqual({ timeline: 1, lsn: 2 * SEGMENT });
  const lsn = wal.append(10);
  expect(await readPosition(wal.save(dataDirectory()))).toEqual({ timeline: 1, lsn });
});

test("a record that a crash cut off is passed over once its rest is overwritten", async () => {
  const wal = new Wal();
  wal.append(50);
  const { previous } = wal;
  wal.append(2 * PAGE_SIZE);
  Object.assign(wal, { previous, end: SEGMENT + PAGE_SIZE });
  wal.bytes.fill(0, wal.end);
  const lsn = wal.append(30, { overwrites: true });
  expect(await readPosition(wal.save(dataDirectory()))).toEqual({ timeline: 1, lsn });
});

test("a later timeline counts only once it has a record, and then even if the earlier one is longer", async () => {
  const data = dataDirectory();
  const abandoned = new Wal();
  const fork = abandoned.append(SEGMENT + 100);
  const successor = abandoned.copy();
  const longer = abandoned.append(3000);
  abandoned.save(data);
  history(data, 3, [1, fork]);
  expect(await readPosition(data)).toEqual({ timeline: 1, lsn: longer });

  expect(await readPosition(successor.save(data, 3, fork))).toEqual({ timeline: 1, lsn: longer });

  const lsn = successor.append(16);
  expect(await readPosition(successor.save(data, 3, fork))).toEqual({ timeline: 3, lsn });
});

test("missing histories are derived for ancestors, are placeholders otherwise, and can be forgotten", async () => {
  const data = new Wal().save(dataDirectory());
  const directory = join(data, "pg_wal");
  history(data, 4, [1, 1000], [3, 2000]);

  await fillHistories(directory, 4, 6);

  expect((await listWal(directory))?.histories).toEqual([6, 5, 4, 3, 2]);
  expect(await readHistory(directory, 3)).toEqual([{ timeline: 1, lsn: 1000 }]);
  expect([await readHistory(directory, 2), await readHistory(directory, 5)]).toEqual([[], []]);
  await forgetTimelinesAbove(directory, 4);
  expect(await listWal(directory)).toMatchObject({ histories: [4, 3, 2], oldest: SEGMENT, segmentSize: SEGMENT });
});

test("a damaged byte anywhere never yields a position that is not a record's end, nor loses a record before it", async () => {
  const data = dataDirectory();
  const payloads = fc.array(fc.oneof(fc.nat(100), fc.nat(20_000)), { minLength: 1, maxLength: 12 });
  // The headers of pages and records are where a flipped bit could mislead, so those are aimed at.
  const damage = fc.record({ aim: fc.nat(), offset: fc.nat(47), bits: fc.integer({ min: 1, max: 255 }) });
  const property = fc.asyncProperty(payloads, damage, async (sizes, { aim, offset, bits }) => {
    const wal = new Wal();
    const ends = sizes.map((size) => wal.append(size));
    const places = [SEGMENT, ...ends].flatMap((end) => [end, end - (end % PAGE_SIZE)]);
    const at = places[aim % places.length]! + offset;
    wal.bytes[at]! ^= bits;

    const position = await readPosition(wal.save(data));
    expect([undefined, ...ends]).toContain(position?.lsn);
    expect(position?.lsn ?? 0).toBeGreaterThanOrEqual(ends.findLast((end) => end <= at - (at % PAGE_SIZE)) ?? 0);
  });
  await fc.assert(property, seeded(100));
}, 60_000);

test("pages of noise at the right addresses hold no record", () => {
  const property = fc.property(fc.array(fc.uint8Array({ maxLength: 128, size: "max" })), (heads) => {
    const scanner = new RecordScanner(SEGMENT, SEGMENT);
    for (const head of heads) {
      const { wanted } = scanner;
      if (wanted === undefined) break;
      const page = Buffer.alloc(PAGE_SIZE, head.length > 0 ? head : 0);
      page.writeBigUInt64LE(BigInt(wanted), 8);
      scanner.feed(page);
      expect(scanner.wanted ?? Infinity).toBeGreaterThan(wanted);
    }
    expect(scanner.last).toBeUndefined();
  });
  fc.assert(property, seeded());
});
