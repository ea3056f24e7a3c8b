// The longest write gap of Howdah and of Patroni under the same faults. docs/figures.md has the method.
import { Command, Option } from "commander";
import { positiveInteger, runProgram } from "../test/scenarios/support/program.ts";
import type { Contender } from "./contender.ts";
import { median, table } from "./figures.ts";
import { howdahDefaults, howdahFast } from "./howdah.ts";
import { measure, type Fault, type Measurement } from "./measure.ts";
import { patroniBest, patroniDefaults } from "./patroni/patroni.ts";

const PEERS = { defaults: patroniDefaults, best: patroniBest };

const CASES = {
  switchover: { fault: "switchover", howdah: howdahDefaults, peer: patroniBest },
  "postmaster-killed": { fault: "postmaster-killed", howdah: howdahDefaults, peer: patroniBest },
  "node-loss": { fault: "node-loss", howdah: howdahDefaults, peer: patroniDefaults },
  "node-loss-fast": { fault: "node-loss", howdah: howdahFast, peer: patroniBest },
} satisfies Record<string, { fault: Fault; howdah: Contender; peer: Contender }>;

type CaseName = keyof typeof CASES;

interface Options {
  case: CaseName[];
  runs: number;
  only?: "howdah" | "patroni";
  peer?: keyof typeof PEERS;
  json?: boolean;
}

interface Result {
  name: CaseName;
  peerName: string;
  howdah?: Measurement;
  peer?: Measurement;
}

async function runCase(name: CaseName, { runs, only, peer: settings }: Options): Promise<Result> {
  const { fault, howdah } = CASES[name];
  const peer = settings ? PEERS[settings] : CASES[name].peer;
  return {
    name,
    peerName: peer.name,
    howdah: only === "patroni" ? undefined : await measure(howdah, fault, runs),
    peer: only === "howdah" ? undefined : await measure(peer, fault, runs),
  };
}

/** Medians. The ratio says how many times shorter Howdah's gap is. */
function summary({ name, howdah, peer }: Result) {
  const howdahMs = howdah ? median(howdah.gapsMs) : null;
  const peerMs = peer ? median(peer.gapsMs) : null;
  return { case: name, howdahMs, peerMs, ratio: howdahMs && peerMs ? Number((peerMs / howdahMs).toFixed(2)) : null };
}

function report(results: Result[], runs: number) {
  const seconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;
  const cells = (side?: Measurement) =>
    side ? [seconds(median(side.gapsMs)), seconds(Math.max(...side.gapsMs)), String(side.lost)] : ["-", "-", "-"];
  const rows = results.map((result) => {
    const { name, howdah, peer, peerName } = result;
    return [name, ...cells(howdah), ...cells(peer), summary(result).ratio?.toFixed(1) ?? "-", peerName];
  });
  const header = ["CASE", "HOWDAH", "WORST", "LOST", "PATRONI", "WORST", "LOST", "RATIO", "AGAINST"];
  return `\nThe longest write gap through the Service: median and worst of ${runs}.\n\n${table([header, ...rows])}`;
}

const names = Object.keys(CASES);
const command = new Command("npm run bench:failover --")
  .addOption(new Option("--case <name...>", "which cases").choices(names).default(names, "all"))
  .option("--runs <count>", "how often each", positiveInteger, 5)
  .addOption(new Option("--only <side>", "measure one side").choices(["howdah", "patroni"]))
  .addOption(new Option("--peer <settings>", "Patroni's settings in every case").choices(Object.keys(PEERS)))
  .option("--json", "print rows of {case, howdahMs, peerMs, ratio}");

await runProgram<Options>(command, async (options) => {
  const results: Result[] = [];
  for (const name of options.case) results.push(await runCase(name, options));
  console.log(options.json ? JSON.stringify(results.map(summary), null, 2) : report(results, options.runs));
  if (results.some(({ howdah }) => howdah?.lost)) throw new Error("Howdah lost acknowledged commits.");
});
