// Moves the primary off a node that is about to be drained.
import { parseDuration } from "../api/duration.ts";
import type { Finding } from "./finding.ts";
import { bestSuccessor, handOver, unsettled } from "./gate.ts";
import { hash } from "./hash.ts";
import type { Member } from "./members.ts";
import { isCordoned } from "./pod-state.ts";
import type { View } from "./view.ts";

/** It does not wait for absent standbys, as the drain would not: the same drain has often just evicted one. */
export function leaveCordonedNode(view: View): Finding | undefined {
  const { primary } = view;
  const to = bestSuccessor(view);
  if (!primary || !isCordoned(primary.node) || !to || isCordoned(to.node) || unsettled(view)) return undefined;
  const id = hash([view.cluster.metadata.uid, primary.name, primary.notes.cordonedSince]);
  return handOver(view, to, { id, why: `node ${primary.node?.metadata.name} is being drained` });
}

/** Under `Surge`, a single instance gets a spare to hand over to, and holds up the drain for `replaceAfter` at most. */
export function isEscapingDrain({ spec, now }: View, { notes }: Member): boolean {
  if (spec.instances > 1 || spec.updates.method !== "Surge" || notes.cordonedSince === undefined) return false;
  return now < notes.cordonedSince + parseDuration(spec.failover.replaceAfter);
}
