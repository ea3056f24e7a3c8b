import { describe, expect, test } from "vitest";
import { load, type Simulator } from "./load.ts";
import { mutations } from "./mutations.ts";
import { plots, type PlotName } from "./plots.ts";
import { shrink } from "./shrink.ts";

const simulator = await load();

function* violations({ run, scenarioOf }: Simulator, seeds: number, plot?: PlotName) {
  for (let seed = 1; seed <= seeds; seed++) {
    const scenario = scenarioOf(seed, plot);
    const result = run(scenario);
    if (result.ending === "violation") yield { seed, scenario, ...result };
  }
}

describe("the failover rules", () => {
  test("survive random faults", () => {
    const found = [...violations(simulator, 2000)];
    expect(found.map(({ seed, message }) => `npm run simulate -- --seed ${seed}: ${message}`)).toEqual([]);
  });

  test.each(Object.keys(plots) as PlotName[])("survive when %s", (plot) => {
    expect([...violations(simulator, 50, plot)]).toEqual([]);
  });
});

describe("the simulator", () => {
  test.each(Object.entries(mutations))("catches the rules without %s", async (_, { edits, breaks, plot }) => {
    for (const { property } of violations(await load(edits), 2000, plot)) if (breaks.includes(property)) return;
    expect.unreachable(`no run broke ${breaks.join(" or ")}`);
  });

  test("refuses a mutation that no longer applies", async () => {
    await expect(load([{ file: "proof.ts", find: "no such text", replace: "" }])).rejects.toThrow(
      "update mutations.ts",
    );
  });

  test("replays a seed exactly", async () => {
    const traceOf = ({ run, scenarioOf }: Simulator) => {
      const lines: string[] = [];
      for (let seed = 1; seed <= 10; seed++) run(scenarioOf(seed), (line) => lines.push(line));
      return lines;
    };
    const trace = traceOf(simulator);
    expect(trace.length).toBeGreaterThan(1000);
    expect(traceOf(await load())).toEqual(trace);
  });

  test("shrinks a failure to fewer faults that fail the same way", async () => {
    const broken = await load(mutations["a-quorum-of-reports"]!.edits);
    for (const { scenario, property } of violations(broken, 2000)) {
      if (scenario.faults.length <= 5) continue;
      const shrunk = await shrink(broken.run, scenario, property);
      expect(shrunk.faults.length).toBeLessThan(scenario.faults.length);
      return expect(broken.run(shrunk)).toMatchObject({ property });
    }
    expect.unreachable("no run with many faults failed");
  });
});
