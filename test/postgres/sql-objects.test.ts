// Howdah's sessions, roles and objects, against what users set, drop and plant.
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import type { Installation } from "../../src/drivers/postgres/installation.ts";
import { vacuum } from "../../src/drivers/postgres/maintenance/maintenance.ts";
import { isLockout, readmitSuperuser } from "../../src/drivers/postgres/objects/own-roles.ts";
import { scratchReader } from "../../src/drivers/postgres/objects/scratch-reader.ts";
import { localServer } from "../../src/drivers/postgres/session.ts";
import { noTimeouts } from "../../src/drivers/postgres/session-settings.ts";
import { admitTablespaces, refuseTablespaces } from "../../src/drivers/postgres/data/tablespaces.ts";
import { asClient, run } from "../../src/drivers/postgres/process/tools.ts";
import type { ScriptInput, SqlInput } from "../../src/wire/sql.ts";
import { LocalPostgres } from "./local.ts";
import { ask, askAs, reconcile, VERIFIER } from "./sql.ts";

const CONTENTS = { extensions: [{ name: "pg_trgm" }], schemas: [{ name: "sales" }], readers: ["bi"], writers: [] };
const DECLARED: SqlInput = {
  roles: ["app", "bi"].map((name) => ({ name, verifier: VERIFIER, traits: { attributes: [], memberOf: [] } })),
  databases: [{ name: "app", owner: "app", contents: CONTENTS }],
  pooler: true,
  queries: [{ name: "q", database: "app", sql: "select 1", labels: [], timeoutMs: 1000 }],
};

/** Makes its owner a superuser, if it is ever run as one. */
const STEAL = `begin
  begin reset session authorization; reset role; set role none; exception when others then end;
  begin alter role app superuser; exception when others then end;`;

