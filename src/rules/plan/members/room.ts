// The nodes that could take a member, and how crowded it would be on each. Whether it fits, only the scheduler knows.
import type { V1NodeSelectorRequirement, V1NodeSelectorTerm, V1Taint, V1Toleration } from "@kubernetes/client-node";
import type { ClusterSpec } from "../../../api/cluster.ts";
import type { Node } from "../../../api/resources.ts";
import { isCordoned, isNodeReady } from "../pod-state.ts";
import { ZONE_LABEL } from "./places.ts";

export const HOSTNAME_LABEL = "kubernetes.io/hostname";

type Placing = Pick<ClusterSpec, "placement" | "podTemplate">;

/** The labels by which members are kept apart, beyond their nodes. A template with wishes of its own keeps its zones. */
export function spreadLabels({ placement, podTemplate }: Placing): string[] {
  const { affinity, topologySpreadConstraints } = podTemplate?.spec ?? {};
  const hasWishes =
    affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution ??
    affinity?.podAffinity ??
    topologySpreadConstraints;
  const labels = new Set([placement.topologyKey, ...(hasWishes ? [] : [ZONE_LABEL])]);
  return [...labels].filter((label) => label !== HOSTNAME_LABEL);
}

/** How many members share a node, and then how many share each of the `spreadLabels`. Less is better, in that order. */
export type Crowding = number[];

/** The first difference decides. */
export const compareInOrder = (a: number[], b: number[]): number =>
  a.map((count, at) => count - (b[at] ?? 0)).find((gap) => gap !== 0) ?? 0;

/** A node that lacks a label may be in any of its places. */
export function crowdingOn(spec: Placing, node: Node, taken: Node[]): Crowding {
  const sharing = (label: string): Node[] =>
    taken.filter((other) => {
      const [ours, theirs] = [node.metadata.labels?.[label], other.metadata.labels?.[label]];
      return !ours || !theirs || ours === theirs;
    });
  const neighbours = taken.filter(({ metadata }) => metadata.name === node.metadata.name);
  return [neighbours, ...spreadLabels(spec).map(sharing)].map(({ length }) => length);
}

/** Those of `nodes` on which a member would be least crowded. */
export function leastCrowded(spec: Placing, nodes: Node[], taken: Node[]): Node[] {
  const rated = nodes.map((node) => ({ node, crowding: crowdingOn(spec, node, taken) }));
  const [least = []] = rated.map(({ crowding }) => crowding).sort(compareInOrder);
  return rated.filter(({ crowding }) => compareInOrder(crowding, least) === 0).map(({ node }) => node);
}

/** The nodes that are up, and that the template's selectors and tolerations admit. */
export function usableNodes({ podTemplate }: Placing, nodes: Node[]): Node[] {
  const { nodeName, nodeSelector = {}, affinity, tolerations = [] } = podTemplate?.spec ?? {};
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return nodes.filter(
    (node) =>
      isNodeReady(node) &&
      !isCordoned(node) &&
      (nodeName ?? node.metadata.name) === node.metadata.name &&
      Object.entries(nodeSelector).every(([label, value]) => node.metadata.labels?.[label] === value) &&
      (terms?.some((term) => matches(node, term)) ?? true) &&
      (node.spec?.taints ?? []).every((taint) => tolerations.some((toleration) => tolerates(toleration, taint))),
  );
}

function tolerates({ key, operator, value, effect }: V1Toleration, taint: Omit<V1Taint, "timeAdded">): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || (value ?? "") === (taint.value ?? "");
}

function matches({ metadata }: Node, { matchExpressions = [], matchFields = [] }: V1NodeSelectorTerm): boolean {
  return (
    matchExpressions.every((requirement) => meets(metadata.labels?.[requirement.key], requirement)) &&
    matchFields.every((requirement) => meets(metadata.name, requirement))
  );
}

function meets(value: string | undefined, { operator, values = [] }: V1NodeSelectorRequirement): boolean {
  const listed = value !== undefined && values.includes(value);
  const outcomes: Record<string, boolean> = {
    In: listed,
    NotIn: !listed,
    Exists: value !== undefined,
    DoesNotExist: value === undefined,
    Gt: Number(value) > Number(values[0]),
    Lt: Number(value) < Number(values[0]),
  };
  return outcomes[operator] ?? false;
}
