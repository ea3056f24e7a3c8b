// What a script has masked stays in dead rows, in dropped columns and in WAL. A superuser can read those, and a clone of
// the clone gets them.
import type { Installation } from "../installation.ts";
import { run } from "../process/tools.ts";
import { checkpoint, inEachDatabase, localServer, namesOf, rowOf, withSession } from "../session.ts";

/** Of the catalogs, only these hold users' data. A file's time has whole seconds. */
const CHANGED = `
  select c.oid::regclass::text as name from pg_class c
  where relkind in ('r', 'm') and relpersistence <> 't'
    and (relnamespace <> 'pg_catalog'::regnamespace or relname in ('pg_statistic', 'pg_statistic_ext_data', 'pg_largeobject'))
    and (exists (select from pg_attribute where attrelid = c.oid and attisdropped) or exists (
      select from generate_series(0, pg_relation_size(c.oid) / pg_size_bytes(current_setting('segment_size'))) as segment,
        pg_stat_file(concat_ws('.', pg_relation_filepath(c.oid), nullif(segment, 0)), true)
      where size > 0 and modification >= date_trunc('second', $1::timestamptz) - interval '1 s'))`;

/** Answers with the time at which all changes so far were in the files. */
function writeOut(installation: Installation): Promise<Date> {
  return withSession(localServer(installation), async (session) => {
    await checkpoint(session);
    return (await rowOf<{ now: Date }>(session, "select now()")).now;
  });
}

/** Runs `work`, and then rewrites each table whose files it has changed. PostgreSQL's own counters may miss a change. */
export async function leavingNoDeadRows(installation: Installation, work: () => Promise<void>): Promise<void> {
  const began = await writeOut(installation);
  await work();
  await writeOut(installation);
  await inEachDatabase(installation, async (session) => {
    const tables = await namesOf(session, CHANGED, [began]);
    if (tables.length > 0) await session.query(`vacuum full ${tables.join()}`);
  });
}

/** For a server that has been shut down cleanly, and so needs none of it. pg_resetwal refuses any other. */
export async function discardWal(installation: Installation): Promise<void> {
  await run(installation, ["pg_resetwal", "--pgdata", installation.data]);
}
