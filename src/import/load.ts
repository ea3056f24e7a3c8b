// The second stage: the rows and the indexes of each database, and for an online import the replication.
import { setTimeout as sleep } from "node:timers/promises";
import type { ImportedDatabase } from "../drivers/postgres/import/state.ts";
import { createSlot, dropSlot, enterSnapshot, exportSnapshot } from "../drivers/postgres/logical/publisher.ts";
import { publish, slotsOf, type Snapshot } from "../drivers/postgres/logical/publisher.ts";
import { redirect, subscribe, subscriptionOf } from "../drivers/postgres/logical/subscriber.ts";
import type { Table } from "../drivers/postgres/logical/tables.ts";
import { copyUnreplicated } from "../drivers/postgres/logical/unreplicated.ts";
import { rowOf } from "../drivers/postgres/session.ts";
import { startLanes } from "../drivers/system/lanes.ts";
import { ProgressMeter } from "../wire/meter.ts";
import { copiedTables, noteCopied, pendingSteps, requireSameSchema, takeStep, type PendingStep } from "./records.ts";
import { copyTables } from "./rows.ts";
import type { Run } from "./run.ts";
import type { Stage } from "./steps.ts";
import { requireSlot } from "./stream.ts";

const TELL_EVERY_MS = 500;
const CATCH_UP_LOOK_MS = 200;
/** The moment of the tables that were copied as the slot itself began. */
const SLOT_START = "";
/** No table has this name. Its record says that a dump has all data, and that the source is no longer needed. */
const ALL = "";

const bytesOf = (tables: Table[]): number => tables.reduce((sum, { bytes }) => sum + bytes, 0);

/** Copies tables, and says how far that is over all databases. */
class Copier {
  readonly #run: Run;
  readonly #meter = new ProgressMeter();
  readonly #bytes = { doneBytes: 0, totalBytes: 0 };

  private constructor(run: Run) {
    this.#run = run;
  }

  static async begin(run: Run): Promise<Copier> {
    const copier = new Copier(run);
    for (const database of run.state.databases) copier.#bytes.totalBytes += bytesOf(await run.loggedTables(database));
    return copier;
  }

  skip(tables: Table[]): void {
    this.#bytes.doneBytes += bytesOf(tables);
  }

