// Brings tables from a restored copy into a new schema of the live database. The schema is filled under another name,
// so it appears whole or not at all.
import type pg from "pg";
import type { MaintenanceTask } from "../../../wire/maintenance.ts";
import { walDirectory } from "../installation.ts";
import { PORTABLE_TEXT } from "../logical/remote.ts";
import type { MaintenanceContext, MaintenanceResult } from "../maintenance/maintenance.ts";
import { logIn, type Admit } from "../objects/login.ts";
import { SUPERUSERS } from "../objects/own-schema.ts";
import { identifier, literal } from "../quote.ts";
import { firstWithoutRoom, mebibytes, volumeOf } from "../repack/room.ts";
import {
  BRIEF_LOCKS,
  databasesOf,
  localLogin,
  localServer,
  rowOf,
  rowsOf,
  usingSession,
  withSession,
} from "../session.ts";
import type { Session } from "../session.ts";
import { asOptions, majorOf, ownSettings, superuserSettings } from "../session-settings.ts";
import { loadTable } from "./load.ts";
import { pastTables } from "./past.ts";

export type TablesTask = Omit<MaintenanceTask & { kind: "restoreTables" }, "kind" | "address">;

export interface TablesContext extends MaintenanceContext {
  admit: Admit;
  /** How to reach the copy. With none, it is only checked that the tables will have a place. */
  copy?: pg.ClientConfig;
}

/** The schema while it is filled, and the sessions that fill it. */
const UNFINISHED = "howdah-restoring";
const MOST_FINDINGS = 20;

const markOf = ({ id }: TablesTask): string => `Restored by the PgOperation with UID ${id}`;

export async function restoreTables(context: TablesContext, task: TablesTask): Promise<MaintenanceResult> {
  const { installation, signal, copy } = context;
  const { database, intoSchema } = task;
  if (!(await databasesOf(installation)).includes(database))
    throw new Error(`there is no database ${database} to restore into. Create it, or correct the name`);
  const live = localServer(installation, database);
  const place = `schema ${intoSchema} of database ${database}`;

  const work = async (own: Session): Promise<MaintenanceResult> => {
    const sql = "select obj_description(oid, 'pg_namespace') as mark from pg_namespace where nspname = $1";
    const [present] = await rowsOf<{ mark: string | null }>(own, sql, [intoSchema]);
    if (present && (!copy || present.mark !== markOf(task)))
      throw new Error(`${place} exists, and nothing is overwritten. Name a new schema`);
    if (!copy) return { message: `The name of ${place} is free` };
    // After a failover or a restart, all may have been done already.
    const findings = present ? await commitMarked(own, task, []).then(() => []) : await fill(context, copy, own, task);
    const more = findings.length > MOST_FINDINGS ? [`${findings.length - MOST_FINDINGS} more are not listed`] : [];
    return {
      message: `${task.tables.length === 1 ? `Table ${task.tables[0]} is` : "The tables are"} in ${place}`,
      findings: [...findings.slice(0, MOST_FINDINGS), ...more].map((finding) => finding.slice(0, 1000)),
    };
  };
  await withSession(live, dropUnfinished, signal);
  try {
    return await withSession(live, work, signal);
  } catch (error) {
    // What a server that has stopped cannot drop now, the next run does.
    await withSession(live, dropUnfinished).catch(() => undefined);
    throw error;
  }
}

async function dropUnfinished(own: Session): Promise<void> {
  const sql = `select from pg_namespace where nspname = $1 and nspowner in ${SUPERUSERS}`;
  if ((await rowsOf(own, sql, [UNFINISHED])).length === 0) return;
  await own.query("select pg_terminate_backend(pid) from pg_stat_activity where application_name = $1", [UNFINISHED]);
  await own.query(`drop schema ${identifier(UNFINISHED)} cascade`);
}

