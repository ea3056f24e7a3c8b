// Logical dumps into a store, and back out of it by stock pg_restore.
import { execFile } from "node:child_process";
import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, type TestContext } from "vitest";
import { waitFor } from "../../src/cli/sandbox/wait.ts";
import { fetchDump } from "../../src/drivers/dumps/fetch.ts";
import { DUMPS_FOLDER, folderOf, ROLES } from "../../src/drivers/dumps/layout.ts";
import { whileHeld } from "../../src/drivers/dumps/locks.ts";
import { findDump } from "../../src/drivers/dumps/stored.ts";
import { PgBackRest, pgBackRestIn } from "../../src/drivers/pgbackrest/pgbackrest.ts";
import { toolDirectory } from "../../src/drivers/postgres/installation.ts";
import { asClient, run } from "../../src/drivers/postgres/process/tools.ts";
import { connectionString, identifier } from "../../src/drivers/postgres/quote.ts";
import { localServer, withSession } from "../../src/drivers/postgres/session.ts";
import { processesIn, procFile } from "../../src/drivers/system/processes.ts";
import { exec } from "../../src/drivers/system/programs.ts";
import type { Destination } from "../../src/wire/backups.ts";
import type { DumpOrders } from "../../src/wire/dumps.ts";
import { assist } from "./assisted.ts";
import type { LocalPostgres } from "./local.ts";
import { valueOf } from "./primary.ts";
import { Site, useVersion } from "./site.ts";

const ODD = `a b/..="é`;
const MIB = 2 ** 20;

const sqlIn = ({ installation }: LocalPostgres, database: string, sql: string) =>
  withSession(localServer(installation, database), (session) => valueOf(session, `set search_path = public; ${sql}`));

const rowsOf = (table: string, count: number) =>
  `create table ${table} as select id, repeat(md5(id::text), 30) as text from generate_series(1, ${count}) id;`;

const sumOf = (table: string) => `(select count(*) || ' ' || sum(hashtext(t::text)) from ${table} t)`;

const dumpersOf = ({ installation }: LocalPostgres) =>
  processesIn(toolDirectory(installation)).filter((pid) => procFile(pid, "comm") === "pg_dump");

