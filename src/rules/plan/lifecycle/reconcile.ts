// Brings a group to its count, and gives each instance a pod that runs. What differs between members, replicas,
// copies and jobs is in their policies.
import { labels } from "../../../api/names.ts";
import type { Claim, Pod } from "../../../api/resources.ts";
import { act, stall, type Act, type Finding, type Wait, type Write } from "../finding.ts";
import { remove } from "../objects/converge.ts";
import { isEnding, isRunning } from "../pod-state.ts";
import { named } from "../snapshot.ts";
import { hasVolume, isClaimDeleted, missingMount, type Instance } from "./instance.ts";
import type { Fate } from "./loss.ts";
import type { Group } from "./topology.ts";
import { isBound, isDeleted } from "./volumes.ts";

export interface GroupPolicy<I> {
  /** For events, as in `AddingMember`. */
  kind: "Member" | "Replica" | "Copy" | "Job";
  /** Why there are to be `count`. Completes "because". */
  demand: string;
  /** If replacements keep getting lost too, more instances than this will not help. */
  most: number;
  /** The one that is added before all others, while it is missing. */
  first?: string;
  nextName(offset: number): string;
  /** In the order of the group's volumes. */
  claimsFor(name: string): Claim[];
  /** Whether it is certain that nothing has been written to any of its volumes. */
  isBlank?(instance: I): boolean;
  createPod(instance: I): Finding | undefined;
  /** Asked only about a pod that may be ended. */
  repairPod?(instance: I, pod: Pod): Finding | undefined;
  /** What the pods must wait for, in a group that is not to run. */
  beforeStop?(): Wait | undefined;
  stopPod?(instance: I, pod: Pod): Finding | undefined;
}

export function reconcileGroup<I extends Instance & Fate>(
  group: Group,
  instances: I[],
  policy: GroupPolicy<I>,
  claims: Claim[],
): Finding[] {
  if (!group.running) return stopGroup(policy, instances);
  return [...addMissing(group, instances, policy, claims), ...repairInstances(policy, instances)];
}

function repairInstances<I extends Instance>(policy: GroupPolicy<I>, instances: I[]): Finding[] {
  return instances.flatMap((instance) => discardUnbound(policy, instance) ?? reconcilePod(policy, instance) ?? []);
}

function addMissing<I extends Instance & Fate>(
  group: Group,
  instances: I[],
  policy: GroupPolicy<I>,
  claims: Claim[],
): Act[] {
  if (policy.first) return [addInstance(policy, claims, policy.first, "it is the first")];
  const lost = instances.filter((instance) => instance.lost);
  const length = Math.max(Math.min(group.count + lost.length, policy.most) - instances.length, 0);
  const why = lost[0] ? `${lost[0].name} is lost` : policy.demand;
  return Array.from({ length }, (_, offset) => addInstance(policy, claims, policy.nextName(offset), why));
}

/** The data PVC comes last, because an instance exists from the moment that it does. */
export function addInstance<I>(policy: GroupPolicy<I>, claims: Claim[], name: string, why: string): Act {
  const absent = policy.claimsFor(name).filter(({ metadata }) => !named(claims, metadata.name));
  const writes = absent.toReversed().map((object): Write => ({ verb: "create", kind: "claims", object }));
  return act(`Adding${policy.kind}`, `Adding ${policy.kind.toLowerCase()} ${name} because ${why}`, { writes });
}

/** A PVC that never got a volume holds nothing, so a wrong class, size or node in it is put right at once. */
function discardUnbound<I extends Instance>(policy: GroupPolicy<I>, instance: I): Act | undefined {
  if (!policy.isBlank?.(instance)) return undefined;
  const { name, volumes, misfit, stranded } = instance;
  const reason = `Removing${policy.kind}`;
  const node = stranded?.silentNode?.metadata.name;
  if (node && !hasVolume(instance))
    return discard(instance, reason, `${name} was to get its volume on ${node}, which is lost`);
  // So a removal that was cut short is finished.
  const gone = hasVolume(instance) ? undefined : missingMount(instance);
  if (gone) return discard(instance, reason, `${name} never got its volume, and PVC ${gone.claimName} is gone`);
  if (!misfit || volumes.every(({ claim }) => isBound(claim))) return undefined;
  return discard(instance, reason, `${name} never got its volume, and now needs ${misfit}`);
}

function reconcilePod<I extends Instance>(policy: GroupPolicy<I>, instance: I): Finding | undefined {
  const { pod, nodeLost } = instance;
  if (!pod) return policy.createPod(instance);
  // A pod on a lost node cannot be ended, and its volume must not be used from elsewhere.
  return isEnding(pod) || nodeLost || isClaimDeleted(instance) ? undefined : policy.repairPod?.(instance, pod);
}

function stopGroup<I extends Instance>(policy: GroupPolicy<I>, instances: I[]): Finding[] {
  const wait = policy.beforeStop?.();
  if (wait) return [wait];
  return instances.flatMap((instance) => {
    const { name, pod } = instance;
    if (!pod) return [];
    if (!isClaimDeleted(instance)) return policy.stopPod?.(instance, pod) ?? [];
    const cause = `PVC ${name} has been deleted, and its data would go with its pod`;
    return stall("ClaimDeleted", cause, "set spec.hibernate to false until the member has moved to a new volume");
  });
}

export function creation(pod: Pod, why: string): Act {
  const writes = [{ verb: "create", kind: "pods", object: pod } as const];
  return act("CreatingPod", `Creating pod ${pod.metadata.name}, ${why}`, { writes });
}

/**
 * Deletes an instance with its data. The PVCs outlast the pod by their finalizer, and on a lost node all stay until
 * Kubernetes can clean up there. The data PVC goes last, so that no instance is forgotten while something of it is left.
 */
export function discard({ pod, volumes }: Instance, reason: string, message: string): Act {
  const claims = volumes.map(({ claim }) => claim).filter((claim) => !isDeleted(claim));
  const writes = claims
    .toReversed()
    .map(({ metadata }): Write => ({ verb: "delete", kind: "claims", target: metadata }));
  if (pod && !isEnding(pod))
    writes.unshift({
      verb: "delete",
      kind: "pods",
      target: pod.metadata,
      graceSeconds: isRunning(pod) ? undefined : 1,
    });
  return act(reason, message, { writes });
}

/** Deletes the pods of one component that are not `wanted`. */
export function sweepPods(pods: Pod[], component: string, wanted: (pod: Pod) => boolean, why: string): Act[] {
  return pods
    .filter((pod) => pod.metadata.labels?.[labels.component] === component && !isEnding(pod) && !wanted(pod))
    .map((pod) => remove("pods", pod, why));
}