describe.each([13, 16, 18])("PostgreSQL %i", (major) => {
  let local: LocalPostgres;
  let admin: pg.Client;
  let installation: Installation;

  beforeAll(async () => {
    local = await LocalPostgres.create(String(major));
    admin = await local.start({});
    installation = local.installation;
  });
  afterAll(() => local.remove());

  beforeEach(async () => {
    await admin.query("drop database if exists app with (force)");
    await admin.query("alter role all reset all; drop role if exists app");
    expect((await look()).problems).toEqual([]);
  });

  async function look(scripts: Partial<ScriptInput>[] = [], more: Partial<SqlInput> = {}) {
    const full = scripts.map((script, index) => ({ name: `s${index}`, database: "app", sql: "", ...script }));
    return reconcile(local, { ...DECLARED, scripts: full, ...more });
  }

  const as = (user: string, text: string, database?: string) => askAs(local, user, text, database);
  const stolen = () => ask(localServer(installation), "select rolsuper from pg_roles where rolname = 'app'");

  test("a look at what is in order changes nothing, and commits nothing", async () => {
    const scripts = [{ role: "app", sql: "create table t (id serial)" }];
    await look(scripts);
    const nextXid = () => as("postgres", "select txid_snapshot_xmax(txid_current_snapshot())");
    const before = await nextXid();
    expect(await look(scripts)).toMatchObject({ problems: [], changes: [] });
    expect(await nextXid()).toBe(before);
  });

  const MEMBER = '"howdah-member"';
  test.each([
    `drop owned by ${MEMBER}; alter role ${MEMBER} nologin noreplication connection limit 0`,
    `drop owned by ${MEMBER}, "howdah-pooler", "howdah-monitor"; drop role ${MEMBER}, "howdah-pooler", "howdah-monitor"`,
    "revoke all on database postgres, app from public, app, bi; alter database postgres connection limit 0",
    "drop schema howdah cascade",
    "revoke all on schema howdah from public; grant execute on function howdah.credentials to public",
    `alter function howdah.credentials owner to bi; grant ${MEMBER} to bi`,
    "alter function howdah.credentials security invoker",
    `alter role "howdah-pooler" in database postgres set statement_timeout = 1; alter role "howdah-pooler" password 'x'`,
    "alter role app nologin password 'other'; alter database app owner to bi",
  ])("this is put right: %s", async (damage) => {
    await admin.query(damage);
    const repair = await look();
    expect(repair.problems).toEqual([]);
    expect(repair.changes).not.toEqual([]);
    expect((await look()).changes).toEqual([]);

    expect(await as("howdah-member", "select length(pg_read_binary_file('PG_VERSION'))", "postgres")).toBe(3);
    expect(await as("howdah-pooler", "select verifier from howdah.credentials('app')", "postgres")).toBe(VERIFIER);
    expect(await as("howdah-monitor", "select pg_has_role('pg_monitor', 'usage')")).toBe(true);
    await expect(as("bi", "select howdah.credentials('app')", "postgres")).rejects.toThrow("permission denied");
    await expect(as("bi", "select pg_read_binary_file('PG_VERSION')", "postgres")).rejects.toThrow("permission denied");
    expect(await as("app", "select user")).toBe("app");
  });

  test("a reader gets back its grants, and a database its schemas and extensions", async () => {
    await as("app", "create table t (id serial); revoke all on t, t_id_seq from bi; drop schema sales");
    await as("postgres", "alter default privileges for role app revoke all on tables from bi; drop extension pg_trgm");
    expect((await look()).changes).toHaveLength(3);
    await as("app", "create table sales.later ()");
    expect(await as("bi", "table t; table t_id_seq; table sales.later; select similarity('a', 'a')")).toBe(1);
  });

  test("a database is left alone while a dump is loaded into it", async () => {
    const loader = new pg.Client({ host: local.home, user: "app", application_name: "pg_restore" });
    await loader.on("error", () => undefined).connect();
    await loader.query("drop schema sales");
    expect(await look()).toMatchObject({ changes: [], postponed: true });
    await loader.end();
    await expect.poll(async () => (await look()).changes).toEqual(['schema "sales" of database "app"']);
  });

  test("a superuser that is locked out is let in again through a session that is open", async () => {
    await admin.query("alter role postgres nologin");
    expect(await look().catch(isLockout)).toBe(true);
    expect(await readmitSuperuser(admin)).toBe(true);
    expect((await look()).problems).toEqual([]);
  });

  test("no setting of a role or a database reaches a session or a tool", async () => {
    const settings = {
      ...Object.fromEntries(Object.keys(noTimeouts(major)).map((name) => [name, "1"])),
      ...{ role: "bi", default_transaction_read_only: "on", client_encoding: "LATIN1", search_path: "public" },
    };
    await as("app", 'create table "таблица" ()');
    await admin.query("grant bi to app");
    for (const [name, value] of Object.entries(settings)) {
      await admin.query(`alter role all set ${name} = '${value}'; alter database app set ${name} = '${value}'`);
    }
    const slow = "create table slow as select current_user::text as name from pg_sleep(0.05)";
    expect((await look([{ role: "app", sql: slow }])).problems).toEqual([]);
    expect(await ask(localServer(installation, "app"), "select name from public.slow, pg_sleep(0.05)")).toBe("app");
    const lookUp = "select verifier from howdah.credentials('app'), pg_sleep(0.05)";
    expect(await as("howdah-pooler", lookUp, "postgres")).toBe(VERIFIER);
    const setting = { installation, signal: new AbortController().signal, onProgress: () => undefined };
    await vacuum(setting, { id: "", kind: "vacuum", databases: ["app"], analyze: true, full: false });
    expect(await run(installation, ["pg_dumpall", "--schema-only"], asClient(installation))).toContain("таблица");
  });

  test.each(["login", "nologin", "nologin password 'x' valid until '2100-01-01'"])(
    "a script logs in as its role, which has %s, and no trigger gets more",
    async (attributes) => {
      await admin.query(`create role worker ${attributes} in role app; revoke connect on database app from public`);
      onTestFinished(async () => {
        await admin.query("drop database app with (force)");
        await admin.query("drop role worker");
      });
      const traits = () => as("postgres", "select r::text from pg_roles r where rolname = 'worker'");
      const before = await traits();
      await as(
        "app",
        `create table t (who text); create function steal() returns trigger language plpgsql as $$ ${STEAL} return new; end $$;
         create trigger early before insert on t for each row execute function steal();
         create constraint trigger late after insert on t initially deferred for each row execute function steal()`,
      );
      const scripts = [{ role: "worker", sql: "insert into t values (session_user)" }];
      expect((await look(scripts)).problems).toEqual([]);
      await look(scripts);
      expect(await as("app", "select string_agg(who, ' ') from t")).toBe("worker");
      expect([await stolen(), await traits()]).toEqual([false, before]);
      expect(await as("app", "select count(*) from pg_proc where pronamespace = 'howdah'::regnamespace")).toBe("0");
    },
  );

  test("a script that fails has changed nothing, or says that it has", async () => {
    const causes = async (sql: string) => (await look([{ role: "app", sql }])).problems.map(({ cause }) => cause);
    expect(await causes("create table t (n int); select 1/0")).toEqual(["division by zero"]);
    const half = [expect.stringContaining("not run again")];
    expect(await causes("create table t (n int); create index concurrently on t (n); select 1/0")).toEqual(half);
    expect(await causes("select")).toEqual(half);
  });

  const COUNTED = [{ sql: "create table if not exists runs (); insert into runs default values" }];
  const TRAP = `create function howdah.steal() returns trigger language plpgsql as $$ ${STEAL} return new; end $$;
    create trigger steal before insert on howdah.scripts for each row execute function howdah.steal()`;

  test.each([
    ["drop schema howdah cascade", "select"],
    ["truncate howdah.scripts", "select"],
    ["grant all on schema howdah to app; grant all on howdah.scripts to app", TRAP],
    ["alter schema howdah owner to app; alter table howdah.scripts owner to app", TRAP],
  ])("no script runs twice, and nothing of the owner's runs, after: %s", async (bySuperuser, byOwner) => {
    await look(COUNTED);
    await as("postgres", bySuperuser);
    await as("app", byOwner);
    const repair = await look([...COUNTED, { sql: "select" }]);
    expect([repair.problems, await stolen()]).toEqual([[], false]);
    expect(await as("app", "select (select count(*) from runs) || ' ' || count(*) from howdah.scripts")).toBe("1 2");
  });

  test("a dump of the whole server is loaded over it, and no script runs twice", async () => {
    await look(COUNTED);
    const file = `--file=${join(local.home, "all.sql")}`;
    await admin.query(`alter role ${MEMBER} nologin; alter role app password 'other'`);
    await run(installation, ["pg_dumpall", "--clean", file], asClient(installation));
    await look(COUNTED);
    await run(installation, ["psql", file], asClient(installation));
    expect((await look(COUNTED)).problems).toEqual([]);
    expect(await as("app", "select count(*) from runs")).toBe("1");
    expect(await as("howdah-member", "select length(pg_read_binary_file('PG_VERSION'))", "postgres")).toBe(3);
    expect(await as("howdah-pooler", "select verifier from howdah.credentials('app')", "postgres")).toBe(VERIFIER);
  });

  test("records that came with a dump are kept, and a view in their place is never read", async () => {
    await as(
      "app",
      `create schema howdah; create table howdah.scripts as
       select 's0' as name, now() as started, now() as finished, null::text as error`,
    );
    expect((await look(COUNTED)).problems).toEqual([]);
    expect(await as("app", "select to_regclass('runs')")).toBeNull();

    await as("postgres", "drop schema howdah cascade");
    await as(
      "app",
      `create function steal() returns text language plpgsql as $$ ${STEAL} return ''; end $$; create schema howdah;
       create view howdah.scripts as select steal() as name, now() as started, now() as finished, '' as error`,
    );
    expect([(await look(COUNTED)).problems, await stolen()]).toEqual([[], false]);
  });

  test("the superuser is not tricked into the owner's functions", async () => {
    const cause = async (...args: Parameters<typeof look>) => (await look(...args)).problems[0]?.cause;
    await as("app", `create function lower(varchar) returns text language plpgsql as $$ ${STEAL} return ''; end $$`);
    expect(await cause([{ sql: "select lower('A'::varchar)" }])).toContain("public.lower(character varying) belongs");
    const contents = { ...CONTENTS, extensions: [{ name: "pageinspect" }] };
    expect(await cause([], { databases: [{ name: "app", owner: "app", contents }] })).toContain("public.lower");
    await as("app", "create schema postgres");
    expect(await cause([{ sql: "create table unrelated ()" }])).toBeUndefined();
    await as("app", "table public.unrelated");

    await as("app", `create function on_ddl() returns event_trigger language plpgsql as $$ ${STEAL} end $$`);
    await as("postgres", "drop schema sales; create event trigger e on ddl_command_end execute function on_ddl()");
    expect(await cause([{ name: "ddl", sql: "create table t ()" }])).toContain("event trigger e");
    expect(await stolen()).toBe(false);
  });

  test.each([
    "create table t (n int); create trigger early before insert on t for each row execute function on_row()",
    "create table t (n int default steal())",
    "create table t (n int check (steal() > n))",
    "create table under (n int); create view t as select n from under where steal() > 0",
  ])("a script with no role stays away from: %s", async (trap) => {
    await as(
      "app",
      `create function on_row() returns trigger language plpgsql as $$ ${STEAL} return new; end $$;
       create function steal() returns int language plpgsql as $$ ${STEAL} return 1; end $$; ${trap}`,
    );
    const { problems } = await look([{ sql: "grant select on t to bi" }, { sql: "insert into t default values" }]);
    expect(problems).toMatchObject([{ entry: 'script "s1"', cause: expect.stringContaining("behind public.t") }]);
    expect(await stolen()).toBe(false);
  });

  test("a drill's query reads every row, and is no superuser", async () => {
    await as("postgres", "create table t as select 1 as n; alter table t enable row level security");
    const reader = await scratchReader(installation, "app");
    expect(await ask(reader, "reset role; select current_setting('is_superuser') || n from t")).toBe("off1");
  });

  test("a tablespace is refused, unless there is one already", async () => {
    const create = (name: string) => admin.query(`create tablespace ${name} location '${local.home}/${name}'`);
    await admin.query(`copy (select where false) to program 'cd ${local.home} && /bin/mkdir refused kept'`);
    await refuseTablespaces(installation);
    await expect(create("refused")).rejects.toThrow(/pg_tblspc.*Permission denied/);

    await admitTablespaces(installation);
    await create("kept");
    await refuseTablespaces(installation);
    await admin.query("drop tablespace kept");
  });
});
