// Makes a copy of a cluster's data fit for other people, on a server that no client can reach.
import type { SqlInput } from "../../../wire/sql.ts";
import { forgetLastGood } from "../configuration/last-good.ts";
import { flushVolumes } from "../data/data-directory.ts";
import type { Installation } from "../installation.ts";
import { stopBackgroundWriters } from "../maintenance/background-writers.ts";
import { applyObjects } from "../objects/apply.ts";
import { Attempts, managedServer, Obstacle } from "../objects/attempts.ts";
import { Granted } from "../objects/granted.ts";
import { SPARED } from "../objects/roles.ts";
import { ScriptRecords } from "../objects/script-records.ts";
import { runScripts } from "../objects/scripts.ts";
import { withOfflineServer, type OfflineCopy } from "../process/offline.ts";
import { identifier, literal } from "../quote.ts";
import { databasesOf, inEachDatabase, localServer, namesOf, rowsOf, withSession, type Session } from "../session.ts";
import { discardWal, leavingNoDeadRows } from "./scrub.ts";

export interface Preparation extends OfflineCopy {
  sql: SqlInput;
  onStopped: (notice: string) => void;
  beforeScripts: () => Promise<void>;
}

/** It throws an `Obstacle` unless every script has run. Data on which it has failed must never serve. */
export async function prepareClone(preparation: Preparation): Promise<void> {
  const { installation } = preparation;
  // The source's HBA rules may hold passwords.
  await forgetLastGood(installation);
  await withOfflineServer(preparation, {}, (server) =>
    withAllDatabasesOpen(server, () => prepare(server, preparation)),
  );
  await discardWal(installation);
  await flushVolumes(installation);
}

async function prepare(server: Installation, { sql, onStopped, beforeScripts }: Preparation): Promise<void> {
  await rollBackPrepared(server);
  const notice = await stopBackgroundWriters(server, "copy");
  if (notice !== undefined) onStopped(notice);
  await withSession(localServer(server), forgetLogins);
  await runEverywhere(server, FORGET_MAPPED_PASSWORDS);
  await applyObjects({ installation: server, sql, attempts: new Attempts(), isRecheck: false });
  if (!sql.scripts?.length) return;
  await beforeScripts();
  await leavingNoDeadRows(server, async () => {
    await runEveryScript(server, sql);
    await runEverywhere(server, FORGET_STATISTICS);
  });
  await runEverywhere(server, ["analyze"]);
}

/** A database that allows no connections has passwords and data like any other, and its owner can open it. */
async function withAllDatabasesOpen(server: Installation, work: () => Promise<void>): Promise<void> {
  const query = "select datname as name from pg_database where not datallowconn and datname <> 'template0'";
  const closed = await withSession(localServer(server), (session) => namesOf(session, query));
  const allow = (allowed: boolean): Promise<unknown> =>
    withSession(localServer(server), (session) =>
      session.query("update pg_database set datallowconn = $1 where datname = any ($2)", [allowed, closed]),
    );
  await allow(true);
  await work();
  await allow(false);
}

/** No script sees their rows, and a client could commit them later. */
async function rollBackPrepared(installation: Installation): Promise<void> {
  const prepared = await withSession(localServer(installation), (session) =>
    rowsOf<{ gid: string; database: string }>(session, "select gid, database from pg_prepared_xacts"),
  );
  for (const { gid, database } of prepared) {
    await withSession(localServer(installation, database), (own) => own.query(`rollback prepared ${literal(gid)}`));
  }
}

/** Each catalog is rewritten, as its dead rows would still have them. */
async function forgetLogins(session: Session): Promise<void> {
  const query = `select rolname as name from pg_db_role_setting join pg_roles on pg_roles.oid = setrole,
    unnest(setconfig) as setting where starts_with(setting, $1)`;
  for (const { name } of await rowsOf<{ name: string }>(session, query, [`${SPARED}=`]))
    await session.query(`alter role ${identifier(name)} reset ${SPARED}`);
  await session.query("update pg_authid set rolpassword = null; update pg_subscription set subconninfo = ''");
  await session.query("vacuum full pg_authid, pg_subscription");
}

const FORGET_MAPPED_PASSWORDS = [
  `update pg_user_mapping set umoptions = nullif(array(select o from unnest(umoptions) o where o !~* '^[^=]*password='), '{}')`,
  "vacuum full pg_user_mapping",
];

/** `pg_stats` shows a column's most common values, as they were before any script. */
const FORGET_STATISTICS = ["delete from pg_statistic", "delete from pg_statistic_ext_data"];

const runEverywhere = (installation: Installation, statements: string[]): Promise<void> =>
  inEachDatabase(installation, async (session) => {
    for (const statement of statements) await session.query(statement);
  });

async function runEveryScript(installation: Installation, sql: SqlInput): Promise<void> {
  const { scripts = [] } = sql;
  const attempts = new Attempts();
  // One that the source has run under the same name may have done something else.
  await withSession(managedServer(installation), async (session) => {
    const granted = await Granted.read(session, attempts);
    const present = await databasesOf(installation);
    for (const { name, database } of scripts.filter((script) => present.includes(script.database)))
      await new ScriptRecords(database, { installation, granted, attempts }).forget(name);
  });
  let ran = 0;
  await runScripts({ installation, sql, attempts, isRecheck: false, admit: () => undefined, onRun: () => ran++ });
  if (ran === scripts.length) return;
  const [problem] = attempts.problems;
  if (!problem) throw new Error(`only ${ran} of ${scripts.length} scripts have run`);
  throw new Obstacle(`${problem.entry}: ${problem.cause}`);
}
