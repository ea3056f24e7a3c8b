import { mkdtemp, statfs } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MEMORY = "/dev/shm";
const ROOM_BYTES = 2 ** 31;

/** A new directory, in memory if there is room, so that no fsync waits for a disk. */
export async function scratchDirectory() {
  const memory = await statfs(MEMORY).catch(() => undefined);
  return mkdtemp(join(memory && memory.bavail * memory.bsize > ROOM_BYTES ? MEMORY : tmpdir(), "howdah-"));
}