  async copy(database: ImportedDatabase, tables: Table[], snapshot: Snapshot, moment: string): Promise<void> {
    const run = this.#run;
    run.is("Copying", `copying the rows of database ${database.name}`);
    const tell = (): void => {
      this.#meter.note("import", { ...this.#bytes });
      run.tell({ progress: this.#meter.read() });
    };
    tell();
    const timer = setInterval(tell, TELL_EVERY_MS);
    const onBytes = (count: number): void => void (this.#bytes.doneBytes += count);
    await copyTables(run, { database, tables, snapshot, moment, onBytes }).finally(() => clearInterval(timer));
    run.tell({ progress: undefined });
  }
}

async function takeSteps(run: Run, { into }: ImportedDatabase, ...stages: Stage[]): Promise<void> {
  for (const stage of stages) {
    const waiting = await run.local(into, (session) => pendingSteps(session, stage));
    const what =
      { build: "building indexes", analyze: "gathering statistics" }[stage as string] ?? "adding constraints";
    const total = waiting.length;
    let done = 0;
    const lane = (queue: Iterable<PendingStep>): Promise<void> =>
      run.local(into, async (session) => {
        for (const step of queue) {
          // In twentieths, as each new text is a write to the API server.
          if (done % Math.ceil(total / 20) === 0)
            run.is("Indexing", `${what} in database ${into}, ${done} of ${total} done`);
          await takeStep(session, step);
          done++;
        }
      });
    const lanes = stage === "build" || stage === "analyze" ? run.request.jobs : 1;
    await Promise.all(startLanes(lanes, waiting, lane));
  }
}

/** A database's tables all show one moment. So a copy that was cut short goes on only if nothing was written since. */
export async function dumpDatabases(run: Run): Promise<void> {
  const copier = await Copier.begin(run);
  for (const database of run.state.databases) {
    const copied = await run.local(database.into, copiedTables);
    const tables = await run.loggedTables(database);
    if (copied.has(ALL)) copier.skip(tables);
    else {
      const snapshot = await exportSnapshot(run.remote, database.name);
      await run.paired(database, async (pair) => {
        await enterSnapshot(pair.from, snapshot);
        await requireSameSchema(pair);
        const { moment } = await rowOf<{ moment: string }>(pair.from, "select txid_current_snapshot()::text as moment");
        copier.skip(tables.filter(({ name }) => copied.get(name) === moment));
        await copier.copy(
          database,
          tables.filter(({ name }) => copied.get(name) !== moment),
          snapshot,
          moment,
        );
        await copyUnreplicated(pair);
        await noteCopied(pair.to, ALL, moment);
      });
      snapshot.release();
    }
    await takeSteps(run, database, "build", "attach", "finish", "analyze");
  }
}

export async function replicateDatabases(run: Run): Promise<void> {
  const { databases } = run.state;
  const subscribed = new Set<ImportedDatabase>();
  // First, as a new primary lacks the files of the login, and the login may have changed.
  for (const database of databases) {
    const connection = run.connectionTo(database);
    await run.local(database.into, async (session) => {
      const subscription = await subscriptionOf(session, database.link);
      if (subscription) subscribed.add(database);
      if (subscription && subscription.connection !== connection) await redirect(session, database.link, connection);
    });
  }
  if (subscribed.size < databases.length) {
    const copier = await Copier.begin(run);
    for (const database of subscribed) copier.skip(await run.loggedTables(database));
    for (const database of databases) if (!subscribed.has(database)) await replicate(run, database, copier);
  }
  for (const database of databases) {
    await run.local(database.into, async (session) => {
      while (!(await subscriptionOf(session, database.link))?.isConsistent) {
        run.is("Indexing", `catching up in database ${database.into}, before its foreign keys are added`);
        await sleep(CATCH_UP_LOOK_MS);
      }
    });
    await takeSteps(run, database, "finish");
  }
}

/** Tables that are whole are kept. The others are copied from a later snapshot, and skip the changes before that. */
async function replicate(run: Run, database: ImportedDatabase, copier: Copier): Promise<void> {
  const { name, into, link } = database;
  const [tables, earlier] = [await run.loggedTables(database), await run.local(into, copiedTables)];
  const missing = tables.filter((table) => !earlier.has(table.name));
  const isFirst = earlier.size === 0;
  copier.skip(tables.filter((table) => earlier.has(table.name)));
  if (!isFirst) requireSlot(await run.inLobby((session) => slotsOf(session, link)), database);

  if (isFirst || missing.length > 0) {
    run.is("Copying", `waiting for the source's open transactions to end, before it can copy database ${name}`);
    await run.remote.with(name, async (session) => {
      await dropSlot(session, isFirst ? link : `${link}_more`);
      if (isFirst) await publish(session, link, tables);
    });
    const snapshot = await createSlot(run.remote, name, { slot: isFirst ? link : `${link}_more`, temporary: !isFirst });
    await copier.copy(database, missing, snapshot, isFirst ? SLOT_START : (snapshot.lsn ?? ""));
    snapshot.release();
  }

  const moments = await run.local(into, copiedTables);
  const isConsistent = new Set(moments.values()).size <= 1;
  await takeSteps(run, database, "build", "attach", ...(isConsistent ? (["finish"] as const) : []), "analyze");
  const subscription = {
    name: link,
    connection: run.connectionTo(database),
    tables: tables.map((table) => ({ name: table.name, lsn: moments.get(table.name) || undefined })),
  };
  await run.local(into, (session) => subscribe(session, run.request.installation.major, subscription));
}
