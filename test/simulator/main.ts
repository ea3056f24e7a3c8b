// npm run simulate -- [--runs N] [--from N] [--seed N [--full]] [--without RULE]
import { Command, InvalidArgumentError, Option } from "commander";
import { load, type Simulator } from "./load.ts";
import { mutations } from "./mutations.ts";
import { shrink } from "./shrink.ts";

const MOST_FAILURES_SHOWN = 20;
const PROGRESS_EVERY = 2500;

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number of at most nine digits.");
  return Number(text);
}

function replay({ run, scenarioOf }: Simulator, seed: number, full: boolean): boolean {
  let scenario = scenarioOf(seed);
  const first = run(scenario);
  if (first.ending === "violation" && !full) scenario = shrink(run, scenario, first.property);

  const { instances, durability, detectAfterMs, faults } = scenario;
  console.log(`${instances} members, ${durability}, detectAfter ${detectAfterMs} ms, ${faults.length} faults`);
  const lines: string[] = [];
  const result = run(scenario, (line) => lines.push(line));
  // Of a member's commits in a row, the last says it all.
  const committer = (line = "") => /(\w+): acknowledges/.exec(line)?.[1];
  const isNews = (line: string, index: number) => !committer(line) || committer(line) !== committer(lines[index + 1]);
  const start = lines.findIndex((line) => line.includes("FAULT"));
  const setUp = scenario.early ? [] : lines.slice(0, start).filter((line) => line.includes(" record: "));
  const rest = lines.filter((line, index) => (scenario.early || index >= start) && isNews(line, index));
  console.log((full ? lines : [...setUp.slice(-1), ...rest]).join("\n"));
  console.log(result.ending === "violation" ? `${result.property}: ${result.message}` : result.ending);
  return result.ending !== "violation";
}

function sweep({ run, scenarioOf }: Simulator, from: number, runs: number): boolean {
  const began = performance.now();
  const endings: Record<string, number> = {};
  for (let seed = from; seed < from + runs; seed++) {
    const result = run(scenarioOf(seed));
    const count = (endings[result.ending] = (endings[result.ending] ?? 0) + 1);
    if (result.ending === "violation" && count <= MOST_FAILURES_SHOWN) {
      console.log(`seed ${seed}: ${result.property}: ${result.message}`);
    }
    const done = seed - from + 1;
    if (done % PROGRESS_EVERY === 0 && done < runs) console.log(`${done} runs, ${endings.violation ?? 0} violations`);
  }
  const counts = Object.entries(endings).map(([ending, count]) => `${count} ${ending}`);
  console.log(`${runs} runs in ${((performance.now() - began) / 1000).toFixed(1)} s: ${counts.join(", ")}`);
  console.log(endings.violation ? "See one with: npm run simulate -- --seed N" : "No violation.");
  return !endings.violation;
}

const options = new Command("simulate")
  .description("Runs the failover rules against seeded faults.")
  .option("--runs <n>", "how many seeds to run", wholeNumber, 1000)
  .option("--from <n>", "the first seed", wholeNumber, 1)
  .option("--seed <n>", "print the trace of one seed, shrunk if it fails", wholeNumber)
  .option("--full", "with --seed: shrink nothing and leave nothing out", false)
  .addOption(new Option("--without <rule>", "take a rule out first").choices(Object.keys(mutations)))
  .parse()
  .opts<{ runs: number; from: number; seed?: number; full: boolean; without?: string }>();

const simulator = await load(options.without ? mutations[options.without]!.edits : []);
const passed =
  options.seed === undefined
    ? sweep(simulator, options.from, options.runs)
    : replay(simulator, options.seed, options.full);
process.exitCode = passed ? 0 : 1;
