import { allOf } from "../../drivers/system/lanes.ts";
import { apiServer, controllerManager, dns, etcd, kubeProxy, provisioner, scheduler } from "./components.ts";
import { DNS_READY_URL, PROXY_READY_URL } from "./components.ts";
import { ensureDaemon, httpProbe, type Daemon } from "./daemon.ts";
import type { Hub } from "./hub.ts";
import { STORAGE_CLASS } from "./provisioner/plan.ts";
import { SNAPSHOT_CLASS, SNAPSHOT_CRDS } from "./provisioner/snapshot-api.ts";
import { waitFor } from "./wait.ts";

const SECONDS = 120;

export async function startApi(hub: Hub): Promise<void> {
  const { layout } = hub;
  await ensureDaemon(hub, etcd(layout));
  await waitFor("etcd", () => hub.succeeds(httpProbe("http://127.0.0.1:2379/health")), { log: layout.log("etcd") });
  await ensureDaemon(hub, apiServer(layout));
  await waitFor("the API server", () => hub.succeeds(hub.kubectl("get", "--raw", "/readyz")), {
    seconds: SECONDS,
    log: layout.log("kube-apiserver"),
  });
}

export function stopApi(hub: Hub): Promise<void> {
  return hub.cgroup.child(apiServer(hub.layout).name).destroy();
}

export async function startControllers(hub: Hub): Promise<void> {
  await allOf([
    ...[controllerManager, scheduler].map((describe) => ensureLeader(hub, describe(hub.layout))),
    ensureDaemon(hub, dns(hub.layout)),
    startStorage(hub),
  ]);
}

async function startStorage(hub: Hub): Promise<void> {
  await hub.apply(SNAPSHOT_CRDS);
  const crds = SNAPSHOT_CRDS.map(({ metadata }) => `crd/${metadata.name}`);
  await hub.exec(hub.kubectl("wait", "--for=condition=Established", `--timeout=${SECONDS}s`, ...crds));
  await allOf([hub.apply([STORAGE_CLASS, SNAPSHOT_CLASS]), ensureDaemon(hub, provisioner(hub.layout))]);
}

/** The lease of a predecessor that the sandbox itself has ended is not waited out. */
function ensureLeader(hub: Hub, daemon: Daemon): Promise<void> {
  const lease = ["lease", daemon.name, "--namespace", "kube-system"];
  return ensureDaemon(hub, daemon, () => hub.exec(hub.kubectl("delete", ...lease, "--ignore-not-found")));
}

/** Until they are started again, no pod gets a node, no PVC a volume and no Deployment a pod. */
export function stopControllers(hub: Hub): Promise<void> {
  const daemons = [controllerManager, scheduler, dns, provisioner].map((describe) => describe(hub.layout));
  return allOf(daemons.map(({ name }) => hub.cgroup.child(name).destroy()));
}

/**
 * What outlives an outage of the API server watches again late, and backs off further after the next. CoreDNS and
 * kube-proxy outlive any, and the elected ones any that is too short to cost them the lease.
 */
export async function restartControllers(hub: Hub): Promise<void> {
  const { layout } = hub;
  const daemons = [controllerManager(layout), scheduler(layout), dns(layout), kubeProxy(layout, 1)];
  await allOf(daemons.map(({ name }) => hub.cgroup.child(name).destroy()));
  await startControllers(hub);
  await awaitCluster(hub, []);
}

/** Waits until pods can be scheduled on all these nodes, and until DNS and Services work in the hub. */
export async function awaitCluster(hub: Hub, nodes: readonly string[]): Promise<void> {
  const { layout } = hub;
  const patience = (daemon: string): { seconds: number; log: string } => ({
    seconds: SECONDS,
    log: layout.log(daemon),
  });

  for (const node of nodes) await waitFor(`node ${node}`, () => isReady(hub, node), patience(`${node}-kubelet`));

  // kube-proxy wants a Node object to call its own. It only reads that, so it goes on while the node is off.
  await ensureDaemon(hub, kubeProxy(layout, 1));

  const account = hub.kubectl("get", "--raw", "/api/v1/namespaces/default/serviceaccounts/default");
  await waitFor("the controllers", () => hub.succeeds(account), patience("kube-controller-manager"));
  await waitFor("CoreDNS", () => hub.succeeds(httpProbe(DNS_READY_URL)), patience("coredns"));
  await waitFor("kube-proxy", () => hub.succeeds(httpProbe(PROXY_READY_URL)), patience("kube-proxy"));
}

async function isReady(hub: Hub, name: string): Promise<boolean> {
  const fields = 'jsonpath={.status.conditions[?(@.type=="Ready")].status} {.spec.taints[*].key}';
  const answer = await hub.exec(hub.kubectl("get", "node", name, "--ignore-not-found", "--output", fields));
  return answer.startsWith("True") && !/node\.kubernetes\.io\/(not-ready|unreachable)/.test(answer);
}
