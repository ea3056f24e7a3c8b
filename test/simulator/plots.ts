// Openings that chance alone seldom finds. The seed varies their timing and adds faults of its own.
import type { FaultKind } from "./faults.ts";
import type { Random } from "./model/random.ts";
import type { Cue, Fault, Scenario } from "./scenario.ts";

type Plot = (random: Random) => Partial<Scenario> & Pick<Scenario, "faults">;

const THREE = { instances: 3, durability: "Required", detectAfterMs: 3000 } as const;

function fault(kind: FaultKind, who: Fault["who"], afterMs: number, lastsMs: number, on?: Cue, ended = true): Fault {
  const cue = on && { on, ended, skip: 0 };
  return { kind, who, afterMs: Math.round(afterMs), lastsMs: Math.round(lastsMs), cue, variant: 0 };
}

export const plots: Record<string, Plot> = {
  "a winner dies while a standby lags": (random) => ({
    ...THREE,
    faults: [
      fault("cut-wal", random.below(2), 0, 15_000),
      fault("kill-postgres", "primary", 2000, 0),
      fault("power-off", "actor", random.delay(0, 500), random.delay(4000, 12_000), "claim"),
    ],
  }),
};
