import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { RecoveryWatch } from "../../src/drivers/postgres/process/recovery-watch.ts";
import { freeReplay } from "../../src/drivers/postgres/replication/status.ts";
import { LocalPostgres } from "./local.ts";

test.each(["13", "18"])("replay in PostgreSQL %s is seen from outside, and freed from a pause", async (version) => {
  const local = await LocalPostgres.create(version);
  onTestFinished(() => local.remove());
  const primary = await local.start();
  await primary.query("create table t (); select pg_switch_wal()");
  await primary.query("create table u ()");
  const { rows } = await primary.query<{ segment: string }>(
    "select pg_current_wal_lsn() - '0/0' - (pg_walfile_name_offset(pg_current_wal_lsn())).file_offset as segment",
  );
  await freeReplay(primary);
  await local.stop();

  await writeFile(join(local.installation.data, "standby.signal"), "");
  const standby = await local.start({ cluster_name: "shop-2" });
  const watch = new RecoveryWatch(local.installation);
  expect(await watch.replayed(0)).toBeUndefined();
  let now = 0;
  await expect.poll(() => watch.replayed((now += 2000))).toBe(Number(rows[0]!.segment));

  await standby.query("select pg_wal_replay_pause()");
  await freeReplay(standby);
  expect((await standby.query("select pg_is_wal_replay_paused() as paused")).rows).toEqual([{ paused: false }]);
});
