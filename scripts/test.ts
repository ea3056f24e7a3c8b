// Usage: test.ts PROJECT...
// Runs vitest's projects, the scenarios among them inside the sandbox, and ends with one line of totals.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { attempt, exec, lines, type Argv } from "../src/cli/image/programs.ts";
import { attend } from "../src/cli/sandbox/run.ts";
import { missingPrerequisite, Sandbox } from "../src/cli/sandbox/sandbox.ts";
import { runInside } from "../src/cli/sandbox/session.ts";

const SCENARIO_PROJECTS = ["core", "extended"];

interface Report {
  numPassedTests: number;
  numFailedTests: number;
  numTotalTests: number;
}

const totals = { passed: 0, failed: 0, skipped: 0 };
let interrupted = false;

function vitest(verb: string, projects: readonly string[]): Argv {
  return [process.execPath, "node_modules/vitest/vitest.mjs", verb, ...projects.map((name) => `--project=${name}`)];
}

async function count(projects: string[], reporter: string, run: (command: Argv) => Promise<number>): Promise<void> {
  const file = `test-results/${projects.join("-")}.json`;
  rmSync(file, { force: true });
  const status = await run([
    ...vitest("run", projects),
    `--reporter=${reporter}`,
    "--reporter=json",
    `--outputFile=${file}`,
  ]);
  const report = existsSync(file) ? (JSON.parse(readFileSync(file, "utf8")) as Report) : undefined;
  const { numPassedTests = 0, numFailedTests = 0, numTotalTests = 0 } = report ?? {};
  totals.passed += numPassedTests;
  // A file that does not load, or an unhandled error, fails the run without failing any test.
  totals.failed += Math.max(numFailedTests, status === 0 ? 0 : 1);
  totals.skipped += numTotalTests - numPassedTests - numFailedTests;
}

async function runScenarios(projects: string[]): Promise<void> {
  const sandbox = new Sandbox();
  const wasUp = sandbox.isUp();
  try {
    await sandbox.up();
    if (!interrupted) await count(projects, "verbose", (command) => runInside(sandbox, command));
  } catch (error) {
    console.error(`The scenarios could not run: ${(error as Error).message}`);
    totals.failed += 1;
  } finally {
    if (!wasUp) await sandbox.down();
  }
}

async function skipScenarios(projects: string[], reason: string): Promise<void> {
  const skipped = lines(await exec(vitest("list", projects)));
  const rule = "!".repeat(100);
  const headline = `SKIPPED ${skipped.length} SCENARIOS: nothing was tested on Kubernetes or PostgreSQL.`;
  console.error(["", rule, ...skipped, "", headline, reason, rule].join("\n"));
  totals.skipped += skipped.length;
}

// A signal ends the step at hand and starts no other, and the sandbox is still taken down.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => (interrupted = true));

const chosen = process.argv.slice(2);
const local = chosen.filter((name) => !SCENARIO_PROJECTS.includes(name));
const scenarios = chosen.filter((name) => SCENARIO_PROJECTS.includes(name));

// It is all that the scenarios do not fetch by themselves, and they would miss it only after an hour.
if (scenarios.includes("extended") && (await attempt(["which", "chromium"])).status !== 0) {
  console.error("The console's scenarios need Chromium: apt-get install chromium");
  process.exit(1);
}
if (local.length > 0) {
  await count(local, "default", ([program = "", ...args]) => attend(spawn(program, args, { stdio: "inherit" })));
}
if (scenarios.length > 0 && !interrupted) {
  const obstacle = missingPrerequisite();
  await (obstacle ? skipScenarios(scenarios, obstacle) : runScenarios(scenarios));
}

if (interrupted) {
  console.error("The tests were interrupted.");
  process.exit(130);
}
if (totals.skipped > 0 && process.env.CI) {
  console.error(`Under CI, the ${totals.skipped} skipped tests count as failed.`);
  totals.failed += totals.skipped;
  totals.skipped = 0;
}
console.log(
  `\n${totals.passed} passed, ${totals.failed} failed${totals.skipped > 0 ? `, ${totals.skipped} skipped` : ""}`,
);
process.exitCode = totals.failed > 0 ? 1 : 0;
