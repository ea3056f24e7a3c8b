import type { Installation } from "../installation.ts";
import { inEachDatabase, rowsOf, type Session } from "../session.ts";
import { asClient, attempt } from "../process/tools.ts";

/**
 * Reads every table of a scratch copy, and checks every B-tree against it.
 * False if the image cannot: pg_amcheck came with 14.
 */
export async function amcheck(installation: Installation): Promise<boolean> {
  const present = await attempt(installation, ["pg_amcheck", "--version"]).catch(() => undefined);
  if (!present) return false;
  await inEachDatabase(installation, moveToCatalog);
  const checks = ["--all", "--install-missing", "--heapallindexed", "--jobs=2"];
  const { ok, output } = await attempt(installation, ["pg_amcheck", ...checks], asClient(installation));
  if (ok) return true;
  throw new Error(`pg_amcheck finds a fault: ${output.trim().split("\n").slice(0, 4).join(" ").replace(/\s+/g, " ")}`);
}

/** In any other schema, a database's owner could have put a function that matches pg_amcheck's calls better. */
async function moveToCatalog(session: Session): Promise<void> {
  const installed = await rowsOf(session, "select from pg_extension where extname = 'amcheck'");
  if (installed.length > 0) await session.query("alter extension amcheck set schema pg_catalog");
}