describe.each([17, 13, 18])("PostgreSQL %i", (major) => {
  useVersion(major);

  async function cluster(context: TestContext, more?: Partial<Destination>) {
    const site = Site.of(major, context);
    const store = await site.store();
    const destination = store.destination({ dumps: { keep: 2, requests: [] }, ...more });
    const primary = await site.primary({ destinations: [destination], writer: "abc" }, { wal_keep_size: "1GB" });
    await primary.local.bring("dump");
    await primary.backedUp();
    const order = (orders: Partial<DumpOrders>) =>
      primary.order({ destinations: [{ ...destination, dumps: { keep: 2, requests: [], ...orders } }] });

    async function dump(id: string, databases?: string[]) {
      order({ requests: [{ id, databases }] });
      const { dumps } = await primary.until(({ dumps }) => dumps?.taken.at(-1)?.request?.id === id);
      order({});
      return dumps!.taken.at(-1)!;
    }

    async function fetch(label: string) {
      const { installation, home } = primary.local;
      const config = `--config=${new PgBackRest(installation, destination, DUMPS_FOLDER).configure()}`;
      const options = { encoding: "buffer", maxBuffer: Infinity } as const;
      const read = async (args: string[]) =>
        (await promisify(execFile)(pgBackRestIn(installation.toolkit), [config, ...args], options)).stdout;
      const found = await findDump(read, label);
      if (found.is !== "whole") throw new Error(`the dump is ${found.is}`);
      const folder = join(home, "fetched");
      await rm(folder, { recursive: true, force: true });
      await mkdir(folder);
      await fetchDump(read, found, folder);
      return folder;
    }

    /** Onto a new server, with nothing but PostgreSQL's programs. */
    async function restore(label: string, databases: string[]) {
      const folder = await fetch(label);
      const { local } = await site.primary({});
      const tool = (...argv: string[]) => run(local.installation, argv, asClient(local.installation));
      await tool("psql", `--file=${join(folder, ROLES)}`);
      for (const name of databases) {
        const target = `--dbname=${connectionString({ dbname: "postgres" })}`;
        await tool("pg_restore", "--create", "--exit-on-error", "--jobs=2", target, join(folder, folderOf(name)));
      }
      return local;
    }

    async function standby() {
      const { local } = await site.standby(primary);
      await local.bring("dump");
      const session = await local.connect();
      await session.query("alter system set max_standby_streaming_delay = 0");
      await session.query("select pg_reload_conf()");
      return { local, finished: assist(primary, local) };
    }

    const labels = async () =>
      new Set((await store.files()).flatMap((file) => /\/dumps\/\w+\/([^/]+)\/./.exec(file)?.[1] ?? []));
    return { site, store, primary, order, dump, fetch, restore, standby, labels };
  }

  test("a dump has the roles and every database, is encrypted, and runs none of an owner's code", async (context) => {
    const { store, primary, dump, restore, standby } = await cluster(context, { passphrase: "correct horse" });
    await primary.sql("create role confidential login password 'secret'");
    for (const name of ["app", ODD]) await primary.sql(`create database ${identifier(name)} owner confidential`);
    await sqlIn(primary.local, ODD, "create unlogged table cache as select 'é' as word");
    await sqlIn(
      primary.local,
      "app",
      `set role confidential; ${rowsOf("orders", 2000)} create index on orders (id); create table empty ();
      select lo_from_bytea(0, convert_to(n::text, 'UTF8')) from generate_series(1, 1500) n;
      alter table orders enable row level security; alter table orders force row level security;
      create function trap(oid, int = 0) returns text language plpgsql as 'begin raise ''it ran''; end';
      alter function trap rename to pg_get_userbyid; create policy never on orders using (public.pg_get_userbyid(0, 0) = '');
      alter database app set search_path = public, pg_catalog; alter database app set role = confidential;
      alter database app set client_encoding = 'LATIN1'; alter database app set statement_timeout = 1`,
    );
    const { finished } = await standby();

    const taken = await dump("first");
    expect(taken).toMatchObject({ databases: [ODD, "app", "postgres"], version: major });
    // Only the primary has the rows of an unlogged table.
    expect(finished).toEqual(["dump", "dump"]);
    for (const file of (await store.files()).filter((path) => /piece-|dump\.json/.test(path)))
      expect(await readFile(file, "latin1")).not.toMatch(/confidential|PGDMP|orders|"label"/);

    const copy = await restore(taken.label, ["app", ODD]);
    const facts = `select concat_ws(' ', ${sumOf("orders")}, ${sumOf("pg_largeobject")},
      (select rolpassword from pg_authid where rolname = 'confidential'), (select relowner::regrole from pg_class where relname = 'orders'))`;
    expect(await sqlIn(copy, "app", facts)).toBe(await sqlIn(primary.local, "app", facts));
    expect(await sqlIn(copy, ODD, "select word from cache")).toBe("é");
  });

  if (major === 17)
    test("behind a slow store it takes little room, and no vacuum cancels it or stops replay", async (context) => {
      const { store, primary, dump, restore, standby } = await cluster(context, { compression: "none" });
      const { local, finished } = await standby();
      await primary.sql("create database app");
      const app = (sql: string) => sqlIn(primary.local, "app", sql);
      await app(`${rowsOf("one", 110_000)} ${rowsOf("two", 110_000)} ${rowsOf("queue", 2000)}`);
      const facts = `select concat_ws(' ', ${["one", "two", "queue"].map(sumOf).join(", ")})`;
      const before = await app(facts);

      const held = store.hold("/piece-1-");
      const taken = dump("slow", ["app"]);
      await held.asked();
      await app("delete from queue; update one set text = '' where id < 100");
      await withSession(localServer(primary.local.installation, "app"), (session) =>
        session.query("vacuum public.queue, public.one"),
      );
      await primary.note("after the vacuum");
      const lsn = await primary.sql("select pg_current_wal_flush_lsn()");
      await waitFor("replay", () => sqlIn(local, "postgres", `select pg_last_wal_replay_lsn() >= '${lsn}'`));
      expect(dumpersOf(local).length).toBeGreaterThan(2);
      const used = Number.parseInt(await exec(["du", "-sB1", join(local.home, "dumping")]));
      expect(used).toBeLessThan(140 * MIB);
      held.release();

      const { label, storedBytes } = await taken;
      expect([finished, storedBytes > 200 * MIB]).toEqual([["dump"], true]);
      expect(await sqlIn(await restore(label, ["app"]), "app", facts)).toBe(before);
    });

  if (major === 17)
    test("half a dump is never counted or kept, and retention keeps the newest of each selection", async (context) => {
      const { store, primary, order, dump, fetch, labels } = await cluster(context);
      const first = await dump("first");
      const some = await dump("some", ["postgres"]);
      const second = await dump("second");

      // Its primary dies with all but the manifest stored.
      const held = store.hold("/dump.json");
      order({ requests: [{ id: "cut short" }] });
      await held.asked();
      await primary.endTerm();
      held.forget();
      expect((await labels()).size).toBe(4);
      order({});
      const next = await Site.of(major, context).archive(primary.local, primary.input);
      await waitFor("half a dump to go", async () => (await labels()).size === 3);
      expect((await next.until(({ dumps }) => dumps)).dumps?.taken).toEqual([first, some, second]);

      next.order({
        destinations: [{ ...next.input.destinations[0]!, dumps: { keep: 2, requests: [], due: Date.now() } }],
      });
      const { dumps } = await next.until(({ dumps }) => dumps?.taken[0]?.label === some.label);
      await waitFor("retention", async () => !(await labels()).has(first.label));
      expect([...(await labels())]).toEqual(dumps!.taken.map(({ label }) => label));
      expect(dumps?.count).toBe(3);

      const [piece = ""] = (await store.files()).filter(
        (file) => file.includes(second.label) && file.endsWith("piece-1-0"),
      );
      await exec(["truncate", "--size=-1", piece]);
      await expect(fetch(second.label)).rejects.toThrow("fails its checksum");
      await rm(piece);
      await expect(fetch(second.label)).rejects.toThrow("broken");
    });

  if (major === 17)
    test("a dump that is killed on a standby is taken on the primary, and a cancelled one leaves nothing", async (context) => {
      const { store, primary, order, dump, standby, labels } = await cluster(context, { compression: "none" });
      const { local, finished } = await standby();
      await primary.sql(rowsOf("notes", 130_000));
      let held = store.hold("/piece-1-");
      const taken = dump("killed");
      await held.asked();
      process.kill(dumpersOf(local).at(-1)!, "SIGKILL");
      held.release();
      const { label } = await taken;
      expect([finished, [...(await labels())], dumpersOf(local)]).toEqual([[], [label], []]);

      held = store.hold("/piece-1-");
      order({ requests: [{ id: "cancelled" }] });
      await held.asked();
      order({ requests: [{ id: "mistyped", databases: ["nope"] }] });
      const { dumps } = await primary.until(({ dumps }) => dumps?.failure);
      expect(dumps).toMatchObject({
        count: 1,
        failure: { refused: true, message: expect.stringContaining("no database nope") },
      });
      expect([[...(await labels())], dumpersOf(local)]).toEqual([[label], []]);
      held.forget();
    });

  test("a dump gives way to a statement that has waited for one of its tables", async (context) => {
    const primary = await Site.of(major, context).primary({});
    await primary.note("one");
    let truncated: Promise<unknown> | undefined;
    const work = (_: unknown, signal: AbortSignal) => {
      truncated = sqlIn(primary.local, "postgres", "truncate notes");
      return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason as Error)));
    };
    const options = { signal: new AbortController().signal, giveWayMs: 400 };
    await expect(whileHeld(primary.local.installation, "postgres", work, options)).rejects.toThrow(
      "table public.notes",
    );
    await truncated;
    expect(await primary.sql("select count(*)::int from notes")).toBe(0);
  });
});
