import { parseDuration } from "../../../../api/duration.ts";
import { followTask } from "../maintenance.ts";
import type { OptionsOf, Verb } from "../verb.ts";

export const benchmark: Verb<OptionsOf<"benchmark">> = {
  // A member that restarts or is cloned meanwhile would spoil the figures.
  locks: () => ["maintenance", "members"],
  advance: followTask,
  task({ options: { duration = "30s", clients = 4, scale = 10 }, run }) {
    return { kind: "benchmark", id: run.uid, seconds: Math.ceil(parseDuration(duration) / 1000), clients, scale };
  },
};
