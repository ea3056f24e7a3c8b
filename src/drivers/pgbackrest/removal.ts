import { STANZA } from "./configuration.ts";
import type { PgBackRest } from "./pgbackrest.ts";

const isWalFolder = (name: string): boolean => /^[0-9A-F]{16}$/.test(name);

/**
 * This may be cut short anywhere. The list of backups goes first, so that none is offered that lacks files. The
 * catalog goes with the last small files, so that what is left is found again.
 */
export async function removeIncarnation(root: PgBackRest, id: string, signal?: AbortSignal): Promise<void> {
  const [backups, archive] = [`${id}/backup/${STANZA}`, `${id}/archive/${STANZA}`];
  for (const path of [`${backups}/backup.info.copy`, `${backups}/backup.info`, backups])
    await root.remove(path, signal);
  for (const folder of (await root.list(archive, signal)).filter((name) => /^\d+-\d+$/.test(name))) {
    const wal = (await root.list(`${archive}/${folder}`, signal)).filter(isWalFolder);
    for (const name of wal) await root.remove(`${archive}/${folder}/${name}`, signal);
  }
  await root.remove(id, signal);
}
