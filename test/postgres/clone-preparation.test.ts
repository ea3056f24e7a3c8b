import { afterEach, beforeEach, expect, test } from "vitest";
import { prepareClone } from "../../src/drivers/postgres/clones/prepare.ts";
import { Obstacle } from "../../src/drivers/postgres/objects/attempts.ts";
import { localServer, withSession } from "../../src/drivers/postgres/session.ts";
import type { ScriptInput } from "../../src/wire/sql.ts";
import { exec } from "../../src/drivers/system/programs.ts";
import { LocalPostgres } from "./local.ts";
import { valueOf } from "./primary.ts";
import { useVersion } from "./site.ts";

useVersion(17);

let local: LocalPostgres;
beforeEach(async () => {
  local = await LocalPostgres.create("17");
  const session = await local.start({ max_prepared_transactions: "2" });
  await session.query(`create table people as select 'secret' as email from generate_series(1, 100); analyze people;
    create role outsider login password 'theirs';
    create subscription feed connection 'host=127.0.0.1 port=1 password=theirs' publication p with (connect = false);
    create foreign data wrapper w; create server s foreign data wrapper w;
    create user mapping for outsider server s options (user 'u', password 'theirs')`);
  await session.query("begin; insert into people values ('secret'); prepare transaction 'late'");
  await local.stop();
});
afterEach(() => local.remove());

function prepare(...texts: ScriptInput["sql"][]) {
  const scripts = texts.map((sql, at) => ({ name: `script ${at}`, database: "postgres", sql }));
  const { installation } = local;
  const signal = new AbortController().signal;
  const sql = { roles: [], databases: [], scripts };
  return prepareClone({
    installation,
    version: 17,
    parameters: {},
    sql,
    signal,
    onStopped: () => undefined,
    beforeScripts: async () => {},
  });
}

test("no password, sample or prepared row is left, and a script runs though the source has run its name", async () => {
  await prepare("select 1");
  await prepare("update people set email = 'masked'");

  const session = await local.start();
  const answers = {
    "select string_agg(distinct email, ',') from people": "masked",
    "select most_common_vals::text from pg_stats where tablename = 'people'": "{masked}",
    "select count(*) from pg_prepared_xacts": "0",
    "select count(rolpassword) from pg_authid": "0",
    "select subconninfo from pg_subscription": "",
    "select umoptions::text from pg_user_mapping": "{user=u}",
  };
  for (const [query, answer] of Object.entries(answers)) expect(await valueOf(session, query), query).toBe(answer);
});

test("no file has what a script has updated, deleted or dropped, or a password of the source", async () => {
  const session = await local.start({ max_prepared_transactions: "2" });
  await session.query(`create table cards (n int, number text); insert into cards values (1, 'swordfish');
    create table notes (body text primary key); insert into notes values ('swordfish'), ('plain');
    create table mails as select 'swordfish' as email from generate_series(1, 100); analyze;
    select lo_from_bytea(7, 'swordfish'); alter subscription feed connection 'password=swordfish'`);
  await local.stop();
  const files = () => exec(["grep", "-rl", "swordfish", local.installation.data]).catch(() => "");
  expect(await files()).toMatch(/pg_wal/);

  await prepare(
    "update mails set email = 'masked'; alter table cards drop number",
    "delete from notes where body <> 'plain'; select lo_unlink(7)",
  );
  expect(await files()).toBe("");
  expect(await valueOf(await local.start(), "select string_agg(body, ',') from notes")).toBe("plain");
});

test("a database that allows no connections loses its passwords too, and stays closed", async () => {
  await (await local.start({ max_prepared_transactions: "2" })).query("create database shut");
  await withSession(localServer(local.installation, "shut"), (session) =>
    session.query(`create foreign data wrapper w; create server s foreign data wrapper w;
      create user mapping for outsider server s options (password 'swordfish')`),
  );
  await withSession(localServer(local.installation), (own) => own.query("alter database shut allow_connections false"));
  await local.stop();

  await prepare();
  expect(await exec(["grep", "-rl", "swordfish", local.installation.data]).catch(() => "")).toBe("");
  const closed = "select string_agg(datname, ',' order by datname) from pg_database where not datallowconn";
  expect(await valueOf(await local.start(), closed)).toBe("shut,template0");
});

test("a script that fails, or whose text is missing, fails the clone", async () => {
  await expect(prepare("select 1", "select 1 / 0")).rejects.toThrow(/script 1.*division by zero/);
  await expect(prepare({ cause: "no ConfigMap", remedy: "make it" })).rejects.toThrow(Obstacle);
});
