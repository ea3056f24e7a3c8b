// What both simulators have in common: a script of faults, and a way to run it.
export interface Script {
  seed: number;
  instances: number;
  early: boolean;
  faults: { cue?: unknown; who: unknown; lastsMs: number }[];
}

export interface Verdict {
  ending: string;
  /** Set for a violation. */
  property?: string;
  message?: string;
}

export type Run<S extends Script> = (scenario: S, log?: (line: string) => void) => Verdict | Promise<Verdict>;

function* simpler<S extends Script>(scenario: S): Generator<S> {
  const { faults } = scenario;
  const changed = (index: number, change: Partial<Script["faults"][number]>) => ({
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

/**
 * The simplest scenario found that breaks the same property. Any change shifts every later delay, so each simpler
 * script gets several `timings` in which to fail.
 */
export async function shrink<S extends Script>(run: Run<S>, failing: S, property: string, timings = 12): Promise<S> {
  for (const candidate of simpler(failing)) {
    for (let timing = 0; timing < timings; timing++) {
      const scenario = { ...candidate, seed: candidate.seed + timing };
      if ((await run(scenario)).property === property) return shrink(run, scenario, property, timings);
    }
  }
  return failing;
}
