// A subscriber with a synchronous standby, beside a publisher that writes all the time.
import type { ChildProcess } from "node:child_process";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { compileCommitGuard } from "../../src/cli/image/commit-guard.ts";
import { closeSegment } from "../../src/drivers/postgres/wal/segments.ts";
import { makeSubscriptionsWait } from "../../src/drivers/postgres/replication/subscriptions.ts";
import { withoutWriters } from "../../src/drivers/postgres/process/writers.ts";
import { waitFor } from "../../src/cli/sandbox/wait.ts";
import { LocalPostgres } from "./local.ts";

const PUBLISHER_PORT = 5433;

const value = async (client: pg.Client, sql: string) =>
  (await client.query({ text: sql, rowMode: "array" })).rows[0]?.[0];

describe.each([13, 18])("PostgreSQL %i", (major) => {
  let local: LocalPostgres;
  let guard: string;
  let publisher: pg.Client;
  let subscriber: pg.Client;
  let standby: ChildProcess;
  let round = 0;

  beforeAll(async () => {
    local = await LocalPostgres.create(String(major));
    guard = join(local.home, "guard.so");
    await compileCommitGuard(major, guard);
    await local.initialize("publisher");
  });
  afterEach(() => local.stop());
  afterAll(() => local.remove());

  /** Answers with the name of a new table, publication and subscription, once the table is copied. */
  async function subscribe(parameters: Record<string, string> = {}) {
    const { home } = local;
    const options = ["--listen_addresses=", "--wal_level=logical", "--fsync=off", `--port=${PUBLISHER_PORT}`];
    local.run("postgres", "-D", "publisher", "-k", home, "--logical_decoding_work_mem=64kB", ...options);
    publisher = await waitFor("the publisher to start", async () => {
      const client = new pg.Client({ host: home, port: PUBLISHER_PORT, user: "postgres" }).on("error", () => undefined);
      return client.connect().then(
        () => client,
        () => undefined,
      );
    });
    subscriber = await local.start({
      synchronous_standby_names: "pg_receivewal",
      wal_receiver_status_interval: "1s",
      wal_retrieve_retry_interval: "1ms",
      ...parameters,
    });
    const directory = await mkdtemp(join(home, "wal-"));
    standby = local.run("pg_receivewal", "--synchronous", `--directory=${directory}`);

    const name = `t${++round}`;
    await publisher.query(`create table ${name} (n int); create publication ${name} for table ${name}`);
    await subscriber.query(`update pg_subscription set subenabled = false; create table ${name} (n int)`);
    const connection = `host=${home} port=${PUBLISHER_PORT} user=postgres`;
    await subscriber.query(`create subscription ${name} connection '${connection}' publication ${name}`);
    const copied = () => value(subscriber, "select bool_and(srsubstate in ('s', 'r')) from pg_subscription_rel");
    await expect.poll(copied, { timeout: 30_000 }).toBe(true);
    await publisher.query(`insert into ${name} values (0)`);
    await expect.poll(() => value(subscriber, `select count(*)::int from ${name}`), { timeout: 30_000 }).toBe(1);
    return name;
  }

  /** Whether the publisher comes to hear of a row while the standby is held still. */
  async function confirmsAlone(name: string, { restarting = false } = {}) {
    standby.kill("SIGSTOP");
    await publisher.query(`insert into ${name} values (1)`);
    const end = await value(publisher, "select pg_current_wal_lsn()");
    const confirmed = () =>
      value(publisher, `select confirmed_flush_lsn >= '${end}' from pg_replication_slots where slot_name = '${name}'`);
    const waiter = (but = 0) =>
      value(subscriber, `select pid from pg_stat_activity where wait_event = 'SyncRep' and pid <> ${but}`);
    const settle = (but?: number) =>
      waitFor("the worker to confirm or to wait", async () => (await confirmed()) || (await waiter(but)));
    const pid = await settle();
    if (restarting) {
      await subscriber.query(`select pg_terminate_backend(${pid})`);
      await settle(pid);
    }
    const alone = await confirmed();
    standby.kill("SIGCONT");
    await expect.poll(confirmed, { timeout: 30_000 }).toBe(true);
    return alone;
  }

  test("a subscription confirms what no standby has, until the agent has corrected it", async () => {
    const name = await subscribe();
    expect(await confirmsAlone(name)).toBe(true);
    expect(await makeSubscriptionsWait(subscriber)).toContain(name);
    expect(await confirmsAlone(name)).toBe(false);

    await subscriber.query(`alter subscription ${name} set (synchronous_commit = local)`);
    expect(await makeSubscriptionsWait(subscriber)).toEqual([]);
  });

  test("with the commit guard, a new subscription waits from its first commit", async () => {
    expect(await confirmsAlone(await subscribe({ shared_preload_libraries: guard }))).toBe(false);
  });

  test("with the commit guard, a worker does not confirm what its predecessor left waiting", async () => {
    const name = await subscribe({ shared_preload_libraries: guard });
    expect(await confirmsAlone(name, { restarting: true })).toBe(false);
  });

  test("with the commit guard, that holds whatever the database's own synchronous_commit is", async () => {
    const name = await subscribe({ shared_preload_libraries: guard });
    await subscriber.query("alter database postgres set synchronous_commit = local");
    const alone = await confirmsAlone(name, { restarting: true });
    await subscriber.query("alter database postgres reset synchronous_commit");
    expect(alone).toBe(false);
  });

  if (major >= 18)
    test("with the commit guard, a parallel worker that is ended confirms nothing", async () => {
      const name = await subscribe({ shared_preload_libraries: guard });
      // Only a subscription whose tables are all ready is applied in parallel.
      const isReady = "select bool_and(srsubstate = 'r') from pg_subscription_rel";
      await expect.poll(() => value(subscriber, isReady), { timeout: 30_000 }).toBe(true);
      const waiting = (type: string) =>
        `from pg_stat_activity where wait_event = 'SyncRep' and backend_type = 'logical replication ${type} worker'`;
      const stream = () => publisher.query(`insert into ${name} select generate_series(1, 2000)`);
      await stream();
      await expect.poll(() => value(subscriber, `select count(*)::int from ${name}`), { timeout: 30_000 }).toBe(2001);

      standby.kill("SIGSTOP");
      await stream();
      const end = await value(publisher, "select pg_current_wal_lsn()");
      const pid = await waitFor("the parallel worker to wait", () =>
        value(subscriber, `select pid ${waiting("parallel")}`),
      );
      await subscriber.query(`select pg_terminate_backend(${pid})`);
      await waitFor("the next leader to wait", () => value(subscriber, `select pid ${waiting("apply")}`));
      const confirmed = `select confirmed_flush_lsn >= '${end}' from pg_replication_slots where slot_name = '${name}'`;
      expect(await value(publisher, confirmed)).toBe(false);
    });

  test("no worker commits after the last segment is closed", async () => {
    const name = await subscribe();
    const rows = () => value(subscriber, `select count(*)::int from ${name}`);
    const publish = (count: number) =>
      publisher.query(`do $$ begin for n in 1..${count} loop
        insert into ${name} values (n); commit; perform pg_sleep(0.005); end loop; end $$`);
    const writing = publish(200);
    await expect.poll(rows).toBeGreaterThan(10);

    await withoutWriters(local.installation, subscriber, async (alone) => {
      expect(alone).toBe(true);
      await closeSegment(subscriber);
      const sealed = await rows();
      await writing;
      // Longer than the postmaster waits before it starts the launcher again.
      await publish(1200);
      expect(await rows()).toBe(sealed);
    });
    await expect.poll(rows, { timeout: 30_000 }).toBe(1401);
  });

  test("with the commit guard, a worker whose postmaster dies does not confirm the commit that was waiting", async () => {
    const name = await subscribe({ shared_preload_libraries: guard });
    const slot = (sql: string) =>
      value(publisher, `select ${sql} from pg_replication_slots where slot_name = '${name}'`);
    const inserted = await value(publisher, "select pg_current_wal_lsn()");
    await expect.poll(() => slot(`confirmed_flush_lsn >= '${inserted}'`), { timeout: 30_000 }).toBe(true);
    standby.kill("SIGSTOP");
    await publisher.query(`insert into ${name} values (1)`);
    const end = await value(publisher, "select pg_current_wal_lsn()");
    await waitFor("the worker to wait", () =>
      value(subscriber, "select pid from pg_stat_activity where wait_event = 'SyncRep'"),
    );

    await local.killPostmaster();
    await expect.poll(() => slot("active"), { timeout: 30_000 }).toBe(false);
    expect(await slot(`confirmed_flush_lsn >= '${end}'`)).toBe(false);
  });
});
