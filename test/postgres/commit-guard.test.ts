import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { compileCommitGuard, GUARDED_MAJORS } from "../../src/cli/image/commit-guard.ts";
import { LocalPostgres } from "./local.ts";

async function guarded(version: string) {
  const local = await LocalPostgres.create(version);
  const guard = join(local.home, "guard.so");
  await compileCommitGuard(Number.parseInt(version), guard);
  return { local, guard };
}

const INSERT = "insert into t values (1)";

describe.each(GUARDED_MAJORS)("PostgreSQL %i", (major) => {
  let local: LocalPostgres;
  let admin: pg.Client;
  let standby: ChildProcess;

  beforeAll(async () => {
    const made = await guarded(String(major));
    local = made.local;
    admin = await local.start({
      shared_preload_libraries: made.guard,
      synchronous_standby_names: "pg_receivewal",
      max_prepared_transactions: "4",
    });
    standby = local.run("pg_receivewal", "--synchronous", `--directory=${local.home}`);
    await admin.query("create table t (n int)");
  });
  afterAll(() => local.remove());

  const value = async (sql: string) => (await admin.query({ text: sql, rowMode: "array" })).rows[0]?.[0];
  const rows = () => value("select count(*)::int from t");

  /** Runs a statement while the standby is held still, and cancels it several times. */
  async function cancelled(setUp: string[], statement: string) {
    const client = await local.connect();
    const notices: unknown[] = [];
    client.on("notice", (notice) => notices.push(notice.message));
    const pid = (await client.query("select pg_backend_pid() as pid")).rows[0].pid;
    for (const sql of setUp) await client.query(sql);
    standby.kill("SIGSTOP");
    onTestFinished(() => void standby.kill("SIGCONT"));

    const outcome = client.query(statement).then(
      () => "success",
      (error) => error.code ?? "lost its connection",
    );
    const waitEvent = () => value(`select wait_event from pg_stat_activity where pid = ${pid}`);
    for (let round = 0; round < 5; round++) {
      await expect.poll(waitEvent).toBe("SyncRep");
      await admin.query(`select pg_cancel_backend(${pid})`);
    }
    await expect.poll(waitEvent).toBe("SyncRep");
    return { client, pid, outcome, notices };
  }

  const quiet = (level: string) => [`set log_min_messages = ${level}`, "set client_min_messages = error"];

  test.each([
    ["a statement", [], INSERT],
    ["a transaction", ["begin", INSERT], "commit"],
    ["a procedure's commit", [], `do $$ begin ${INSERT}; commit; end $$`],
    ["a session that logs no warnings", quiet("error"), INSERT],
    ["a session that logs from LOG upwards", quiet("log"), INSERT],
    ["a session that logs its durations", ["set log_min_duration_statement = 0"], INSERT],
    ["a prepared transaction", [...quiet("panic"), "begin", INSERT, "prepare transaction 'a'"], "commit prepared 'a'"],
  ])("a cancelled commit waits on, unseen, and then succeeds: %s", async (_, setUp, statement) => {
    const before = await rows();
    const { outcome, notices } = await cancelled(setUp, statement);
    expect(await rows()).toBe(before);
    standby.kill("SIGCONT");
    expect(await outcome).toBe("success");
    expect(notices).toEqual([]);
    expect(await rows()).toBe(before + 1);
  });

  test("the first phase of a two-phase commit waits on, and the session keeps its log level", async () => {
    const { client, outcome } = await cancelled([...quiet("error"), "begin", INSERT], "prepare transaction 'b'");
    standby.kill("SIGCONT");
    expect(await outcome).toBe("success");
    await client.query("rollback prepared 'b'");
    expect((await client.query("show log_min_messages")).rows).toEqual([{ log_min_messages: "error" }]);
  });

  test("a session that is ended meanwhile hears neither success nor an error", async () => {
    const { pid, outcome } = await cancelled([], INSERT);
    await admin.query(`select pg_terminate_backend(${pid})`);
    expect(await outcome).toBe("lost its connection");
  });

  test("a statement that has not committed is still cancelled", async () => {
    const client = await local.connect();
    await client.query("set statement_timeout = 10");
    await expect(client.query("insert into t select 1 from pg_sleep(60)")).rejects.toMatchObject({ code: "57014" });
  });
});

test("17.4 confirms no commit before its checkpointer has started", async () => {
  const { local, guard } = await guarded("17.4");
  onTestFinished(() => local.remove());
  // A single-user server has no checkpointer, so the moment after a start lasts.
  const commit = (libraries: string) => {
    const settings = ["--synchronous_standby_names=absent", `--shared_preload_libraries=${libraries}`];
    const server = local.run("postgres", "--single", ...settings, "postgres");
    server.stdin.end("select txid_current(), pg_logical_emit_message(true, 'a', '')\n");
    return server;
  };
  expect(await once(commit(""), "exit")).toEqual([0, null]);

  const { pid } = commit(guard);
  // Nor does it sleep on its latch for anything but a standby.
  await expect.poll(() => readFile(`/proc/${pid}/wchan`, "utf8"), { timeout: 10_000 }).toMatch(/poll/);
});
