// Moves the primary off a node that is about to be drained, or that Kubernetes has lost touch with.
import { parseDuration } from "../../../api/duration.ts";
import { waitMs } from "../../../wire/waits.ts";
import type { Finding } from "../finding.ts";
import { bestSuccessor, switchOver, unsettled } from "./gate.ts";
import { hash } from "../hash.ts";
import { silentSince } from "../lifecycle/instance.ts";
import type { Member } from "./members.ts";
import { isCordoned, nodeChangedAt } from "../pod-state.ts";
import type { View } from "../view.ts";

/** It does not wait for absent standbys, as the drain would not: the same drain has often just evicted one. */
export function leaveCordonedNode(view: View): Finding | undefined {
  const { primary } = view;
  const to = bestSuccessor(view);
  if (!primary || !to || isCordoned(to.node) || unsettled(view)) return undefined;
  const abandoned = primary.nodeLost && view.now >= silentSince(primary, [to]) + waitMs(view.waits, "silentNode");
  if (!isCordoned(primary.node) && !abandoned) return undefined;
  const id = hash([
    view.cluster.metadata.uid,
    primary.name,
    primary.notes.cordonedSince ?? nodeChangedAt(primary.node),
  ]);
  const why = `node ${primary.node?.metadata.name} ${abandoned ? "has stopped reporting" : "is being drained"}`;
  return switchOver(view, to, { id, why });
}

/** Under `Surge`, a single instance gets a spare to switch over to, and delays the drain for `replaceAfter` at most. */
export function isEscapingDrain({ spec, now }: Pick<View, "spec" | "now">, { notes }: Member): boolean {
  if (spec.instances > 1 || spec.updates.method !== "Surge" || notes.cordonedSince === undefined) return false;
  return now < notes.cordonedSince + parseDuration(spec.failover.replaceAfter);
}
