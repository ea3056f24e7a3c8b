// Each takes one rule out of the planner. A simulator that did not notice would prove nothing about it.
import { edit, type Edit } from "../load.ts";
import type { Property } from "./model/world.ts";
import type { PlotName } from "./plots.ts";

interface Mutation {
  edits: Edit[];
  breaks: Property;
  /** Where to look. */
  plot: PlotName;
}

export const mutations: Record<string, Mutation> = {
  "the-gate": {
    plot: "the pods of three members are replaced",
    breaks: "gate",
    edits: [edit("members/gate.ts", "unsettled(view) ?? othersAbsent(view, member) ?? afterRouteMoved(view) ?? ", "")],
  },
  "the-floor": {
    plot: "the winner of a promotion is lost while the other member lags",
    breaks: "loss",
    edits: [edit("following/floor.ts", "return reaches(position, floor?.position ?? NOWHERE);", "return true;")],
  },
  "leaving-the-sync-set-first": {
    plot: "a member leaves while the primary's agent is slow",
    breaks: "exposure",
    edits: [edit("members/roster.ts", " && !record.sync.members.includes(member)", "")],
  },
};
