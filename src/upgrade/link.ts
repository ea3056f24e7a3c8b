// The replication from the live side to the other: publications and slots here, and subscriptions there.
import { setTimeout as sleep } from "node:timers/promises";
import { changedObjects, definitionsOf, refuseDdl, type Definitions } from "../drivers/postgres/logical/ddl.ts";
import { someOf, type Hindrance } from "../drivers/postgres/logical/obstacles.ts";
import { commitMark, publish, slotsOf } from "../drivers/postgres/logical/publisher.ts";
import { majorOfServer } from "../drivers/postgres/logical/remote.ts";
import { redirect, subscribe, subscriptionOf } from "../drivers/postgres/logical/subscriber.ts";
import { LagMeter, LOOK_EVERY_MS, WorkerWatch } from "../drivers/postgres/logical/watch.ts";
import { connectionString, identifier } from "../drivers/postgres/quote.ts";
import { databasesOf, rowOf, type Session } from "../drivers/postgres/session.ts";
import { dropOwnSlots, dropOwnSubscriptions } from "../drivers/postgres/upgrade/removal.ts";
import { OWN, stateCreation } from "../drivers/postgres/upgrade/state.ts";
import { formatLsn } from "../wire/position.ts";
import { UPGRADE_IDENTITY } from "../wire/sides.ts";
import { publishedTables } from "./contents.ts";
import { inDatabase, type Primary, type Run } from "./run.ts";
import { endBackgroundWorkers } from "./writers.ts";

const GUARD = {
  name: OWN,
  exempt: OWN,
  refusesRefresh: true,
  message: "an online major upgrade is under way, and logical replication would not carry this to its other side",
  hint: "Finish or cancel the upgrade first.",
};

/** Waits for every transaction that is writing on that side. */
export async function createSlot(session: Session, name: string): Promise<void> {
  await session.query("select pg_create_logical_replication_slot($1, 'pgoutput')", [name]);
}

/** No copy is made before this has ended, so until then it may all be done again. */
export async function publishAll(run: Run, { isFirstTry }: { isFirstTry: boolean }): Promise<void> {
  run.is("Checking", "publishing the tables");
  if (isFirstTry)
    await run.lobby.query(`${stateCreation(run.state)}; create role ${identifier(UPGRADE_IDENTITY)} login superuser`);
  await dropOwnSlots(run.lobby);
  const databases = [];
  for (const name of await databasesOf(run.request.installation)) {
    const isLinked = await inDatabase(run.here, name, async (session) => {
      await refuseDdl(session, GUARD);
      const tables = await publishedTables(session);
      // A statement that queues for a lock would hold up every client behind it.
      await session.query("set lock_timeout = '5s'");
      await publish(session, OWN, tables);
      await noteDefinitions(run.lobby, session);
      return tables.length > 0;
    });
    databases.push({ name, isLinked });
  }
  await run.save({ databases });
  run.is("Checking", "creating the slots, which waits for the transactions that are writing");
  for (const { name, link } of run.databases())
    if (link) await inDatabase(run.here, name, (session) => createSlot(session, link));
  await run.save({ stage: "published" });
}

async function noteDefinitions(lobby: Session, session: Session): Promise<void> {
  const sql = `insert into ${OWN}_state.definitions values ($1, $2) on conflict (database) do update set definitions = $2`;
  await lobby.query(sql, [session.database, await definitionsOf(session, OWN)]);
}

/** A superuser can get past the guard. Definitions differ between versions, so each side is held against its own. */
export async function requireSameSchema(lobby: Session, session: Session, where: string): Promise<void> {
  const query = {
    text: `select definitions from ${OWN}_state.definitions where database = $1`,
    values: [session.database],
  };
  const { definitions } = await rowOf<{ definitions: Definitions }>(lobby, query);
  const changed = changedObjects(definitions, await definitionsOf(session, OWN));
  if (changed.length > 0)
    throw new Error(`the schema of database ${session.database} has changed ${where}: ${someOf(changed)}. Undo that`);
}

/** The copy was a standby that no commit waited for, so it may have WAL that no member has. */
export async function confirmCopy(run: Run): Promise<void> {
  const { copy } = run.request;
  if (!copy || run.state.stage !== "published" || run.state.turns.length > 0) return;
  // This commit returns only when the standbys have all that went before it.
  if (copy.isOnLineage) await run.save({ start: formatLsn(copy.lsn) });
  run.tell({ copy: { lsn: copy.lsn, isSound: copy.isOnLineage } });
}

/** Subscribes the other side, or points its subscriptions at this primary. */
export async function link(run: Run, other: Primary): Promise<void> {
  const { stage, turns, start } = run.state;
  if (stage === "published" && turns.length > 0) await takeOver(run);
  await inDatabase(other, "postgres", async (lobby) => {
    const major = await majorOfServer(lobby);
    for (const { name, link } of run.databases()) {
      await inDatabase(other, name, async (session) => {
        if (stage === "published" && turns.length === 0) await noteDefinitions(lobby, session);
        if (!link) return;
        const connection = `${run.request.connection} ${connectionString({ dbname: name })}`;
        const present = await subscriptionOf(session, link);
        if (present) return present.connection === connection ? undefined : redirect(session, link, connection);
        // One that was there and is gone has left no word of how far it had come.
        if (stage !== "published") return;
        const tables = (await publishedTables(session)).map((table) => ({ name: table.name }));
        await subscribe(session, major, { name: link, publication: OWN, connection, tables, start });
      });
    }
  });
  if (stage === "published") await run.save({ stage: "linked" });
}

/** What is left of this side's time as the follower. Nothing flows back while a subscription here could return it. */
async function takeOver(run: Run): Promise<void> {
  await endBackgroundWorkers(run.lobby);
  for (const { name } of run.databases()) await inDatabase(run.here, name, dropOwnSubscriptions);
  await commitMark(run.lobby);
}

/** Reports how far behind the other side is, for as long as the program runs. */
export async function watchLink(run: Run, other: Primary | undefined): Promise<never> {
  const there = await other?.connect("postgres");
  const links = run.databases().flatMap(({ name, link }) => (link ? [{ name, link }] : []));
  const [meter, workers] = [new LagMeter(), new WorkerWatch()];
  for (; ; await sleep(LOOK_EVERY_MS)) {
    const slots = (await slotsOf(run.lobby, OWN)).filter((slot) => links.some(({ link }) => link === slot.name));
    const [losses, problems]: [string[], Hindrance[]] = [[], []];
    for (const { name, link } of links) {
      const slot = slots.find((each) => each.name === link);
      const subscription = there && (await subscriptionOf(there, link));
      if (!slot) losses.push(`the slot of database ${name} is gone, as after a failover below PostgreSQL 16`);
      else if (slot.isLost)
        losses.push(`database ${name} has fallen further behind than max_slot_wal_keep_size allows`);
      else if (there && !subscription) losses.push(`the subscription of database ${name} was dropped`);
      else if (subscription && workers.isFailing(link, subscription.worker)) problems.push(cannotApply(name));
    }
    if (losses.length > 0) run.tell({ phase: "Broken", problems: losses.map((cause) => ({ cause, remedy: "" })) });
    else run.tell({ ...meter.read(slots), problems: problems.length > 0 ? problems : undefined });
  }
}

const cannotApply = (database: string): Hindrance => ({
  cause: `the other side cannot apply the changes to database ${database}`,
  remedy: "see the error of the logical replication worker in `howdah logs`, and fix its cause; Howdah retries",
});
