// What the verbs that give an order to one member have in common.
import { listed, readTheLog } from "../finding.ts";
import type { RunningOperation } from "../operator-state.ts";
import type { View } from "../view.ts";
import { at, complete, failed, type Running, type Advance } from "./verb.ts";

export const noSuchMember = (view: View, name: string): Advance =>
  failed("NoSuchMember", `${name} is not a member of ${view.name}, whose members are ${listed(view.members)}`);

export const memberFenced = (name: string): Advance =>
  failed("Fenced", `${name} is fenced. Take it out of spec.fenced first`);

export type TakeoverStep = "promote" | "route";

export function takeoverSteps({ options, run }: Running<{ to?: string }>): Record<TakeoverStep, string> {
  return { promote: `Promote ${run.ordered ?? options.to ?? "a standby"}`, route: "Move the write Service" };
}

/** A switchover or a failover, once its order is given. */
export function followTakeover(view: View, run: RunningOperation, to: string): Advance<TakeoverStep> {
  const { record, primary, serving, state } = view;
  if (primary?.name === to)
    return serving ? complete(`${to} is the primary${run.note ? `. ${run.note}` : ""}`) : at("route");
  if (state.order?.id === run.uid) return at("promote");
  const what = record?.lastOrder === run.uid ? "did not finish taking over" : "did not become able to take over";
  return { ...failed("NotPromoted", `${to} ${what}; ${readTheLog(to)}`), step: "promote" };
}