/** Answers with the findings. */
function fill(context: TablesContext, copy: pg.ClientConfig, own: Session, task: TablesTask): Promise<string[]> {
  const { installation, signal, onProgress } = context;
  const [schema, target] = [identifier(UNFINISHED), identifier(task.intoSchema)];
  const settings = { ...superuserSettings(majorOf(installation)), ...BRIEF_LOCKS, ...PORTABLE_TEXT };
  const login = { ...copy, user: "postgres", database: task.database, options: asOptions(settings) };

  const work = async (from: Session): Promise<string[]> => {
    const tables = await pastTables(from, task.tables);
    const isPublished = (await rowsOf(own, "select from pg_publication where puballtables")).length > 0;
    const sizes = tables.map(({ bytes }) => bytes);
    await requireRoom(
      context,
      own,
      sizes.reduce((sum, bytes) => sum + bytes, isPublished ? Math.max(...sizes) : 0),
    );
    await own.query(`create schema ${schema}`);
    const findings: string[] = [];
    const onFinding = (finding: string): void => void findings.push(finding);
    const owners = new Set<string>();
    for (const table of tables) {
      onProgress(`Copying ${table.label}, which has ${mebibytes(table.bytes)} with its indexes`);
      const sql = "select rolsuper as superuser from pg_roles where rolname = $1";
      const [role] = await rowsOf<{ superuser: boolean }>(own, sql, [table.owner]);
      if (!role) onFinding(`${table.label} belongs to postgres, as the role ${table.owner} no longer exists`);
      const maker = role && !role.superuser ? table.owner : undefined;
      owners.add(identifier(maker ?? "postgres"));
      if (maker !== undefined) await own.query(`grant usage, create on schema ${schema} to ${identifier(maker)}`);
      const load = {
        table,
        into: `${schema}.${identifier(table.name)}`,
        asSuperuser: maker === undefined,
        isPublished,
        onFinding,
      };
      await asMaker(context, own, { database: task.database, maker }, (to) => loadTable({ from, to }, load));
    }
    // A schema's owner can drop what is in it.
    const [only] = owners.size === 1 ? owners : [];
    await commitMarked(own, task, [
      `alter schema ${schema} rename to ${target}`,
      only ? `alter schema ${target} owner to ${only}` : `revoke create on schema ${target} from ${[...owners].join()}`,
    ]);
    return findings;
  };
  const patient = { keepAlive: true, keepAliveInitialDelayMillis: 10_000, connectionTimeoutMillis: 30_000 };
  return withSession({ ...login, ...patient }, work, signal);
}

/** The one commit that waits for a standby, and so for all before it. */
async function commitMarked(own: Session, task: TablesTask, statements: string[]): Promise<void> {
  const mark = `comment on schema ${identifier(task.intoSchema)} is ${literal(markOf(task))}`;
  await own.query(["begin", "set local synchronous_commit = on", ...statements, mark, "commit"].join("; "));
}

/** Logged in as `maker`, or with none as the superuser. */
async function asMaker(
  { installation, signal, admit }: TablesContext,
  own: Session,
  { database, maker }: { database: string; maker?: string },
  work: (session: Session) => Promise<void>,
): Promise<void> {
  const base = (maker === undefined ? superuserSettings : ownSettings)(majorOf(installation));
  const settings = { ...base, ...BRIEF_LOCKS, ...PORTABLE_TEXT };
  const login = {
    ...localLogin(installation, { user: maker ?? "postgres", database }, settings),
    application_name: UNFINISHED,
  };
  if (maker === undefined) return withSession(login, work, signal);
  return usingSession(await logIn(own, login, admit), work, signal);
}

async function requireRoom({ installation }: TablesContext, own: Session, packedBytes: number): Promise<void> {
  const [volume, wal] = await Promise.all([volumeOf(installation.data), volumeOf(walDirectory(installation))]);
  const sql = "select pg_size_bytes(current_setting('max_wal_size'))::float8 as bytes";
  const { bytes } = await rowOf<{ bytes: number }>(own, sql);
  const lack = firstWithoutRoom([{ name: "", bytes: 0, packedBytes, volume }], { volume: wal.id, bytes });
  if (!lack) return;
  throw new Error(
    `the tables need ${mebibytes(lack.neededBytes)} on the primary's volume, which has ${mebibytes(lack.freeBytes)} free. Raise storage.size`,
  );
}
