// What the pooler costs and what it hides. docs/figures.md has the method.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Command, Option } from "commander";
import { Ledger } from "../src/cli/sandbox/ledger.ts";
import { pooled, poolerPods } from "../test/scenarios/support/clients.ts";
import { prepareTables, underPgbench } from "../test/scenarios/support/pgbench.ts";
import { positiveInteger, runProgram } from "../test/scenarios/support/program.ts";
import { DEFAULT_SPEC, onStage, type Stage } from "../test/scenarios/support/trial.ts";
import { median, table } from "./figures.ts";
import { runByHand } from "./pgbouncer-by-hand.ts";

const CASES = ["throughput", "switchover", "node-loss"] as const;
const ROUND_MS = 2500;
const PACED = fileURLToPath(new URL("paced.sql", import.meta.url));

interface Options {
  case: (typeof CASES)[number][];
  runs: number;
  json?: boolean;
}

function at(uri: string, hostname: string) {
  return Object.assign(new URL(uri), { hostname }).href;
}

/** Both are reached at their pod's address, on one node, in short rounds whose order alternates. */
async function throughput(stage: Stage, uri: string, runs: number) {
  const [ours] = await poolerPods(stage.cluster);
  const sides = [ours!.status!.podIP!, await runByHand(stage, ours!)].map((host) => ({ host, rates: [] as number[] }));
  const round = async (host: string) => {
    const options = ["--select-only", "--protocol=prepared", "--client=8", "--jobs=1"];
    const { perSecond, errors } = await underPgbench(at(uri, host), options, () => sleep(ROUND_MS));
    assert.deepEqual(errors, []);
    return perSecond;
  };
  for (const { host } of sides) await round(host);
  for (let run = 0; run < runs; run++) {
    for (const { host, rates } of run % 2 ? sides.toReversed() : sides) rates.push(await round(host));
    console.error(`throughput, Howdah and by hand: ${sides.map(({ rates }) => rates[run]!.toFixed(0)).join(" and ")}`);
  }
  const [howdah = [], byHand = []] = sides.map(({ rates }) => rates);
  const ratio = median(howdah.map((rate, run) => rate / byHand[run]!));
  return { howdahPerSecond: median(howdah), byHandPerSecond: median(byHand), ratio };
}

/** Without a rate, a transaction's latency is all the time for which its client stood still. */
async function switchover({ cluster }: Stage, uri: string, runs: number) {
  const stallsMs: number[] = [];
  let errors = 0;
  for (let run = 0; run < runs; run++) {
    const options = ["--file", PACED, "--protocol=prepared", "--client=4", "--log"];
    const outcome = await underPgbench(uri, options, async () => {
      await cluster.switchover();
      await cluster.ready();
    });
    console.error(`switchover: ${Math.round(outcome.longestMs)} ms`, ...outcome.errors);
    stallsMs.push(Math.round(outcome.longestMs));
    errors += outcome.errors.length;
  }
  return { stallsMs, errors };
}

async function nodeLoss({ sandbox, cluster }: Stage) {
  const ledgers = [await Ledger.open(await cluster.connection()), await Ledger.open(await pooled(cluster))];
  try {
    const node = await cluster.primaryNode();
    const poolerDied = (await poolerPods(cluster)).some(({ spec }) => spec?.nodeName === node);
    const began = performance.now();
    await sandbox.powerOff(node);
    await Promise.all(ledgers.map((ledger) => ledger.resumes()));
    await Promise.all(ledgers.map((ledger) => ledger.advances(100)));
    const [directMs = 0, pooledMs = 0] = ledgers.map((ledger) => ledger.longestGapMs(began));
    return { directMs, pooledMs, poolerDied };
  } finally {
    for (const ledger of ledgers) ledger.stop();
  }
}

async function measure(stage: Stage, { case: cases, runs }: Options) {
  const { cluster } = stage;
  cluster.watch.stop();
  await cluster.apply({ ...DEFAULT_SPEC, pooler: { instances: 2, mode: "transaction" } });
  await cluster.ready();
  const { "pooler-uri": uri = "" } = await cluster.secret();
  await prepareTables(uri);
  return {
    throughput: cases.includes("throughput") ? await throughput(stage, uri, runs) : undefined,
    switchover: cases.includes("switchover") ? await switchover(stage, uri, runs) : undefined,
    nodeLoss: cases.includes("node-loss") ? await nodeLoss(stage) : undefined,
  };
}

function rowsOf({ throughput, switchover, nodeLoss }: Awaited<ReturnType<typeof measure>>) {
  return [
    throughput && ["Transactions a second, Howdah's pooler", throughput.howdahPerSecond.toFixed(0)],
    throughput && ["Transactions a second, PgBouncer by hand", throughput.byHandPerSecond.toFixed(0)],
    throughput && ["Median ratio of the pairs", throughput.ratio.toFixed(3)],
    switchover && ["Stall in a switchover, median", `${median(switchover.stallsMs)} ms`],
    switchover && ["Stall in a switchover, longest", `${Math.max(...switchover.stallsMs)} ms`],
    switchover && [`Errors in ${switchover.stallsMs.length} switchovers`, String(switchover.errors)],
    nodeLoss && ["Write gap on node loss, direct", `${nodeLoss.directMs} ms`],
    nodeLoss && ["Write gap on node loss, through the pooler", `${nodeLoss.pooledMs} ms`],
    nodeLoss && ["A pooler was on that node", nodeLoss.poolerDied ? "yes" : "no"],
  ].filter((row) => row !== undefined);
}

const command = new Command("npm run bench:pooler --")
  .addOption(new Option("--case <names...>", "what to measure").choices(CASES).default(CASES))
  .option("--runs <count>", "pairs of rounds, and switchovers", positiveInteger, 10)
  .option("--json", "print the figures as JSON");

await runProgram<Options>(command, async (options) => {
  const figures = await onStage("pooler", { seconds: 300 + 40 * options.runs }, (stage) => measure(stage, options));
  console.log(options.json ? JSON.stringify(figures, null, 2) : table(rowsOf(figures)));
});
