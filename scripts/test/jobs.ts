// Cuts a run into jobs, each of which is one process of vitest.

export const SCENARIO_PROJECTS = ["core", "extended"];

export interface Scenario {
  id: string;
  project: string;
  file: string;
  /** With those of its suites before it, as `--testNamePattern` sees it. */
  name: string;
  alone: boolean;
}

export interface Job {
  name: string;
  /** What it needs: no sandbox, the one that scenarios share, or one to itself. */
  sandbox: "none" | "shared" | "own";
  /** Choose its tests. */
  args: string[];
  scenarios: Scenario[];
}

export const projectJob = (project: string): Job => ({
  name: project,
  sandbox: "none",
  args: [`--project=${project}`],
  scenarios: [],
});

/** A file is one job, or two if only some of it runs alone. Long ones come first, so that the run has no long tail. */
export function scenarioJobs(scenarios: readonly Scenario[]): Job[] {
  const jobs = new Map<string, Job>();
  for (const scenario of scenarios) {
    const { project, file, alone } = scenario;
    const name = alone ? `${file} (alone)` : file;
    const job = jobs.get(name) ?? { name, sandbox: alone ? "own" : "shared", args: [`--project=${project}`, file] };
    jobs.set(name, { ...job, scenarios: [...(jobs.get(name)?.scenarios ?? []), scenario] });
  }
  return [...jobs.values()]
    .map((job) => ({ ...job, args: [...job.args, `--testNamePattern=${patternOf(job.scenarios)}`] }))
    .sort(
      (a, b) => Number(b.sandbox === "own") - Number(a.sandbox === "own") || b.scenarios.length - a.scenarios.length,
    );
}

function patternOf(scenarios: readonly Scenario[]): string {
  return `^(${scenarios.map(({ name }) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})$`;
}
