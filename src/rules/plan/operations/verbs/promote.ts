// The promotion does the work. The operation only accepts the loss, and watches.
import { hasCopy, isPastReturn } from "../../standby-cluster/floor.ts";
import { isStandbyCluster } from "../../standby-cluster/input.ts";
import type { Member } from "../../members/members.ts";
import type { RunningOperation } from "../../operator-state.ts";
import { operationWithUid } from "../../snapshot.ts";
import type { View } from "../../view.ts";
import { cutShort, holdForMembers } from "../admission.ts";
import { at, complete, failed, WHOLE_CLUSTER, type OptionsOf, type Verb } from "../verb.ts";

const STEPS = { stop: "Stop following", promote: "Promote the member with the most WAL", serve: "Take writes" };

/** A copy that has never answered a query has no position to report. */
function isUseless(member: Member): boolean {
  const stopped = member.report?.following?.stopped;
  return stopped ? stopped.position === undefined : !hasCopy(member);
}

export const promote: Verb<OptionsOf<"promote">, keyof typeof STEPS> = {
  locks: () => WHOLE_CLUSTER,
  steps: () => STEPS,
  refusal: (view) =>
    view.everyone.length > 0 && !isStandbyCluster(view)
      ? failed("NotFollowing", `${view.name} follows no other server. To change its primary, use switchover`)
      : undefined,
  hold: holdForMembers,
  isPastReturn: ({ state }) => isPastReturn(state.promotion),
  advance({ view, run }) {
    const { members, state, primary, serving, spec, name } = view;
    const step = !isStandbyCluster(view) ? "serve" : isPastReturn(state.promotion) ? "promote" : "stop";
    if (step === "stop" && members.every(isUseless))
      return { ...failed("NothingToPromote", `No member of ${name} has a whole copy of the source's data`), step };
    if (!serving) return at(step);
    const said = [`${primary?.name} is the primary`, run.note, spec.follow && "Remove spec.follow"];
    return complete(said.filter(Boolean).join(". "));
  },
};

/** The operation that asks for a promotion, and whether it still accepts the loss. */
export function askedPromotion(view: View): { run: RunningOperation; forced: boolean } | undefined {
  const [asked] = view.state.operations.flatMap((run) => {
    const operation = operationWithUid(view, run.uid);
    return operation?.spec.promote ? [{ run, forced: !cutShort(view, operation, run.since) }] : [];
  });
  return asked;
}
