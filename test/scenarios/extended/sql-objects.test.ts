// Declared roles, databases and scripts.
import { expect } from "vitest";
import { configMaps, secrets } from "../../../src/api/resources.ts";
import { secretData } from "../../../src/api/secret-data.ts";
import { another, backUp, provideKeys, WITH_S3 } from "../support/backups.ts";
import { ask, pooled, putSecret, SOON, stallsOn } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { kubectl, scenario } from "../support/scenario.ts";

const ODD = `Zoë "x"; O'Neil`;

async function everythingSaid(cluster: Cluster) {
  const logs = (await cluster.members()).map((member) => kubectl(["logs", "-n", cluster.namespace, member]));
  const operator = kubectl(["logs", "-n", "howdah-system", "deployment/howdah-operator"]);
  const api = kubectl(["get", "-n", cluster.namespace, "events,pgclusters,pgoperations,configmaps", "-o", "json"]);
  return (await Promise.all([...logs, operator, api])).join("\n");
}

scenario("roles and databases are made, readers see later tables, and nothing is dropped", async ({ cluster }) => {
  const as = async (role: string, sql: string) => ask(await cluster.connection(role), sql);
  await as("app", "create table early as select 1 as n");
  const app = { name: "app", owner: "app", extensions: [{ name: "pg_trgm" }], schemas: [{ name: "sales" }] };
  const others = [{ name: "app" }, { name: "bi" }, { name: "etl_job" }, { name: "postgres" }];
  await cluster.patch({
    roles: [
      ...others,
      { name: ODD, attributes: ["CREATEDB"], memberOf: ["pg_monitor", "staff"] },
      { name: "staff", attributes: ["nologin"] },
    ],
    databases: [
      { ...app, readers: ["bi"], writers: ["etl_job"] },
      { name: ODD, owner: ODD, schemas: [{ name: ODD }], readers: ["bi"] },
    ],
  });
  await cluster.ready();

  await as("app", "create schema late; create table late.t (id serial); create table sales.orders (id serial)");
  await cluster.sql("create table by_superuser (id serial)", { database: "app" });
  for (const table of ["late.t", "sales.orders", "by_superuser", "early"]) {
    await as("etl_job", `insert into ${table} default values`);
    expect(Number(await as("bi", `select count(*) from ${table}`))).toBeGreaterThan(0);
    await expect(as("bi", `delete from ${table}`)).rejects.toThrow("permission denied");
  }
  expect(await as("app", "select similarity('a', 'a')")).toBe(1);
  expect(await as("postgres", "show is_superuser")).toBe("on");
  expect(await as(ODD, "select current_user || current_database() || current_schema")).toBe(ODD.repeat(3));
  const traits = "select rolcreatedb || ' ' || pg_has_role('staff', 'member') from pg_roles where rolname = user";
  expect(await as(ODD, traits)).toBe("true true");
  expect(await cluster.kube.get(secrets, cluster.ref("shop-staff"))).toBeUndefined();

  await cluster.patch({ roles: [...others, { name: ODD }], databases: [{ ...app, readers: ["etl_job"] }] });
  await cluster.ready();
  expect(await as(ODD, traits)).toBe("false false");
  await expect(as("bi", "table early")).rejects.toThrow("permission denied");
  await expect(as("etl_job", "delete from late.t")).rejects.toThrow("permission denied");
  expect(await as("etl_job", "select count(*) from late.t")).toBe("1");

  await cluster.patch({ roles: null, databases: null });
  await cluster.ready();
  expect(await as(ODD, "select current_database()")).toBe(ODD);
});

scenario(
  "passwords follow their Secrets, rotate, and are never told",
  { spec: { postgres: { version: 17, parameters: { log_statement: "ddl" } } } },
  async ({ cluster, kube }) => {
    const given = ["first p@ss:/'wörd", "second-password"];
    const logsIn = (role: string, password: string | undefined) =>
      expect.poll(async () => ask({ ...(await cluster.connection(role)), password }, "select user"), SOON).toBe(role);
    const mine = { name: "mine", passwordFrom: { name: "vault", key: "password" } };
    await cluster.patch({ roles: [{ name: "app" }, mine, { name: "made" }] });
    await stallsOn(cluster, "Secret vault, which does not exist");
    const first = (await cluster.secret("made")).password;
    await logsIn("made", first);
    for (const password of given) {
      await putSecret(cluster, "vault", { password });
      await logsIn("mine", password);
    }

    await cluster.operate({ rotatePassword: { role: "made" } });
    const rotated = await cluster.connection("made");
    expect(await ask(rotated, "select 1")).toBe(1);
    await expect(ask({ ...rotated, password: first }, "select 1")).rejects.toThrow("password authentication failed");
    await expect(cluster.operate({ rotatePassword: { role: "mine" } })).rejects.toThrow("Change it there");
    await expect(cluster.operate({ rotatePassword: { role: "absent" } })).rejects.toThrow("keeps no password");

    await kube.patch(secrets, cluster.ref("shop-made"), {
      data: secretData({ password: "edited-by-hand", host: "x" }),
    });
    await logsIn("made", "edited-by-hand");
    expect((await cluster.secret("made")).uri).toContain(":edited-by-hand@shop-rw.");
    const before = await cluster.secret();
    await kube.delete(secrets, cluster.ref("shop-app"));
    expect(await cluster.secret()).toEqual(before);

    const said = await everythingSaid(cluster);
    for (const secret of [...given, first, rotated.password, before.password, "edited-by-hand", "SCRAM-SHA-256$"]) {
      expect(said).not.toContain(secret);
    }
  },
);

