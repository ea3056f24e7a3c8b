// Stand-ins for kubelets and for a storage driver. The real scheduler places pods on their nodes, and no container runs.
import type { KubeClient } from "../../src/drivers/kubernetes/client.ts";
import { claims, leases, nodes, pods, resource, type KubeObject, type Pod } from "../../src/api/resources.ts";
import { isRunning } from "../../src/rules/plan/pod-state.ts";
import { react } from "./react.ts";

export const STAND_IN = "howdah.dev/stand-in";
export const STORAGE_CLASS = "stand-in";

const PODS_PER_NODE = 30;
const RENEW_MS = 15_000;

type Loose = KubeObject & Record<string, unknown>;
const volumes = resource<Loose>("v1", "PersistentVolume", "persistentvolumes");
const storageClasses = resource<Loose>("storage.k8s.io/v1", "StorageClass", "storageclasses");

export async function standInForKubelets(kube: KubeClient, podCount: number) {
  await kube.apply(storageClasses, { metadata: { name: STORAGE_CLASS }, provisioner: STAND_IN });
  const names = Array.from({ length: Math.max(Math.ceil(podCount / PODS_PER_NODE), 3) }, (_, at) => `stand-in-${at}`);
  for (const name of names) await register(kube, name);
  const renew = (name: string) =>
    kube.apply(leases, {
      metadata: { name, namespace: "kube-node-lease" },
      spec: {
        holderIdentity: name,
        leaseDurationSeconds: 40,
        renewTime: new Date().toISOString().replace("Z", "000Z"),
      },
    });
  setInterval(() => names.forEach((name) => renew(name).catch(console.error)), RENEW_MS);

  react(kube, claims, async ({ metadata: { name, namespace, uid }, spec }) => {
    if (spec?.storageClassName !== STORAGE_CLASS || spec.volumeName) return;
    await kube.apply(volumes, {
      metadata: { name: `pvc-${uid}` },
      spec: {
        ...{ storageClassName: STORAGE_CLASS, accessModes: spec.accessModes, capacity: spec.resources?.requests },
        claimRef: { name, namespace, uid },
        csi: { driver: "stand-in.howdah.dev", volumeHandle: uid },
      },
    });
  });
  let started = 0;
  react(kube, pods, async (pod) => {
    if (!names.includes(pod.spec?.nodeName ?? "") || isRunning(pod)) return;
    const address = `10.250.${Math.floor(++started / 250)}.${(started % 250) + 1}`;
    return kube.patch(pods, pod.metadata, { status: runningStatus(pod, address) }, { subresource: "status" });
  });
}

async function register(kube: KubeClient, name: string) {
  const metadata = { name, labels: { [STAND_IN]: "true", "kubernetes.io/hostname": name } };
  await kube.apply(nodes, { metadata, spec: { taints: [{ key: STAND_IN, effect: "NoSchedule" }] } });
  const now = new Date().toISOString();
  const room = { cpu: "64", memory: "256Gi", pods: "110" };
  const ready = { type: "Ready", status: "True", lastHeartbeatTime: now, lastTransitionTime: now };
  const status = { capacity: room, allocatable: room, conditions: [ready] };
  await kube.patch(nodes, { name }, { status }, { subresource: "status" });
}

/** As large as a kubelet's, because the operator has to read it. */
function runningStatus({ metadata, spec }: Pod, podIP: string): Pod["status"] {
  const now = new Date().toISOString();
  const digest = metadata.uid!.replaceAll("-", "").repeat(2);
  const statusOf = ({ name, image = "", resources, volumeMounts = [] }: NonNullable<typeof spec>["containers"][0]) => ({
    ...{ name, image, resources, ready: true, restartCount: 0 },
    imageID: `${image}@sha256:${digest}`,
    containerID: `containerd://${digest}`,
    volumeMounts: volumeMounts.map(({ name, mountPath }) => ({ name, mountPath })),
  });
  const ended = { terminated: { exitCode: 0, reason: "Completed", startedAt: now, finishedAt: now } };
  const types = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];
  return {
    ...{ phase: "Running", startTime: now, podIP, podIPs: [{ ip: podIP }] },
    conditions: types.map((type) => ({ type, status: "True", lastTransitionTime: now })),
    initContainerStatuses: spec?.initContainers?.map((each) => ({ ...statusOf(each), state: ended })),
    containerStatuses: spec?.containers.map((each) => ({ ...statusOf(each), state: { running: { startedAt: now } } })),
  };
}
