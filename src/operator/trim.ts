// What the caches keep of the kinds that are large and many. The planner never compares a pod with its template, so it
// has no use for most of one.
import type { EndpointSlice, Node, Pod } from "../api/resources.ts";
import { isOfWriteService, readyEndpointsOf } from "../rules/plan/routes/slices.ts";

type Container = NonNullable<Pod["spec"]>["containers"][number];
type ContainerStatus = NonNullable<NonNullable<Pod["status"]>["containerStatuses"]>[number];

/** What a quota counts. */
const ofContainer = ({ name, resources, restartPolicy }: Container): Container => ({ name, resources, restartPolicy });

function ofStatus({ name, image, imageID, ready, restartCount, state, lastState }: ContainerStatus): ContainerStatus {
  return { name, image, imageID, ready, restartCount, state, lastState };
}

export function trimPod(pod: Pod): void {
  const { nodeName, restartPolicy, containers = [], initContainers, volumes = [] } = pod.spec ?? {};
  const { phase, podIPs, conditions, containerStatuses, initContainerStatuses } = pod.status ?? {};

  pod.spec = {
    volumes: volumes.filter(({ persistentVolumeClaim }) => persistentVolumeClaim),
    nodeName,
    restartPolicy,
    containers: containers.map(ofContainer),
    initContainers: initContainers?.map(ofContainer),
  };
  pod.status = {
    phase,
    podIPs,
    conditions: conditions?.filter(({ type }) => ["Ready", "PodScheduled", "PodReadyToStartContainers"].includes(type)),
    containerStatuses: containerStatuses?.map(ofStatus),
    initContainerStatuses: initContainerStatuses?.map(ofStatus),
  };
}

export function trimSlice(slice: EndpointSlice): void {
  const { name, namespace, resourceVersion, labels } = slice.metadata;
  slice.metadata = { name, namespace, resourceVersion, labels };
  slice.ports = undefined;
  slice.endpoints = (isOfWriteService(slice) ? readyEndpointsOf(slice) : []).map(({ addresses, targetRef }) => ({
    addresses,
    targetRef: { name: targetRef?.name, uid: targetRef?.uid },
  }));
}

export function trimNode(node: Node): void {
  node.metadata.annotations = undefined;
  const { conditions, nodeInfo } = node.status ?? {};
  node.status = { conditions: conditions?.filter(({ type }) => type === "Ready"), nodeInfo };
}
