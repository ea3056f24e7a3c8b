// A file that holds space back, so that Postgres can recover on a volume that has filled up.
import { rm, stat, statfs } from "node:fs/promises";
import { join } from "node:path";
import { ifExists } from "../../drivers/system/files.ts";
import { busybox, type Installation } from "../../drivers/postgres/installation.ts";
import { run } from "../../drivers/postgres/process/tools.ts";

/** Three WAL segments: recovery writes one, and a new timeline begins with a copy of another. */
const RESERVE_BYTES = 48 * 2 ** 20;

const reserveOf = (volume: string): string => join(volume, "reserve");

export async function spaceOf(volume: string): Promise<{ sizeBytes: number; usedBytes: number }> {
  const { blocks, bavail, bsize } = await statfs(volume);
  return { sizeBytes: blocks * bsize, usedBytes: (blocks - bavail) * bsize };
}

async function freeBytes(volume: string): Promise<number> {
  const { sizeBytes, usedBytes } = await spaceOf(volume);
  return sizeBytes - usedBytes;
}

export const releaseReserve = (volume: string): Promise<void> => rm(reserveOf(volume), { force: true });

export async function releaseReserveIfFull(volume: string): Promise<void> {
  if ((await freeBytes(volume)) < RESERVE_BYTES) await releaseReserve(volume);
}

/** Only where there is ample room, so that the reserve itself never fills a volume. */
export async function keepReserve(installation: Installation, volume: string): Promise<void> {
  const size = (await ifExists(stat(reserveOf(volume))))?.size;
  if (size === RESERVE_BYTES || (await freeBytes(volume)) < 3 * RESERVE_BYTES) return;
  await run(installation, [busybox(installation), "fallocate", "-l", String(RESERVE_BYTES), reserveOf(volume)]);
}
