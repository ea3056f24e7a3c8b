// What the spec declares, as the roles that it names then find it: access, scripts and monitoring queries.
import pg from "pg";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { runQuery } from "../../src/drivers/postgres/metrics/query.ts";
import type { DatabaseInput, SqlInput } from "../../src/wire/sql.ts";
import { LocalPostgres } from "./local.ts";
import { askAs, reconcile, VERIFIER } from "./sql.ts";

const ROLES = ["app", "bi", "etl"].map((name) => ({ name, verifier: VERIFIER }));
const QUERY = { name: "q", database: "app", sql: "select 1", labels: [], timeoutMs: 1000 };

describe.each([13, 18])("PostgreSQL %i", (major) => {
  let local: LocalPostgres;
  let admin: pg.Client;

  beforeAll(async () => {
    local = await LocalPostgres.create(String(major));
    admin = await local.start();
  });
  afterAll(() => local.remove());

  beforeEach(async () => {
    await admin.query("drop database if exists app with (force)");
    expect(await declare({})).toEqual([]);
  });

  /** Answers with the causes of the problems. */
  async function declare(access: Partial<DatabaseInput["contents"]>, more: Partial<SqlInput> = {}) {
    const contents = { extensions: [], schemas: [{ name: "sales" }], readers: [], writers: [], ...access };
    const sql = { roles: ROLES, databases: [{ name: "app", owner: "app", contents }], queries: [QUERY], ...more };
    return (await reconcile(local, sql)).problems.map(({ cause }) => cause);
  }
  const as = (user: string, text: string) => askAs(local, user, text);
  const monitor = (sql: string) => runQuery(local.installation, { ...QUERY, sql }, new AbortController().signal);

  test("readers and writers reach the tables that are there, and those that come later", async () => {
    await as("app", "create table early (id serial)");
    expect(await declare({ readers: ["bi"], writers: ["etl"] })).toEqual([]);
    await as("app", "create schema late; create table late.t (id serial); create table sales.orders (id serial)");
    await as("postgres", "create table by_superuser (id serial)");

    for (const table of ["late.t", "sales.orders", "by_superuser", "early"]) {
      await as("etl", `insert into ${table} default values`);
      expect(await as("bi", `select count(*) from ${table}`)).toBe("1");
      await expect(as("bi", `delete from ${table}`)).rejects.toThrow("permission denied");
    }
  });

  test("a writer that becomes a reader keeps its sight, and a reader that is struck off loses it", async () => {
    await as("app", "create table early ()");
    await declare({ readers: ["bi"], writers: ["etl"] });
    await as("app", "create schema late; create table late.t as select");
    expect(await declare({ readers: ["etl"] })).toEqual([]);

    await expect(as("bi", "table early")).rejects.toThrow("permission denied");
    await expect(as("etl", "delete from late.t")).rejects.toThrow("permission denied");
    expect(await as("etl", "select count(*) from late.t")).toBe("1");
  });

  test("default privileges name only the roles that may create in the database, and all go with the reader", async () => {
    const role = (name: string, memberOf: string[] = []) => ({
      name,
      verifier: VERIFIER,
      traits: { attributes: [], memberOf },
    });
    const strangers = Array.from({ length: 20 }, (_, index) => role(`stranger_${index}`));
    const roles = [...ROLES, ...strangers, role("migrator", ["app"]), role("guest")];
    const creators = () =>
      as(
        "postgres",
        "select string_agg(distinct pg_get_userbyid(defaclrole), ' ' order by pg_get_userbyid(defaclrole)) from pg_default_acl",
      );

    expect(await declare({ readers: ["bi"] }, { roles })).toEqual([]);
    expect(await creators()).toBe("app migrator postgres");
    await as("migrator", "create table sales.migrated ()");
    expect(await as("bi", "select count(*) from sales.migrated")).toBe("0");

    await as("app", "grant create on schema sales to guest");
    await declare({ readers: ["bi"] }, { roles });
    expect(await creators()).toBe("app guest migrator postgres");

    await as("app", "revoke create on schema sales from guest");
    await declare({}, { roles });
    expect(await creators()).toBeNull();
  });

  test("a script that fails after a commit of its own is not run again, even once it is corrected", async () => {
    const run = (sql: string) => declare({}, { scripts: [{ name: "e", database: "app", sql }] });
    const insert = "insert into runs default values";
    await as("postgres", "create table runs ()");
    const halfRun = [expect.stringMatching(/division by zero.*not run again/)];

    expect(await run(`${insert}; commit; select 1/0`)).toEqual(halfRun);
    expect(await run(insert)).toEqual(halfRun);
    expect(await as("postgres", "select count(*) from runs")).toBe("1");
    await expect(as("app", "delete from howdah.scripts")).rejects.toThrow("permission denied");
  });

  test.each([
    ["select pg_sleep(600), 1 as n", /statement timeout/],
    ["select 1; commit; drop table orders", /multiple commands/],
    ["select length(set_config('role', 'postgres', false)) as n", /permission denied/],
    ["select count(pg_terminate_backend(pid)) as n from pg_stat_activity where usename = 'app'", /terminate/],
  ])("a monitoring query is refused: %s", async (sql, refusal) => {
    await as("app", "create table orders ()");
    const client = new pg.Client({ host: local.home, user: "app" });
    await client.connect();
    onTestFinished(() => client.end());

    await expect(monitor(sql)).rejects.toThrow(refusal);
    await client.query("table orders");
  });

  test("a monitoring query leaves no large object, which older majors let a read-only transaction make", async () => {
    await Promise.allSettled([monitor("select lo_create(0) as n")]);
    expect(await as("postgres", "select count(*) from pg_largeobject_metadata")).toBe("0");
  });
});
