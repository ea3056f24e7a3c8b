import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CheckpointerWatch } from "../../src/drivers/postgres/process/checkpointer.ts";
import { LocalPostgres } from "./local.ts";

test.each(["13", "18"])("the checkpointer of PostgreSQL %s is seen to work only while it writes", async (version) => {
  const local = await LocalPostgres.create(version);
  onTestFinished(() => local.remove());
  const admin = await local.start({});
  await admin.query("create table t as select generate_series(1, 100000)");
  const watch = new CheckpointerWatch(join(local.home, "data"));
  await expect.poll(() => watch.hasWorked()).toBe(true);
  expect(watch.hasWorked()).toBe(false);

  await admin.query("checkpoint");
  expect([watch.hasWorked(), watch.hasWorked()]).toEqual([true, false]);
});
