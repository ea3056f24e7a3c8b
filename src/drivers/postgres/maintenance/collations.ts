// The versions that PostgreSQL's catalogs keep of the libraries that built the indexes.
import type { Installation } from "../installation.ts";
import { identifier } from "../quote.ts";
import { inEachDatabase, rowsOf } from "../session.ts";

/** Records that every index has been built with this image's versions. */
export async function refreshCollations(installation: Installation, major: number): Promise<void> {
  const stale =
    "select oid::regcollation::text as name from pg_collation where collversion is not null and collversion <> pg_collation_actual_version(oid)";
  await inEachDatabase(installation, async (session, database) => {
    if (major >= 15) await session.query(`alter database ${identifier(database)} refresh collation version`);
    for (const { name } of await rowsOf<{ name: string }>(session, stale))
      await session.query(`alter collation ${name} refresh version`);
  });
}
