// A namespace per scenario, and its removal.
import { existsSync } from "node:fs";
import { pgClusters } from "../../../src/api/kinds.ts";
import type { KubeClient } from "../../../src/drivers/kubernetes/client.ts";
import { namespaces, pods, serviceAccounts } from "../../../src/api/resources.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";

/** The id of the process that uses the namespace. */
const OWNER = "howdah.dev/scenario-pid";

export type PodSecurity = "restricted" | "baseline" | "privileged";

export async function createNamespace(kube: KubeClient, podSecurity: PodSecurity = "restricted") {
  await removeAbandoned(kube);
  const name = `scenario-${crypto.randomUUID().slice(0, 6)}`;
  const labels = { [OWNER]: String(process.pid), "pod-security.kubernetes.io/enforce": podSecurity };
  await kube.create(namespaces, { metadata: { name, labels } });
  await waitFor(`the service account of ${name}`, () =>
    kube.get(serviceAccounts, { namespace: name, name: "default" }),
  );
  return name;
}

/** Ends the pods at once, and leaves the rest to Kubernetes. */
export async function removeNamespace(kube: KubeClient, namespace: string) {
  await kube.delete(namespaces, { name: namespace });
  const clusters = await kube.list(pgClusters, { namespace }).catch(() => ({ items: [] }));
  for (const { metadata } of clusters.items) await kube.delete(pgClusters, metadata);
  for (const { metadata } of (await kube.list(pods, { namespace })).items) {
    await kube.delete(pods, metadata, { gracePeriodSeconds: 1 });
  }
}

/** An interrupted run leaves its cluster behind, which would take CPU from every later one. */
async function removeAbandoned(kube: KubeClient) {
  for (const { metadata } of (await kube.list(namespaces, { labelSelector: OWNER })).items) {
    const abandoned = !metadata.deletionTimestamp && !existsSync(`/proc/${metadata.labels?.[OWNER]}`);
    if (abandoned) await removeNamespace(kube, metadata.name);
  }
}
