import type { Simulator } from "./load.ts";
import type { Fault, Scenario } from "./scenario.ts";

/** Any change shifts every later delay, so each simpler script gets several timings in which to fail. */
const TIMINGS = 12;

function* simpler(scenario: Scenario): Generator<Scenario> {
  const { faults } = scenario;
  const changed = (index: number, change: Partial<Fault>) => ({
    ...scenario,
    faults: faults.with(index, { ...faults[index]!, ...change }),
  });
  for (let index = faults.length - 1; index >= 0; index--) yield { ...scenario, faults: faults.toSpliced(index, 1) };
  if (scenario.instances > 2) yield { ...scenario, instances: scenario.instances - 1 };
  if (scenario.early) yield { ...scenario, early: false };
  for (const [index, { cue, who, lastsMs }] of faults.entries()) {
    if (cue) yield changed(index, { cue: undefined });
    if (who === "all") yield changed(index, { who: "primary" });
    if (lastsMs > 1000) yield changed(index, { lastsMs: Math.round(Math.min(lastsMs, 40_000) / 2) });
  }
}

/** The simplest scenario found that breaks the same property. */
export function shrink(run: Simulator["run"], failing: Scenario, property: string): Scenario {
  for (const candidate of simpler(failing)) {
    for (let timing = 0; timing < TIMINGS; timing++) {
      const scenario = { ...candidate, seed: candidate.seed + timing };
      const result = run(scenario);
      if (result.ending === "violation" && result.property === property) {
        return shrink(run, scenario, property);
      }
    }
  }
  return failing;
}
