// A tablespace is a directory that every member and every restore would need, and a standby that lacks it stops.
// CREATE TABLESPACE makes its link in pg_tblspc before it writes its WAL record, so it fails cleanly if it cannot.
import { chmod, readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { ifExists } from "../../system/files.ts";
import type { Installation } from "../installation.ts";

const MODES = { refusing: 0o500, open: 0o700 };

const linksOf = ({ data }: Installation): string => join(data, "pg_tblspc");

/** For a primary. One that has a tablespace already stays open, or DROP TABLESPACE would fail halfway. */
export async function refuseTablespaces(installation: Installation): Promise<void> {
  const links = linksOf(installation);
  const mode = (await readdir(links)).length === 0 ? MODES.refusing : MODES.open;
  if (((await stat(links)).mode & 0o777) !== mode) await chmod(links, mode);
}

/** Recovery must be able to replay whatever the WAL holds. */
export async function admitTablespaces(installation: Installation): Promise<void> {
  await ifExists(chmod(linksOf(installation), MODES.open));
}
