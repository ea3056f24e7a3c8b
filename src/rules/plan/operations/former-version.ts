// What becomes of the volumes from before a major upgrade: the cluster goes back to them, or they go.
import { walClaimName } from "../../../api/names.ts";
import type { Claim } from "../../../api/resources.ts";
import { recordedPrimary } from "../../../wire/record.ts";
import { timestamp } from "../status/conditions.ts";
import { act, listed, type Finding, type Write } from "../finding.ts";
import { unsettled } from "../members/gate.ts";
import { formerClaims } from "../members/members.ts";
import type { Memo, RunningOperation } from "../memo.ts";
import { isNodeReady, SELECTED_NODE } from "../pod-state.ts";
import { named, operationWithUid } from "../snapshot.ts";
import { advancing, aftermath, halt, hasLanded } from "../succession.ts";
import type { View } from "../view.ts";
import { canFollowRollback, reportOfErrand } from "./errands.ts";
import { failed, stepsUpTo, type Progress, type Turn } from "./status.ts";

const STEPS = { halt: "Stop the present members", start: "Start the old primary", standbys: "Start the old standbys" };

export function rollbackUpgrade(view: View, run: RunningOperation): Turn {
  const at = (step: keyof typeof STEPS, finding?: Finding): Turn => ({
    phase: "Running",
    message: "",
    steps: stepsUpTo(STEPS, step),
    finding,
  });
  const { upgrade, succession } = view.memo;
  if (hasLanded(view, run)) {
    const { serves, whole } = aftermath(view);
    const message = `${view.name} runs PostgreSQL ${view.pins.version} again. ${run.note}. Set postgres.version back, or upgrade again`;
    const findings = subscriptionFindings(view, run);
    const turn = { ...at(serves ? "standbys" : "start"), results: { findings } };
    return whole && findings ? { ...turn, phase: "Complete", message } : turn;
  }
  if (succession?.commit) return at("start");
  if (!upgrade) return failed("NothingToRollBack", `${view.name} has no major upgrade to go back from${strays(view)}`);
  const obstacle = obstacleTo(view, upgrade);
  if (obstacle) return obstacle;

  const heirs = upgrade.heirs.filter((name) => named(keptByUpgrade(view), name));
  const note = `Every write from ${timestamp(upgrade.since)}, when PostgreSQL ${view.pins.version} took over, to ${timestamp(succession?.haltedAt ?? view.now)} is dropped`;
  const going = succession ?? { id: run.uid, kind: "rollback", since: view.now, pins: upgrade.pins };
  const stopping = halt(view, going, `to go back to PostgreSQL ${upgrade.pins.version}`);
  if (stopping) return at("halt", stopping);
  const commit = advancing({ ...going, commit: { heirs, record: upgrade.record } }, "Committing", note);
  return at("halt", {
    ...commit,
    remember: (memo) => ({ ...(commit.remember?.(memo) ?? memo), operation: { ...run, note } }),
  });
}

/** Nothing, while the old primary has yet to disable them. */
function subscriptionFindings(view: View, run: RunningOperation): string[] | undefined {
  const told = operationWithUid(view, run.uid)?.status?.findings;
  // A primary that takes over does the errand again, and finds none left.
  if (told?.length) return told;
  if (!view.primary?.report) return undefined;
  const stillOn = (why: string): string[] => [
    `Any subscriptions are still enabled, as ${why}. They skip what the rollback has dropped, so copy their tables anew`,
  ];
  if (!canFollowRollback(view)) return stillOn("the agents are too old to disable them");
  const report = reportOfErrand(view, run);
  if (report?.phase === "Failed") return stillOn(report.message);
  return report?.phase === "Done" ? (report.findings ?? []) : undefined;
}

/** The present data is not given up for a primary that could not start. */
function obstacleTo(view: View, upgrade: NonNullable<Memo["upgrade"]>): Progress | undefined {
  const primary = recordedPrimary(upgrade.record) ?? "";
  const kept = keptByUpgrade(view);
  const gone = [primary, walClaimName(primary)].find((name) => upgrade.claims.includes(name) && !named(kept, name));
  if (gone)
    return failed("VolumeLost", `Claim ${gone}, which the old primary needs, is gone. Restore a backup instead`);
  const node = named(view.nodes, named(kept, primary)?.metadata.annotations?.[SELECTED_NODE] ?? "");
  if (!node || isNodeReady(node)) return undefined;
  const cause = `Node ${node.metadata.name}, which has claim ${primary}, does not report`;
  return failed("NodeLost", `${cause}. Try again when it is back, or restore a backup`);
}

/** A restore may have set other claims aside, and those are a person's to delete. */
export const keptByUpgrade = (view: View): Claim[] =>
  formerClaims(view).filter(({ metadata }) => view.memo.upgrade?.claims.includes(metadata.name));

function strays(view: View): string {
  const claims = formerClaims(view).map(({ metadata }) => metadata);
  return claims.length > 0 ? `. These claims hold earlier data, and stay until you delete them: ${listed(claims)}` : "";
}

export function finishUpgrade(view: View): Turn {
  if (!view.memo.upgrade) return { phase: "Complete", message: `No major upgrade is left to finish${strays(view)}` };
  const claims = keptByUpgrade(view);
  const writes = claims.map(({ metadata }): Write => ({ verb: "delete", kind: "claims", target: metadata }));
  const message = `Deleting the volumes from before the upgrade: ${listed(claims.map(({ metadata }) => metadata))}`;
  const drop = act("FinishingUpgrade", message, { writes, remember: (memo) => ({ ...memo, upgrade: undefined }) });
  return { phase: "Running", message: "", finding: unsettled(view) ?? drop };
}
