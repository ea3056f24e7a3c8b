import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { exec, lines } from "../../../src/drivers/system/programs.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { ask } from "./clients.ts";
import type { Cluster } from "./cluster.ts";

export interface Outcome {
  transactions: number;
  perSecond: number;
  /** What it said of clients that failed. */
  errors: string[];
  /** The slowest transaction, if each was logged. */
  longestMs: number;
}

/**
 * pgbench blocks a thread while it prepares a statement. If a paused pooler holds that up, the thread's other clients
 * never finish the transactions for which the pause waits. pgbench starts no more threads than it has clients.
 */
const THREAD_PER_CLIENT = "--jobs=64";

export const prepareTables = (uri: string) => exec(["pgbench", "--initialize", "--quiet", uri]);

/** Runs pgbench until `work` is done. */
export async function underPgbench(uri: string, options: string[], work: () => Promise<unknown>): Promise<Outcome> {
  const cwd = await mkdtemp(join(tmpdir(), "pgbench-"));
  const child = spawn("pgbench", ["--no-vacuum", "--time=3600", THREAD_PER_CLIENT, ...options, uri], { cwd });
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  try {
    // The signal by which it hears that its time is up.
    await work().finally(() => child.kill("SIGALRM"));
    const [summary, complaints] = await ended;
    const figure = (pattern: RegExp) => Number(pattern.exec(summary)?.[1]);
    const failed = figure(/failed transactions: (\d+)/);
    const logs = await Promise.all((await readdir(cwd)).map((name) => readFile(join(cwd, name), "utf8")));
    const latencies = logs.flatMap(lines).map((line) => Number(line.split(" ")[2]) / 1000);
    return {
      transactions: figure(/actually processed: (\d+)/),
      perSecond: figure(/tps = ([\d.]+)/),
      errors: [
        ...lines(complaints).filter((line) => /error|abort|fatal/i.test(line)),
        ...(failed > 0 ? [`${failed} transactions failed`] : []),
        ...(child.exitCode === 0 ? [] : [`pgbench ended with ${child.signalCode ?? child.exitCode}`]),
      ],
      longestMs: latencies.reduce((most, each) => Math.max(most, each), 0),
    };
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/**
 * No client of the pooler gets an error during `work`: neither those that write with prepared statements, nor one that
 * connects for each read. Answers with the transactions of the kind that had fewer.
 */
export async function expectUnseenThroughPooler(cluster: Cluster, work: () => Promise<unknown>) {
  const [{ "pooler-uri": uri = "" }, direct] = [await cluster.secret(), await cluster.connection()];
  await prepareTables(uri);
  const written = async () => Number(await ask(direct, "select count(*) from pgbench_history"));
  const writesAdvance = async () => {
    const goal = (await written()) + 30;
    await waitFor("pgbench to write", async () => (await written()) >= goal);
  };

  let connecting: Outcome | undefined;
  const prepared = await underPgbench(uri, ["--protocol=prepared", "--client=6", "--rate=60"], async () => {
    connecting = await underPgbench(uri, ["--connect", "--select-only", "--rate=10"], async () => {
      await writesAdvance();
      await work();
      await writesAdvance();
    });
  });
  assert.deepEqual([...prepared.errors, ...connecting!.errors], []);
  const transactions = Math.min(prepared.transactions, connecting!.transactions);
  assert.ok(transactions > 0, "A pgbench finished no transaction");
  return transactions;
}
