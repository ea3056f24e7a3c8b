// Each script runs once. The record that it ran is in its own transaction, so no failover or restore can part the two.
import type pg from "pg";
import { SUPERUSER } from "../../../wire/pod.ts";
import { entryName, type ScriptInput } from "../../../wire/sql.ts";
import { BRIEF_LOCKS, hangUp, localLogin, rowOf, rowsOf, withSession, type Session } from "../session.ts";
import { majorOf, unhindered, UNRECORDED } from "../session-settings.ts";
import type { Pass } from "./apply.ts";
import { isRejection, managedServer, Obstacle, UNTRACKED } from "./attempts.ts";
import { refuseForeignCodeInScript } from "./foreign-code.ts";
import { Granted } from "./granted.ts";
import { logIn, type Admit } from "./login.ts";
import { SUPERUSERS } from "./own-schema.ts";
import { Restores } from "./restores.ts";
import { BEGUN, FINISHED, QUIETEN, ScriptRecords, type Run } from "./script-records.ts";
import { statementsOf } from "./statements.ts";

const NOT_IN_TRANSACTION = "25001";

type Script = ScriptInput & { sql: string };

export interface ScriptPass extends Pass {
  admit: Admit;
  onRun: (entry: string) => void;
}

/** A script may build on those before it, so one that fails holds up the later ones of its database, and no others. */
export async function runScripts(pass: ScriptPass): Promise<void> {
  const { installation, attempts } = pass;
  const { scripts = [] } = pass.sql;
  if (scripts.length === 0) return;
  await withSession(managedServer(installation), async (session) => {
    const granted = await Granted.read(session, attempts);
    const runs = new Map<string, Map<string, Run>>();
    const blocked = new Set<string>();
    const restores = await Restores.read(session, pass);
    for (const script of scripts) {
      const { name, database, sql } = script;
      if (blocked.has(database) || restores.postpones(database)) continue;
      const records = new ScriptRecords(database, { installation, granted, attempts });
      const entry = entryName("script", name);
      const done = await attempts.make(entry, async () => {
        if (!runs.has(database)) runs.set(database, await records.read());
        const earlier = runs.get(database)?.get(name);
        if (earlier?.finished) return;
        if (earlier) throw halfRun(script, earlier.error ?? "it was interrupted");
        if (typeof sql !== "string") throw new Obstacle(sql.cause, sql.remedy);
        await run(pass, records, { ...script, sql }).finally(async () => runs.set(database, await records.read()));
        pass.onRun(entry);
      });
      if (!done) blocked.add(database);
    }
  });
}

async function run(pass: ScriptPass, records: ScriptRecords, script: Script): Promise<void> {
  const session = await records.asSuperuser((own) => sessionFor(pass, own, script));
  try {
    const { pid } = await rowOf<{ pid: number }>(session, "select pg_catalog.pg_backend_pid() as pid");
    const quiet = { ...UNRECORDED, ...UNTRACKED, ...(script.secret && { log_min_messages: "panic" }) };
    await records.asSuperuser((own) => records.entrust(own, { name: script.name, pid }, quiet));
    await session.query(QUIETEN);
    if (!(await runWhole(session, records, script))) await runPiecemeal(session, records, script);
  } finally {
    hangUp(session);
  }
}

/** A row for a superuser. It says whether `$user` on the search path would be a schema that another role has made. */
const AS_SUPERUSER = `select exists (select from pg_namespace where nspname = $1 and nspowner not in ${SUPERUSERS}) as "isNameTaken"
  from pg_roles where rolname = $1 and rolsuper`;

async function sessionFor({ installation, admit }: ScriptPass, own: Session, script: Script): Promise<Session> {
  const { role: user = SUPERUSER, database } = script;
  const [superuser] = await rowsOf<{ isNameTaken: boolean }>(own, AS_SUPERUSER, [user]);
  if (superuser) await refuseForeignCodeInScript(own, script);
  const settings = {
    ...unhindered(majorOf(installation)),
    ...BRIEF_LOCKS,
    search_path: superuser?.isNameTaken ? "public" : '"$user", public',
    // Clients must not see what a failover could still undo.
    synchronous_commit: "on",
  };
  return logIn(
    own,
    localLogin(installation, { user, database }, settings),
    user === SUPERUSER ? () => undefined : admit,
  );
}

/** Answers false, with nothing changed, if it has a statement that cannot run in a transaction. */
async function runWhole(session: Session, records: ScriptRecords, script: Script): Promise<boolean> {
  await session.query(`begin; ${BEGUN}`);
  try {
    await session.query(script.sql);
    await session.query(`${FINISHED}; commit`);
    return true;
  } catch (error) {
    if (!isRejection(error)) throw error;
    await session.query("rollback");
    const why = explain(error, script);
    const hadOwnCommit = await records.noteError(script.name, why);
    if (hadOwnCommit) throw halfRun(script, why);
    if (error.code === NOT_IN_TRANSACTION) return false;
    const remedy = "correct or remove it. It changed nothing and is tried again; later scripts there wait for it";
    throw new Obstacle(why, remedy);
  }
}

/** For the likes of CREATE DATABASE. The record comes first, so that it says so if the script is cut short. */
async function runPiecemeal(session: Session, records: ScriptRecords, script: Script): Promise<void> {
  await session.query(BEGUN);
  let done = "";
  for (const statement of statementsOf(script.sql)) {
    try {
      await session.query(statement);
    } catch (error) {
      if (!isRejection(error)) throw error;
      await session.query("rollback");
      const why = explain(error, script, done);
      await records.noteError(script.name, why);
      throw halfRun(script, why);
    }
    done += statement;
  }
  await session.query(`begin; ${FINISHED}; commit`);
}

function halfRun({ database }: ScriptInput, why: string): Obstacle {
  return new Obstacle(
    `${why}. Part of it may be committed, so it is not run again`,
    `see what it did in database ${database}, and put what is left in its place, under a new name`,
  );
}

/** `done` is the part of the script that comes before the text that was sent. */
function explain({ message, code, position }: pg.DatabaseError, { sql, secret }: Script, done = ""): string {
  const before = [...sql].slice(0, [...done].length + Number(position) - 1);
  const line = position ? ` in line ${before.filter((character) => character === "\n").length + 1}` : "";
  return secret ? `it failed with SQLSTATE ${code}${line}` : `${message}${line}`;
}
