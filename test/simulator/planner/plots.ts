// Scripts that random faults would take long to come upon. The seed still chooses every delay.
import { FOLLOW, type Plot } from "./scenario.ts";

export const plots = {
  "the pods of three members are replaced": { faults: [{ kind: "resources" }] },
  "the winner of a promotion is lost while the other member lags": {
    instances: 2,
    spec: FOLLOW,
    faults: [
      { kind: "lag", who: 0, lastsMs: 300_000 },
      { kind: "promote", afterMs: 30_000 },
      { kind: "power-off", who: "primary", cue: "winner", lastsMs: 120_000 },
    ],
  },
  "a member leaves while the primary's agent is slow": {
    faults: [
      { kind: "deaf-agent", who: "primary", lastsMs: 60_000 },
      { kind: "scale", variant: 1 },
    ],
  },
} satisfies Record<string, Plot>;

export type PlotName = keyof typeof plots;