scenario("one bad entry is reported, and holds up no other", async ({ cluster }) => {
  await putSecret(cluster, "sql", { text: "select 1;\ncreate role r password hunter2" });
  const roles = [{ name: "app" }, { name: "late", memberOf: ["pg_monitor"] }];
  const scripts = [{ name: "fine", database: "other", sql: "create table fine ()" }];
  const other = { name: "other", owner: "late" };
  await cluster.patch({
    roles: [{ name: "early", memberOf: ["absent"] }, ...roles],
    databases: [{ name: "app", extensions: [{ name: "no_such" }, { name: "hstore" }] }, other],
    scripts: [
      { name: "bad", sqlFrom: { secret: { name: "sql", key: "text" } } },
      { name: "next", sql: "create table next ()" },
      ...scripts,
    ],
  });
  await stallsOn(cluster, 'role "absent" does not exist', 'extension "no_such"', "SQLSTATE 42601 in line 2");
  expect(await ask(await cluster.connection("late"), "select count(*) from fine")).toBe("0");
  const app = await cluster.connection();
  expect(await ask(app, "select ('a=>1'::hstore -> 'a') || (to_regclass('next') is null)")).toBe("1true");
  expect(await everythingSaid(cluster)).not.toContain("hunter2");

  await cluster.sql("create role absent");
  await putSecret(cluster, "sql", { text: "select 1" });
  await cluster.patch({ databases: [{ name: "app" }, other] });
  await cluster.ready();
  expect(await ask(app, "select count(*) from next")).toBe("0");
});

scenario("a script runs once, in order, though a failover cuts it short", async ({ cluster, kube }) => {
  const log = (word: string) => `insert into runs (word) values ('${word}')`;
  await kube.create(configMaps, { metadata: cluster.ref("sql"), data: { text: `begin; ${log("b")}; commit;` } });
  await cluster.sql("create table gate ()", { database: "app" });
  const awaitGate = "do $$ begin while not exists (table gate) loop perform pg_sleep(0.1); end loop; end $$";
  const scripts = [
    { name: "a", role: "app", sql: `create table runs (id serial, word text); ${log("a")}` },
    { name: "b", sqlFrom: { configMap: { name: "sql", key: "text" } } },
    { name: "c", sql: `${log("c")}; create database side; create index concurrently on runs (word)` },
    { name: "d", sql: `${log("d")}; ${awaitGate}` },
  ];
  await cluster.patch({ scripts });
  const sleepers = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'";
  await expect.poll(() => cluster.sql(sleepers), SOON).toBe("1");

  await kube.delete(configMaps, cluster.ref("sql"));
  const former = await cluster.primary();
  await cluster.signal(former, "postmaster");
  await expect.poll(() => cluster.primary(), SOON).not.toBe(former);
  await expect.poll(() => cluster.sql(sleepers), SOON).toBe("1");
  await cluster.sql("insert into gate default values", { database: "app" });
  await cluster.ready();
  await cluster.switchover();
  await cluster.ready();
  const app = await cluster.connection();
  const words = "select string_agg(word, '' order by id) from runs";
  expect(await ask(app, words)).toBe("abcd");
  await expect(ask(app, "delete from howdah.scripts")).rejects.toThrow("permission denied");

  await cluster.patch({ scripts: [...scripts, { name: "e", sql: `${log("e")}; commit; select 1/0` }] });
  await stallsOn(cluster, "division by zero", "not run again");
  await cluster.patch({ scripts: [...scripts, { name: "e", sql: log("e") }] });
  await stallsOn(cluster, "division by zero");
  await cluster.patch({ scripts });
  expect(await ask(app, words)).toBe("abcde");
});

const declared = {
  roles: [{ name: "app" }, { name: "bi" }],
  databases: [{ name: "app", readers: ["bi"] }],
  scripts: [{ name: "seed", sql: "create table if not exists seeds (n int); insert into seeds values (1)" }],
};

scenario(
  "a cluster that is restored has passwords of its own, and runs no script again",
  { before: provideKeys, spec: { ...WITH_S3, ...declared, instances: 1 } },
  async (trial) => {
    await backUp(trial.cluster);
    const bootstrap = { restore: { from: { cluster: "shop" } } };
    const copy = await another(trial, "copy", { ...declared, bootstrap, pooler: { instances: 1 } });
    await copy.ready();

    const target = await pooled(copy, "bi");
    expect(await ask(target, "select count(*) from seeds")).toBe("1");
    const { password } = await trial.cluster.secret("bi");
    await expect(ask({ ...target, password }, "select 1")).rejects.toThrow("authentication failed");
  },
);
