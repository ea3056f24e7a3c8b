// A member that replaced another may have had to share a node. Losing that one would take two members at once.
import type { Node } from "../../kube/resources.ts";
import { act, type Act } from "../finding.ts";
import { isMemberName, type Member } from "./members.ts";
import { withNotes } from "../memo.ts";
import { isCordoned, isNodeReady, SELECTED_NODE } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";

const placeOf = ({ spec }: View, node: Node | undefined): string | undefined =>
  node?.metadata.labels?.[spec.placement.topologyKey];

/** The members, apart from those that leave, in this node's place. */
function occupants(view: View, node: Node | undefined): Member[] {
  const place = placeOf(view, node);
  return place === undefined ? [] : view.members.filter((member) => placeOf(view, member.node) === place);
}

export const sharesPlace = (view: View, member: Member): boolean => occupants(view, member.node).length > 1;

/** The youngest standby that shares its place. */
const crowder = (view: View): Member | undefined =>
  view.members.findLast((member) => !member.isPrimary && sharesPlace(view, member));

/** A pod that fits nowhere has no node. The one its volume was made on counts, unless that just has no room. */
function homeOf({ nodes }: View, { node, claim }: Member): Node | undefined {
  const first = named(nodes, claim.metadata.annotations?.[SELECTED_NODE] ?? "");
  return node ?? (first && (isCordoned(first) || !isNodeReady(first)) ? first : undefined);
}

/** The node whose place a member leaves empty, for as long as two others share one. */
export function vacatedNode(view: View): string | undefined {
  const homes = view.everyone.filter(({ notes }) => notes.leaving).map((member) => homeOf(view, member));
  const empty = homes.find((node) => node && occupants(view, node).length === 0);
  return crowder(view) && (empty?.metadata.name ?? view.memo.vacated);
}

/** Once, when that node can take a pod: where the new member goes is the scheduler's choice. */
export function spreadOut(view: View): Act | undefined {
  const node = named(view.nodes, view.memo.vacated ?? "");
  const member = crowder(view);
  if (!node || !member || !isNodeReady(node) || isCordoned(node) || !view.members.every(({ healthy }) => healthy))
    return undefined;
  const tainted = node.spec?.taints?.some(({ key }) => key.startsWith("node.kubernetes.io/"));
  // Until it is gone, the pod of the member that left would repel the next one.
  const lingering = view.objects.pods.some(
    ({ metadata, spec }) => isMemberName(view.name, metadata.name) && spec?.nodeName === node.metadata.name,
  );
  if (tainted || lingering || occupants(view, node).length > 0) return undefined;
  return act("Spreading", `Node ${node.metadata.name} is free, so ${member.name} need no longer share its place`, {
    remember: (memo) => ({ ...withNotes(memo, member.name, { crowding: true }), vacated: undefined }),
  });
}
