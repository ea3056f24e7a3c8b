import { describe, expect, test } from "vitest";
import { loadPlanner, type PlannerSimulator } from "../load.ts";
import { mutations } from "./mutations.ts";
import { plots, type PlotName } from "./plots.ts";
import { races } from "./races.ts";
import type { Plot } from "./scenario.ts";

const simulator = await loadPlanner();

async function violations({ run, scenarioOf }: PlannerSimulator, seeds: number, plot?: Plot) {
  const found = [];
  for (let seed = 1; seed <= seeds; seed++) {
    const result = await run(scenarioOf(seed, plot));
    if (result.ending === "violation") found.push({ seed, ...result });
  }
  return found;
}

describe("the planner", () => {
  test("survives random faults", async () => {
    const found = await violations(simulator, 32);
    expect(found.map(({ seed, message }) => `npm run simulate -- --planner --seed ${seed}: ${message}`)).toEqual([]);
  });

  test.each(Object.keys(plots) as PlotName[])("survives when %s", async (plot) => {
    expect(await violations(simulator, 1, plots[plot])).toEqual([]);
  });

  test.each(Object.entries(races))("survives when %s", async (_, { seed, ...plot }) => {
    expect(await simulator.run(simulator.scenarioOf(seed, plot))).not.toHaveProperty("property");
  });
});

describe("the planner's simulator", () => {
  test.each(Object.entries(mutations))("catches the planner without %s", async (_, { edits, breaks, plot }) => {
    const { run, scenarioOf } = await loadPlanner(edits);
    for (let seed = 1; seed <= 10; seed++) {
      const result = await run(scenarioOf(seed, plots[plot]));
      if (result.ending === "violation" && result.property === breaks) return;
    }
    expect.unreachable(`no run broke ${breaks}`);
  });

  test("replays a seed exactly", async () => {
    const traceOf = async ({ run, scenarioOf }: PlannerSimulator) => {
      const lines: string[] = [];
      for (const seed of [5, 6]) await run(scenarioOf(seed), (line) => lines.push(line));
      return lines;
    };
    const trace = await traceOf(simulator);
    expect(trace.length).toBeGreaterThan(100);
    expect(await traceOf(await loadPlanner())).toEqual(trace);
  });
});
