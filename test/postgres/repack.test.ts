// Debian's pg_repack, merged into Debian's server as a pod's init container would do it.
import { join, relative } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { cached } from "../../src/cli/image/cache.ts";
import { compileCommitGuard } from "../../src/cli/image/commit-guard.ts";
import { fromRoot, LIBRARY_DIRECTORY } from "../../src/cli/image/debian.ts";
import { extensionImage } from "../../src/cli/image/extension.ts";
import { unpack } from "../../src/cli/image/oci.ts";
import { postgresImage } from "../../src/cli/image/postgres.ts";
import type { Merged } from "../../src/drivers/postgres/extensions/merged.ts";
import { missingExtensions, usesOf } from "../../src/drivers/postgres/extensions/uses.ts";
import { repack } from "../../src/drivers/postgres/repack/repack.ts";
import { dropAbandoned, install } from "../../src/drivers/postgres/repack/scaffold.ts";
import { exec } from "../../src/drivers/system/programs.ts";
import { imageOf, merge } from "../../src/extensions/merge.ts";
import { LocalPostgres } from "./local.ts";
import { valueOf } from "./primary.ts";
import { wrap } from "./programs.ts";

const MAJOR = 17;
const PATIENTLY = { timeout: 60_000 };

let local: LocalPostgres;
let client: pg.Client;
let merged: Merged;
let said: string[];

beforeAll(async () => {
  local = await LocalPostgres.create(String(MAJOR));
  const { installation, home } = local;
  await unpack(await extensionImage({ name: "pg_repack", major: MAJOR }), imageOf(home, "repack"));
  const debian = await postgresImage(`${MAJOR}-trixie`);
  const root = join(await cached("local-debian", debian.layers, (path) => unpack(debian, join(path, "root"))), "root");
  const [libdir, programs] = [join(root, LIBRARY_DIRECTORY), join(root, `usr/lib/postgresql/${MAJOR}`)];
  const layout = { bindir: join(programs, "bin"), pkglibdir: join(programs, "lib"), libdir };
  const sharedir = join(root, `usr/share/postgresql/${MAJOR}`);
  merged = merge(home, { major: MAJOR, entries: [{ name: "repack" }] }, { ...layout, sharedir });
  installation.programs = join(home, "bin");
  for (const name of ["postgres", "pg_repack"])
    await wrap(fromRoot(root, relative(root, join(merged.programs, name))), join(installation.programs, name));
  const guard = join(home, "guard.so");
  await compileCommitGuard(MAJOR, guard);
  client = await local.start({ autovacuum: "off", wal_level: "logical", shared_preload_libraries: guard });
  await client.query("create role app");
});
afterAll(() => local.remove());

beforeEach(async () => {
  said = [];
  await client.query(`drop schema public cascade; create schema public; grant all on schema public to app;
    drop publication if exists everything;
    create table "Odd; name" (n int primary key, filler text);
    insert into "Odd; name" select n, repeat('x', 200) from generate_series(1, 40000) as n;
    delete from "Odd; name" where n % 10 > 0`);
});

function run(tables?: string[], signal = new AbortController().signal) {
  const onProgress = (message: string) => void said.push(message);
  const context = { installation: local.installation, signal, onProgress, onBytes: () => undefined };
  return repack(context, { databases: ["postgres"], tables });
}

const size = async () => Number(await valueOf(client, `select pg_total_relation_size('"Odd; name"')`));
const leftOvers = async () =>
  Number(
    await valueOf(
      client,
      "select (select count(*) from pg_trigger) + count(*) from pg_namespace where nspname = 'repack'",
    ),
  );

/** Starts a repack, and lets it come as far as the wait for an older transaction. */
async function heldUp(signal?: AbortSignal) {
  const holder = await local.connect();
  onTestFinished(() => holder.end());
  await holder.query("begin; select txid_current()");
  const running = run(undefined, signal);
  const waits = expect.poll(() => said.at(-1), PATIENTLY).toMatch(/waiting for the transaction of process \d+/);
  await Promise.race([running, waits]);
  return { holder, running };
}

test("it shrinks a table, keeps what is written meanwhile, and leaves nothing behind", async () => {
  const before = await size();
  const { holder, running } = await heldUp();
  await client.query(
    `insert into "Odd; name" values (-1); delete from "Odd; name" where n = 10; update "Odd; name" set n = -2 where n = 20`,
  );
  await holder.end();
  expect((await running).message).toMatch(/^Repacked 1 table, from 1\d MiB to [12] MiB$/);
  expect(await size()).toBeLessThan(before / 5);
  expect(await valueOf(client, `select count(*) || ' ' || sum(n) filter (where n < 30) from "Odd; name"`)).toBe(
    "4000 -3",
  );
  expect(await leftOvers()).toBe(0);
});

test("one that is cancelled takes its trigger away", async () => {
  const cancel = new AbortController();
  const { holder, running } = await heldUp(cancel.signal);
  expect(await leftOvers()).toBe(2);
  cancel.abort(new Error("cancelled"));
  await expect(running).rejects.toThrow();
  expect(await leftOvers()).toBe(0);
  await holder.end();
});

test("a table that stays locked fails it, and no session is ended", async () => {
  const holder = await local.connect();
  await holder.query(`begin; select from "Odd; name" limit 1`);
  await expect(run()).rejects.toThrow(/Repacked 0 tables.*Odd; name.* other sessions kept it locked/);
  await holder.query("commit");
  await holder.end();
  expect(await leftOvers()).toBe(0);
});

