import fc from "fast-check";
import { expect, test } from "vitest";
import { isOverdrawn, isTight, walRoomOf, withinRoom } from "./room.ts";

const MIB = 2 ** 20;
const segmentSize = 16 * MIB;
const BY_SIZE = { max_slot_wal_keep_size: "273MB", max_wal_size: "136MB", min_wal_size: "34MB", wal_keep_size: "64MB" };

const volume = (size: number, used: number) => ({ sizeBytes: size * MIB, usedBytes: used * MIB });
const roomOf = (size: number, data: number, wal: number, last?: ReturnType<typeof walRoomOf>) =>
  walRoomOf(volume(size, data + wal), { bytes: wal * MIB, segmentSize }, last);

test("on a volume that is 78% full of data, slots get half of what is left", () => {
  expect(isTight(volume(1024, 800), undefined)).toBe(true);
  expect(withinRoom(BY_SIZE, { own: roomOf(1024, 800, 32) })).toEqual({
    max_slot_wal_keep_size: "96MB",
    max_wal_size: "48MB",
    min_wal_size: "34MB",
    wal_keep_size: "48MB",
  });
});

test("a volume with ample room leaves the parameters alone", () => {
  expect(isTight(volume(1024, 500), undefined)).toBe(false);
  expect(withinRoom({ max_wal_size: "1TB" }, {})).toEqual({ max_wal_size: "1TB" });
});

test("a standby that is short of room makes checkpoints come sooner, and costs no slot of the primary's", () => {
  expect(withinRoom(BY_SIZE, { peer: roomOf(1024, 800, 32) })).toEqual({ ...BY_SIZE, max_wal_size: "48MB" });
});

test.each([
  ["-1", "448MB"],
  ["1.5 GB", "448MB"],
  ["1000", "448MB"],
  ["100", "100"],
  ["65536kB", "65536kB"],
  ["0", "0"],
])("a max_slot_wal_keep_size of %s becomes %s", (chosen, inForce) => {
  const parameters = withinRoom({ max_slot_wal_keep_size: chosen }, { own: roomOf(10_000, 9000, 0) });
  expect(parameters.max_slot_wal_keep_size).toBe(inForce);
});

test("WAL that grows takes no room from itself, and data that grows does", () => {
  const first = roomOf(10_000, 7000, 100);
  expect(roomOf(10_000, 7000, 1200, first)).toBe(first);
  expect(roomOf(10_000, 7100, 1200, first)).toBe(first);
  expect(isOverdrawn(first, 1200 * MIB)).toBe(false);
  expect(isOverdrawn(roomOf(10_000, 8000, 1200, first), 1200 * MIB)).toBe(true);
  expect(roomOf(20_000, 15_000, 1200, first).bytes).toBeGreaterThan(first.bytes);
});

test("whatever the data does, the limits fit into what it leaves", () => {
  const size = 2 ** 20;
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 0, max: size - 256 })), (sizes) => {
      let room: ReturnType<typeof walRoomOf> | undefined;
      for (const data of sizes) {
        room = roomOf(size, data, 64, room);
        const { max_slot_wal_keep_size: slots = "", max_wal_size: cycle = "" } = withinRoom({}, { own: room });
        expect(Number.parseInt(slots) + Number.parseInt(cycle)).toBeLessThanOrEqual(0.75 * (size - data));
      }
    }),
  );
});
