import { expect } from "vitest";
import { parse } from "yaml";
import { pgReplicas } from "../../../src/api/kinds.ts";
import { openConsole } from "../support/console.ts";
import { entry, loadExtensions, stock } from "../support/extensions.ts";
import { bareScenario, scenario } from "../support/scenario.ts";

const APP = { database: "app" };

scenario(
  "the console shows a cluster's extensions, tablespaces and pooler, and drives a repack and its replicas",
  {
    spec: {
      instances: 1,
      postgres: { ...stock(17), extensions: [entry("pg_repack")] },
      storage: { size: "2Gi", tablespaces: [{ name: "cold", size: "512Mi" }] },
      pooler: { instances: 1, mode: "transaction", readOnly: true },
      roles: [{ name: "app" }, { name: "etl", poolMode: "session", rotation: { every: "720h", overlap: "1h" } }],
    },
    before: (stage) => loadExtensions(stage, 17, "pg_repack"),
    seconds: 700,
  },
  async ({ cluster, kube, namespace }) => {
    const ui = await openConsole("-n", namespace);
    const { dialog, button, sees, region, begin, review, confirm, finishes, picture, visit } = ui;
    const apply = async (verb: string) => {
      await button(verb).click();
      await finishes();
      await button("Close").click();
    };
    await visit(namespace, "shop");
    await sees(/^pg_repack \d/, region("Extensions"));
    await sees(/ of \d.* MiB/, region("Tablespaces"));
    await sees("session for etl");

    await cluster.sql("create table bloated as select generate_series(1, 100000) as id", APP);
    await cluster.sql("alter table bloated add primary key (id); delete from bloated where id > 10", APP);
    await begin("Maintenance");
    await dialog.getByRole("radio", { name: /^Repack/ }).check();
    await dialog.getByLabel("Tables", { exact: true }).fill("public.bloated");
    await picture("repack");
    await review();
    await apply("Repack");
    expect(await cluster.sql("select pg_relation_size('bloated')", APP)).toBe("8192");

    await begin("Add replicas");
    await dialog.getByLabel("Delay").fill("1h");
    await picture("replicas-add");
    await review();
    await picture("replicas-review");
    await apply("Add");
    await sees("1/1", region("Read replicas"));
    await picture("cluster-features");

    const change = async (choice: string) => {
      await button("Change shop-reads", region("Read replicas")).click();
      await dialog.getByRole("radio", { name: new RegExp(`^${choice}`) }).check();
    };
    await cluster.sql("insert into bloated values (11)", APP);
    const asPsqlPrintsIt = await cluster.sql("select now()");
    await cluster.sql("delete from bloated", APP);
    await change("Stop");
    await dialog.getByLabel("Before (UTC)").fill(asPsqlPrintsIt);
    await picture("replicas-stop");
    await review();
    await apply("Stop");
    const [stopped] = (await kube.get(pgReplicas, cluster.ref("shop-reads")))!.status!.members!;
    expect(await cluster.sql("select count(*) from bloated", { ...APP, member: stopped!.name })).toBe("11");

    const missing = { name: "postgis", image: "sandbox.local/missing:17" };
    await cluster.patch({ postgres: { extensions: [entry("pg_repack"), missing] } });
    await sees("Refused", region("Extensions"));
    await picture("cluster-features-degraded");
    await cluster.patch({ postgres: { extensions: [entry("pg_repack")] } });

    await change("Delete");
    await button("Review").click();
    await confirm("shop");
    await apply("Delete");
    await region("Read replicas").waitFor({ state: "detached" });
  },
);

bareScenario("the console's form writes an import and a standby cluster, and its review finds slips", async (stage) => {
  const { page, dialog, button, sees, review } = await openConsole("-n", stage.namespace);
  const fill = async (answers: Record<string, string>) => {
    for (const [label, text] of Object.entries(answers)) await dialog.getByLabel(label, { exact: true }).fill(text);
  };
  const reviewed = async () => {
    const { spec } = parse(await review());
    expect(await button("Create").isEnabled()).toBe(true);
    await button("Back").click();
    return spec;
  };
  await button("New cluster", page.locator("main")).click();
  await dialog.getByRole("radio", { name: /^Import/ }).check();
  await fill({ Name: "shop", "Source's Secret": "rds", Databases: "app, stock" });
  expect((await reviewed()).bootstrap).toEqual({ import: { secretName: "rds", databases: ["app", "stock"] } });

  await dialog.getByRole("radio", { name: /^Standby cluster/ }).check();
  await fill({ "Source's host": "old-rw" });
  const { follow, bootstrap } = await reviewed();
  expect([follow, bootstrap]).toEqual([{ host: "old-rw", secretName: "rds" }, undefined]);

  await fill({ Memory: "512m", "PostgreSQL version": "99" });
  await review();
  await sees(/resources.limits.*memory must be at least 1Mi/, dialog.getByRole("alert"));
  await sees(/postgres.version.*must be a major version of PostgreSQL/, dialog.getByRole("alert"));
  expect(await button("Create").isDisabled()).toBe(true);
});
