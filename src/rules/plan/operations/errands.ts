// Verbs that the primary's agent carries out.
import { parseDuration } from "../../../api/duration.ts";
import type { Errand, ErrandReport } from "../../../wire/errand.ts";
import { agentsBefore } from "../protocol.ts";
import type { RunningOperation } from "../memo.ts";
import { operationWithUid } from "../snapshot.ts";
import type { View } from "../view.ts";
import { failed, type Turn } from "./status.ts";

export function errandOf(view: View): Errand | undefined {
  const { memo, record } = view;
  const id = memo.operation?.uid ?? "";
  const { vacuum, benchmark, majorUpgrade, rollbackUpgrade } = operationWithUid(view, id)?.spec ?? {};
  if (vacuum)
    return {
      kind: "vacuum",
      id,
      databases: vacuum.databases,
      analyze: vacuum.analyze ?? true,
      full: vacuum.full ?? false,
    };
  if (benchmark) {
    const { duration = "30s", clients = 4, scale = 10 } = benchmark;
    return { kind: "benchmark", id, seconds: Math.ceil(parseDuration(duration) / 1000), clients, scale };
  }
  if (record?.succession?.id !== id) return undefined;
  if (rollbackUpgrade) return canFollowRollback(view) ? { kind: "afterRollback", id } : undefined;
  return majorUpgrade && { kind: "afterUpgrade", id };
}

/** A rollback brings the former agents back, and one that does not know an errand ignores its whole input. */
export const canFollowRollback = (view: View): boolean =>
  view.primary?.report !== undefined && agentsBefore(2, view).length === 0;

export function reportOfErrand({ primary }: View, { uid }: RunningOperation): ErrandReport | undefined {
  return primary?.report?.errand?.id === uid ? primary.report.errand : undefined;
}

export function errand(view: View, run: RunningOperation): Turn {
  const {
    phase = "Running",
    message = view.serving ? "It is starting" : "",
    benchmark,
  } = reportOfErrand(view, run) ?? {};
  if (phase === "Failed") return failed("NotDone", message);
  return { phase: phase === "Done" ? "Complete" : "Running", message, results: { benchmark } };
}
