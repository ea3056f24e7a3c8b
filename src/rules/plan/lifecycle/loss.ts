// When an instance is given up. Its group says since when it has been failing, and the steps are the same for all.
import type { Pod } from "../../../api/resources.ts";
import { MINUTE, stall, type Stall } from "../finding.ts";
import { isReady, nodeChangedAt, podCondition, SELECTED_NODE } from "../pod-state.ts";
import { missingMount, type Instance } from "./instance.ts";

export interface Failing {
  since: number;
  /** Whether a new pod or a new instance could do better. One that is stranded is replaced in any case. */
  curable?: boolean;
  /** The UID of the pod that has been replaced for it. */
  repairedPod?: string;
}

export interface Escalation {
  /** What is replaced next. */
  step: "pod" | "instance";
  at: number;
}

export interface Fate {
  escalation?: Escalation;
  /** A new instance is to be built in its place. */
  lost: boolean;
}

/** `patienceMs` is `failover.replaceAfter`. */
export function fateOf(instance: Instance, failing: Failing | undefined, patienceMs: number, now: number): Fate {
  const escalation = failing && nextEscalation(instance, failing, patienceMs);
  return { escalation, lost: escalation?.step === "instance" && now >= escalation.at };
}

/**
 * A volume that a dead node holds is taken from it after six minutes, and then has yet to be attached.
 * https://kubernetes.io/docs/concepts/cluster-administration/node-shutdown/#storage-force-detach-on-timeout
 */
const REATTACH_MS = 8 * MINUTE;

/** A pod gets its sandbox only once its volumes are mounted. */
function awaitsVolume({ pod, claim }: Instance): boolean {
  const hasMoved = claim.metadata.annotations?.[SELECTED_NODE] !== pod?.spec?.nodeName;
  return hasMoved && podCondition(pod, "PodReadyToStartContainers")?.status === "False";
}

function nextEscalation(instance: Instance, failing: Failing, patienceMs: number): Escalation | undefined {
  const { pod, node, stranded } = instance;
  const giveUpAt = failing.since + patienceMs;
  if (stranded) return { step: "instance", at: giveUpAt };
  if (!failing.curable || !pod) return undefined;

  // Each pod gets its time to start, also on a node that has only just come back.
  const since = Math.max(failing.since, Date.parse(pod.metadata.creationTimestamp ?? "") || 0, nodeChangedAt(node));
  const least = awaitsVolume(instance) ? REATTACH_MS : MINUTE;
  const repaired = failing.repairedPod !== undefined && failing.repairedPod !== pod.metadata.uid;
  if (repaired) return { step: "instance", at: Math.max(giveUpAt, since + least) };
  return { step: "pod", at: since + Math.max(patienceMs / 2, least) };
}

/** For a pod that does not run and that nothing replaces: when it has had its time. */
export const startDeadline = (pod: Pod | undefined): number =>
  Date.parse(pod?.metadata.creationTimestamp ?? "") + 5 * MINUTE;

/** Longer than the kubelet's longest pause before a restart. */
const RESTART_PATIENCE_MS = 10 * MINUTE;

/** Whether a pod whose container has crashed has not been ready for longer than a restart explains. */
export function staysDown(pod: Pod | undefined, now: number): boolean {
  const hasCrashed = pod?.status?.containerStatuses?.some(({ restartCount }) => restartCount > 0) ?? false;
  const since = Date.parse(podCondition(pod, "Ready")?.lastTransitionTime ?? "");
  return hasCrashed && !isReady(pod) && now >= since + RESTART_PATIENCE_MS;
}

/** Whether it has had that time, and its restarts. A container that runs again says nothing for one that does not. */
export function isHopeless(pod: Pod | undefined, now: number): boolean {
  const mayRecover = pod?.status?.containerStatuses?.some(
    ({ restartCount, state, lastState }) => restartCount < 3 && lastState?.terminated && !state?.running,
  );
  return mayRecover ? staysDown(pod, now) : now >= startDeadline(pod);
}

/** A pod that has its node has its volumes too, whatever has become of their PVCs. */
export function checkVolumes(instance: Instance): Stall | undefined {
  const { name, pod } = instance;
  const gone = missingMount(instance);
  if (!gone || pod?.spec?.nodeName) return undefined;
  const cause = `PVC ${gone.claimName} is gone, and ${name} cannot run without it`;
  return stall(
    gone.role === "wal" ? "WalVolumeLost" : "TablespaceVolumeLost",
    cause,
    `restore it, or delete PVC ${name} and its pod`,
  );
}
