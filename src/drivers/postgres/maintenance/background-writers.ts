// Turns off what restored data would do by itself: read a publisher's slot, or run jobs on a schedule.
import type { Installation } from "../installation.ts";
import { inEachDatabase, localServer, rowsOf, withSession, type Session } from "../session.ts";
import { disableSubscriptions, forgetPublishersSlots } from "../replication/subscriptions.ts";
import { leaveUpgrade } from "../upgrade/removal.ts";

/**
 * What restored data is to the cluster that it came from.
 * - `latest`: the cluster itself, as it last was.
 * - `earlier`: the cluster itself, taken back. Its publishers would skip all that they have sent since that moment.
 * - `copy`: another cluster, beside which the original may go on.
 */
export type Kinship = "latest" | "earlier" | "copy";

const WHY = {
  earlier: "as a publisher does not send again what the restore has dropped",
  copy: "so that the copy does none of the original's work",
};
const MOST_NAMED = 10;

/** Where extensions keep the work of their background workers, and the value that stops it. */
const JOBS = [
  { extension: "pg_cron", table: "job", column: "active", off: "false" },
  { extension: "timescaledb", table: "bgw_job", column: "scheduled", off: "false" },
  { extension: "pg_partman", table: "part_config", column: "automatic_maintenance", off: "off" },
  { extension: "pglogical", table: "subscription", column: "sub_enabled", off: "false", subscribes: true },
];

/** Only a superuser's: the constraints of anybody else's table would run that role's code as the superuser. */
const TABLES = `select extname as extension, relname as table, c.oid::regclass::text as name
  from pg_extension e
    join pg_depend on refclassid = 'pg_extension'::regclass and refobjid = e.oid and deptype = 'e'
    join pg_class c on classid = 'pg_class'::regclass and objid = c.oid
    join pg_roles r on r.oid = relowner
  where extname = any ($1) and relkind = 'r' and rolsuper`;

/** The server must be running no background worker. Answers with a notice, if anything was turned off. */
export async function stopBackgroundWriters(installation: Installation, kinship: Kinship): Promise<string | undefined> {
  await withSession(localServer(installation), leaveUpgrade);
  if (kinship === "latest") return undefined;
  const stopped = await withSession(localServer(installation), async (session) => {
    const names = await disableSubscriptions(session);
    if (kinship === "copy") await forgetPublishersSlots(session);
    return names.map((name) => `subscription ${name}`);
  });
  const jobs = JOBS.filter(({ subscribes }) => kinship === "copy" || subscribes);
  await inEachDatabase(installation, async (session, database) => {
    for (const extension of await stopJobs(session, jobs))
      stopped.push(`the jobs of ${extension} in database ${database}`);
  });
  if (stopped.length === 0) return undefined;
  const rest = stopped.length > MOST_NAMED ? [`${stopped.length - MOST_NAMED} more`] : [];
  return `These are turned off, ${WHY[kinship]}: ${[...stopped.slice(0, MOST_NAMED), ...rest].join(", ")}`;
}

/** Answers with the extensions that had any. */
async function stopJobs(session: Session, jobs: typeof JOBS): Promise<string[]> {
  const tables = await rowsOf<{ extension: string; table: string; name: string }>(session, TABLES, [
    jobs.map(({ extension }) => extension),
  ]);
  const stopped: string[] = [];
  for (const { extension, table, column, off } of jobs) {
    const found = tables.find((each) => each.extension === extension && each.table === table);
    if (!found) continue;
    // No trigger fires: it may be a user's, or need a library that this cluster does not load.
    await session.query("set session_replication_role = replica");
    const { rowCount } = await session.query(`update only ${found.name} set ${column} = $1 where ${column} <> $1`, [
      off,
    ]);
    if (rowCount) stopped.push(extension);
  }
  return stopped;
}
