// An instance is a pod with its volumes: a member, a repository's copy or a job. It exists while its data PVC does.
import { labels, reportsName } from "../../../api/names.ts";
import type { Claim, Node, Pod } from "../../../api/resources.ts";
import { isNodeReady, isUnschedulable, nodeChangedAt, nodeOf, podCondition, SELECTED_NODE } from "../pod-state.ts";
import { readReport } from "../readers.ts";
import { named, type Snapshot } from "../snapshot.ts";
import {
  inRole,
  isBound,
  isDeleted,
  misfitOf,
  mountsOf,
  volumesOf,
  type Mount,
  type Volume,
  type VolumeSpec,
} from "./volumes.ts";

export interface Instance {
  name: string;
  /** Of its data. */
  claim: Claim;
  volumes: Volume[];
  /** What it needs that its PVCs cannot become. */
  misfit?: string;
  pod?: Pod;
  /** The one that its pod is on. */
  node?: Node;
  nodeLost: boolean;
  stranded?: Stranding;
}

/** An instance's volume is where no pod can run. */
export interface Stranding {
  since: number;
  /** Without one, the scheduler finds no place for its pod. */
  silentNode?: Node;
  /** Since when that counts against it. The clock does not run while no node reports. */
  blamedSince?: number;
}

export type Observed = Pick<Snapshot, "objects" | "nodes" | "now">;

export function observeInstance(seen: Observed, claim: Claim, wanted: VolumeSpec[], podName?: string): Instance {
  const { name } = claim.metadata;
  const volumes = volumesOf(seen.objects.claims, name);
  const pod = named(seen.objects.pods, podName ?? name);
  const node = nodeOf(seen.nodes, pod, undefined);
  const stranded = strandingOf(seen, pod, claim);
  const nodeLost = node !== undefined && !isNodeReady(node);
  const misfit = misfitOf(volumes, wanted, seen.nodes, (tablespace) => holds(seen, claim, tablespace));
  return { name, claim, volumes, misfit, pod, node, nodeLost, stranded };
}

/** By the last report of its agent. */
function holds({ objects }: Observed, { metadata }: Claim, tablespace: string): boolean {
  const reports = named(objects.configMaps, reportsName(metadata.labels?.[labels.cluster] ?? ""));
  return readReport(reports?.data?.[metadata.name])?.disk?.linked?.includes(tablespace) === true;
}

export function strandingOf({ nodes, now }: Observed, pod?: Pod, claim?: Claim): Stranding | undefined {
  const node = nodeOf(nodes, pod, claim);
  if (node && !isNodeReady(node))
    return { since: nodeChangedAt(node), silentNode: node, blamedSince: silentAloneSince(node, nodes) };
  // A PVC that still awaits its volume is tied to the node that was chosen for it, even once that is deleted.
  const isTied =
    claim && (isBound(claim) || (!node && nodes.length > 0 && claim.metadata.annotations?.[SELECTED_NODE]));
  if (!isTied || !isUnschedulable(pod)) return undefined;
  const since = unschedulableSince(pod);
  return { since: since ?? now, blamedSince: since };
}

/** For a PVC that no pod uses: the node that its volume was made on, if that does not report. */
export function silentHomeOf(nodes: Node[], claim: Claim | undefined): Node | undefined {
  const node = named(nodes, claim?.metadata.annotations?.[SELECTED_NODE] ?? "");
  return node && !isNodeReady(node) ? node : undefined;
}

/**
 * Since when a silent node has been so while one of the others reported, if any does. When all are silent, the fault
 * is more likely in the way to the API server, and they will report back one by one.
 */
function silentAloneSince(node: Node | undefined, others: (Node | undefined)[]): number | undefined {
  const heard = others.filter((other) => other && isNodeReady(other)).map(nodeChangedAt);
  return heard.length > 0 ? Math.max(nodeChangedAt(node), Math.min(...heard)) : undefined;
}

/** Since when the node of an instance has been silent, leaving out the time in which all of `others` were too. */
export function silentSince({ node }: Instance, others: Instance[]): number {
  const witnesses = others.map((other) => other.node);
  return silentAloneSince(node, witnesses) ?? nodeChangedAt(node);
}

export function unschedulableSince(pod: Pod | undefined): number | undefined {
  if (!isUnschedulable(pod)) return undefined;
  return Date.parse(podCondition(pod, "PodScheduled")?.lastTransitionTime ?? "") || undefined;
}

export const hasVolume = ({ claim }: Instance): boolean => isBound(claim);

/** A volume that its data PVC names, and whose own PVC does not exist. */
export const missingMount = ({ claim, volumes }: Instance): Mount | undefined =>
  mountsOf(claim).find(({ role }) => !inRole(volumes, role));

/** Its data goes with its pod, so nothing may end that pod before the instance has been replaced. */
export const isClaimDeleted = ({ claim }: Instance): boolean => isDeleted(claim);
