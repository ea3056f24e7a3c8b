// What a cluster of three costs while nothing happens, and how long it takes to come up.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { trueCondition } from "../src/api/kinds.ts";
import { commandLineOf } from "../src/cli/sandbox/processes.ts";
import { waitFor } from "../src/cli/sandbox/wait.ts";
import { positiveInteger, runProgram } from "../test/scenarios/support/program.ts";
import { DEFAULT_SPEC, onStage, type Stage } from "../test/scenarios/support/trial.ts";
import { privateMiB, table } from "./figures.ts";

/** Lets the last reports and the first checkpoint pass. */
const SETTLE_SECONDS = 20;
/** The unit of /proc/PID/stat, which is the same on every Linux. */
const TICKS_PER_SECOND = 100;

interface Options {
  seconds: number;
  json?: boolean;
}

/** User and system time, with that of the children that it has waited for. */
function cpuSeconds(pid: number) {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const times = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15);
  return times.reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

async function measure({ sandbox, cluster, namespace }: Stage, seconds: number) {
  const applied = performance.now();
  await cluster.apply(DEFAULT_SPEC);
  await cluster.until("Ready", (object) => trueCondition(object, "Ready"));
  const applyToReadySeconds = (performance.now() - applied) / 1000;
  await sleep(SETTLE_SECONDS * 1000);

  const members = await cluster.members();
  const pidsOf = (program: "agent" | "postmaster") =>
    Promise.all(
      members.map((member) => waitFor(`the ${program} of ${member}`, () => cluster.watch.pidOf(member, program))),
    );
  const [agents, postmasters] = [await pidsOf("agent"), await pidsOf("postmaster")];
  const operators = (await sandbox.operatorPods())
    .flatMap((pod) => sandbox.processesOf(pod))
    .filter((process) => commandLineOf(process)[0]?.endsWith("/node"))
    .map(({ pid }) => pid);
  cluster.watch.stop();

  const began = new Date();
  const before = new Map([...agents, ...postmasters, ...operators].map((pid) => [pid, cpuSeconds(pid)]));
  await sleep(seconds * 1000);
  const mostCpu = (pids: number[]) =>
    Math.max(...pids.map((pid) => ((cpuSeconds(pid) - before.get(pid)!) / seconds) * 100));
  const writes = sandbox.apiWrites(began).filter(({ objectRef }) => objectRef?.namespace === namespace);
  for (const { user, verb, objectRef } of writes)
    console.error(`${user.username}: ${verb} ${JSON.stringify(objectRef)}`);

  return {
    applyToReadySeconds,
    agentPrivateMiB: Math.max(...agents.map(privateMiB)),
    agentCpuPercent: mostCpu(agents),
    probeCpuPercent: mostCpu(postmasters),
    operatorPrivateMiB: Math.max(...operators.map(privateMiB)),
    operatorCpuPercent: mostCpu(operators),
    apiWrites: writes.length,
  };
}

const command = new Command("npm run bench:footprint --")
  .option("--seconds <count>", "how long to watch the idle cluster", positiveInteger, 60)
  .option("--json", "print the figures as JSON");

await runProgram<Options>(command, async ({ seconds, json }) => {
  const figures = await onStage("footprint", { seconds: seconds + 300 }, (stage) => measure(stage, seconds));
  const rows = [
    ["From apply to Ready", `${figures.applyToReadySeconds.toFixed(1)} s`],
    ["Private memory of the largest agent", `${figures.agentPrivateMiB.toFixed(1)} MiB`],
    ["CPU of the busiest agent", `${figures.agentCpuPercent.toFixed(2)}% of a core`],
    ["CPU of Postgres in answering its health checks", `${figures.probeCpuPercent.toFixed(2)}% of a core`],
    ["Private memory of the operator", `${figures.operatorPrivateMiB.toFixed(1)} MiB`],
    ["CPU of the operator", `${figures.operatorCpuPercent.toFixed(2)}% of a core`],
    [`API writes for the cluster in ${seconds} idle seconds`, String(figures.apiWrites)],
  ];
  console.log(json ? JSON.stringify(figures, null, 2) : table(rows));
});
