// The promotion does the work. The operation only accepts the loss, and watches.
import { hasCopy } from "../following/floor.ts";
import { isFollowing } from "../following/input.ts";
import { isPastReturn } from "../following/promotion.ts";
import type { Member } from "../members/members.ts";
import type { RunningOperation } from "../memo.ts";
import type { View } from "../view.ts";
import { failed, stepsUpTo, type Turn } from "./status.ts";

const STEPS = { stop: "Stop following", promote: "Promote the member with the most WAL", serve: "Take writes" };

/** A copy that has never answered a query has no position to report. */
function isUseless(member: Member): boolean {
  const stopped = member.report?.following?.stopped;
  return stopped ? stopped.position === undefined : !hasCopy(member);
}

export function promote(view: View, { note }: RunningOperation): Turn {
  const { members, memo, primary, serving, spec, name } = view;
  const step = !isFollowing(view) ? "serve" : isPastReturn(memo.promotion) ? "promote" : "stop";
  const steps = stepsUpTo(STEPS, step);
  if (step === "stop" && members.every(isUseless))
    return { ...failed("NothingToPromote", `No member of ${name} has a whole copy of the source's data`), steps };
  if (!serving) return { phase: "Running", message: "", steps };
  const said = [`${primary?.name} is the primary`, note, spec.follow && "Remove spec.follow"];
  return { phase: "Complete", message: said.filter(Boolean).join(". "), steps };
}
