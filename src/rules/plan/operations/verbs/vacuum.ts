import { followTask } from "../maintenance.ts";
import type { OptionsOf, Verb } from "../verb.ts";

export const vacuum: Verb<OptionsOf<"vacuum">> = {
  locks: () => ["maintenance"],
  advance: followTask,
  task({ options: { databases, analyze = true, full = false }, run }) {
    return { kind: "vacuum", id: run.uid, databases, analyze, full };
  },
};