test("a partitioned table stands for its partitions", async () => {
  await client.query(`create table parts (n int primary key) partition by hash (n);
    create table part0 partition of parts for values with (modulus 2, remainder 0);
    create table part1 partition of parts for values with (modulus 2, remainder 1)`);
  expect((await run(["parts", "public.Odd; name"])).message).toMatch(/^Repacked 3 tables/);
});

test.each([
  [`alter table "Odd; name" drop constraint "Odd; name_pkey"`, "it has no primary key"],
  ["create publication everything for all tables", "publication everything would send"],
  [
    `set role app; create function twice(int) returns int immutable language sql as 'select 2 * $1'; reset role;
     create index on "Odd; name" (twice(n))`,
    "would run code of app as the superuser",
  ],
])("after `%s` it leaves the table alone, and fails if that was named", async (sql, why) => {
  await client.query(sql);
  const before = await size();
  expect((await run()).findings).toEqual([expect.stringContaining(why)]);
  await expect(run(["Odd; name"])).rejects.toThrow(why);
  expect(await size()).toBe(before);
});

test.each([
  [
    "a function",
    `create function same(int) returns int immutable language plpgsql as
       $$ begin if current_user <> 'app' then perform lo_create(7); end if; return $1; end $$;
     create index on "Odd; name" (same(n))`,
  ],
  [
    "a domain",
    `create domain same as int check (case when current_user = 'app' then true else lo_create(0) > 0 end);
     create index on "Odd; name" ((n::same))`,
  ],
])("an index on %s that the owner adds after the check is not run as the superuser", async (_, sql) => {
  await client.query(`alter table "Odd; name" owner to app`);
  const owner = await local.connect();
  onTestFinished(() => owner.end());
  await owner.query(`begin; set role app; ${sql}`);
  const running = run().catch(String);
  await expect.poll(() => valueOf(client, "select bool_or(not granted) from pg_locks"), PATIENTLY).toBe(true);
  await owner.query("commit");
  expect(await running).toMatch(/Repacked 0 tables.* would run .* as the superuser/);
  expect(await valueOf(client, "select count(*)::int from pg_largeobject_metadata")).toBe(0);
  expect(await leftOvers()).toBe(0);
});

test("it begins only if every copy has room, going by fresh statistics", async () => {
  // A sparse segment counts for the size of a relation, and is never read.
  const inflate = async (relation: string) => {
    const file = await valueOf(
      client,
      `select pg_relation_filepath(${relation}) from pg_class where relname = 'Odd; name'`,
    );
    await exec(["truncate", "--size=8T", join(local.installation.data, `${String(file)}.1`)]);
  };
  await inflate("oid");
  expect((await run()).message).toMatch(/^Repacked 1 table/);

  await inflate("reltoastrelid");
  said = [];
  await expect(run()).rejects.toThrow(/Odd; name" in postgres needs about \d+ MiB .* so nothing was begun/);
  expect(said.join()).not.toMatch(/Repacking/);
});

test.each(["", `drop table "Odd; name" cascade`])(
  "what a repack has left in a copy is removed, after `%s`",
  async (sql) => {
    await install(client);
    const steps = await client.query("select create_pktype, create_log, create_trigger from repack.tables");
    await client.query([...Object.values(steps.rows[0]), sql].join(";"));
    expect(await missingExtensions(local.installation)).toEqual({ missing: [], withRepack: ["postgres"] });
    await dropAbandoned(local.installation, "postgres");
    expect(await leftOvers()).toBe(0);
  },
);

test("it gives up before a slot loses WAL", async () => {
  await client.query("alter system set max_slot_wal_keep_size = '64MB'");
  await client.query("select pg_reload_conf(), pg_create_physical_replication_slot('slow', true)");
  onTestFinished(async () => void (await client.query("select pg_drop_replication_slot('slow')")));
  const { holder, running } = await heldUp();
  const outcome = running.catch(String);
  while (await valueOf(client, "select safe_wal_size > 2 ^ 23 from pg_replication_slots"))
    await client.query("select txid_current(), pg_switch_wal()");
  expect(await outcome).toMatch(/slot slow was about to lose WAL/);
  await holder.end();
  expect(await leftOvers()).toBe(0);
});

test("an extension whose files are gone is found", async () => {
  await client.query("create extension hstore; update pg_extension set extname = 'gone' where extname = 'hstore'");
  expect((await missingExtensions(local.installation)).missing).toEqual([{ database: "postgres", name: "gone" }]);
});

test("a table that does not exist is an error", async () => {
  await expect(run(["public.absent"])).rejects.toThrow("there is no table public.absent in postgres");
});

test("a database that allows no connections is presumed to use every file that would go", async () => {
  const uses = (staying: string[]) => usesOf(local.installation, merged, { staying, parameters: {} });
  await client.query("create database closed allow_connections false");
  try {
    expect(await uses([])).toEqual(
      ["pg_repack.control", "pg_repack.so"].map((file) => ({
        entry: "repack",
        file,
        by: "database closed",
        isPresumed: true,
      })),
    );
    expect(await uses(["repack"])).toEqual([]);
  } finally {
    await client.query("drop database closed");
  }
});

test("the user's own extension stays, and is found to be in use", async () => {
  const uses = (staying: string[], parameters = {}) => usesOf(local.installation, merged, { staying, parameters });
  expect(await uses([])).toEqual([]);
  expect(await uses([], { session_preload_libraries: "auto_explain, $libdir/pg_repack" })).toEqual([
    { entry: "repack", file: "pg_repack.so", by: "the parameter session_preload_libraries" },
  ]);
  await client.query("create extension pg_repack");
  await run();
  expect((await uses([])).map(({ file, by }) => `${file} ${by}`)).toEqual([
    "pg_repack.control database postgres",
    "pg_repack.so database postgres",
  ]);
  expect(await uses(["repack"])).toEqual([]);
});
