// Several runs of vitest share one terminal, so each says only whole lines: one for a scenario, and a failure in full.
import { relative } from "node:path";
import type { SerializedError, UserConsoleLog } from "vitest";
import type { Reporter, TestCase, TestModule } from "vitest/node";
import { SCENARIO_PROJECTS } from "./jobs.ts";
import { Journal, JOURNAL_VARIABLE } from "./journal.ts";

export default class LineReporter implements Reporter {
  readonly #journal = new Journal(process.env[JOURNAL_VARIABLE] ?? "");

  onTestCaseResult(test: TestCase): void {
    const { state, errors = [] } = test.result();
    const isScenario = SCENARIO_PROJECTS.includes(test.project.name);
    // A scenario is skipped here when it belongs to another job.
    if (state === "pending" || (state === "skipped" && isScenario)) return;
    this.#journal.note(test.id, state);
    if (state !== "failed" && !isScenario) return;
    const seconds = `${Math.round((test.diagnostic()?.duration ?? 0) / 1000)} s`;
    const notes = [seconds, ...test.annotations().map(({ message }) => message)].join("; ");
    const line = `${state === "passed" ? "✓" : "✗"} ${relative(".", test.module.moduleId)} > ${test.name} (${notes})`;
    console.log([line, ...errors.map(describe)].join("\n"));
  }

  onUserConsoleLog({ content }: UserConsoleLog): void {
    console.log(content.trimEnd());
  }

  onTestRunEnd(modules: readonly TestModule[], unhandled: readonly SerializedError[]): void {
    const suites = modules.flatMap((module) => [module, ...module.children.allSuites()]);
    for (const error of [...suites.flatMap((suite) => suite.errors()), ...unhandled])
      console.log(`✗ ${describe(error)}`);
  }
}

function describe({ message, diff, stacks = [], cause }: SerializedError): string {
  const frames = stacks.map(({ file, line }) => `  at ${relative(".", file)}:${line}`);
  const parts = [message, typeof diff === "string" && diff, ...frames, cause && `Caused by: ${describe(cause)}`];
  return parts.filter(Boolean).join("\n");
}
