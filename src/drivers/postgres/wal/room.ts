// Fits all that keeps WAL into the room that a volume has left. PostgreSQL's own limits are sizes, and know nothing of it.
import type { WalRoom } from "../../../wire/heartbeat.ts";
import type { Parameters } from "../configuration/configuration.ts";

const MIB = 2 ** 20;
const UNITS: Record<string, number> = { B: 1, kB: 2 ** 10, MB: MIB, GB: 2 ** 30, TB: 2 ** 40 };

/** Of a volume's size. With more than this free there is time to react, and the parameters stand as they were chosen. */
const TIGHT = { below: 0.4, until: 0.45 };
/** Each change of the room is a reload, so it is set this much too low, and stands while the truth moves a little. */
const SLACK = 0.1;
/** PostgreSQL needs two, and a standby or a repository that keeps up is never further behind than this. */
const LEAST_SEGMENTS = 3;

/** The other quarter takes what is written while a checkpoint is under way, as only its end removes WAL. */
const SHARES = { max_slot_wal_keep_size: 1 / 2, max_wal_size: 1 / 4, wal_keep_size: 1 / 4, min_wal_size: 1 / 8 };

export interface Space {
  sizeBytes: number;
  usedBytes: number;
}

/** Either is absent while there is ample room. */
export interface WalRooms {
  own?: WalRoom;
  /** The least that another member has. A standby can remove WAL only as often as its primary takes a checkpoint. */
  peer?: WalRoom;
}

export const isTight = ({ sizeBytes, usedBytes }: Space, last: WalRoom | undefined): boolean =>
  sizeBytes - usedBytes < (last ? TIGHT.until : TIGHT.below) * sizeBytes;

/** What WAL has now, and what is free. Answers with `last` itself while that is near enough. */
export function walRoomOf(space: Space, wal: WalRoom, last: WalRoom | undefined): WalRoom {
  const bytes = space.sizeBytes - space.usedBytes + wal.bytes;
  if (last && last.bytes <= bytes && last.bytes >= (1 - 2 * SLACK) * bytes) return last;
  return { bytes: Math.floor((1 - SLACK) * bytes), segmentSize: wal.segmentSize };
}

const limitOf = ({ bytes, segmentSize }: WalRoom, share: number): number =>
  Math.max(Math.floor((bytes * share) / segmentSize), LEAST_SEGMENTS) * segmentSize;

/** These parameters count in megabytes, and -1 is no limit. */
function bytesOf(setting: string | undefined): number {
  const [, amount, unit = "MB"] = /^\s*([\d.]+)\s*([kMGT]?B)?\s*$/.exec(setting ?? "") ?? [];
  return amount === undefined ? Infinity : Number(amount) * (UNITS[unit] ?? MIB);
}

/** Lowers those parameters that would let WAL outgrow the room, whoever set them. */
export function withinRoom(parameters: Parameters, { own, peer }: WalRooms): Parameters {
  const lowered = Object.entries(SHARES).flatMap(([name, share]): [string, string][] => {
    const rooms = name === "max_wal_size" ? [own, peer] : [own];
    const limit = Math.min(...rooms.map((room) => (room ? limitOf(room, share) : Infinity)));
    return bytesOf(parameters[name]) > limit ? [[name, `${limit / MIB}MB`]] : [];
  });
  return { ...parameters, ...Object.fromEntries(lowered) };
}

/** Whether a checkpoint would take WAL from a slot. `keptBytes` is how far the oldest WAL lies behind the newest. */
export const isOverdrawn = (room: WalRoom, keptBytes: number): boolean =>
  keptBytes > limitOf(room, SHARES.max_slot_wal_keep_size) + room.segmentSize;
