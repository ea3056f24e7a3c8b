import { pgBackups, pgClusters, pgOperations, pgReplicas } from "../../../api/kinds.ts";
import { loadKubeconfig } from "../../../drivers/kubernetes/kubeconfig/files.ts";
import { namespaces, type KubeObject } from "../../../api/resources.ts";
import { hasEnded } from "../../model/health.ts";
import { withSession } from "../../session.ts";
import type { Lookup } from "./suggest.ts";

/** Somebody is waiting at a prompt. */
const LIMITS = { timeoutMs: 2000 };

const namesOf = (objects: KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name);

export async function lookUp({ of, cluster: name, connection }: Lookup): Promise<string[]> {
  if (of === "contexts") return [...loadKubeconfig(connection.kubeconfig).contexts.keys()];
  return withSession({ ...connection, unattended: true }, async ({ client, namespace }) => {
    if (of === "namespaces") return namesOf((await client.list(namespaces, {}, LIMITS)).items);
    if (of === "clusters") return namesOf((await client.list(pgClusters, { namespace }, LIMITS)).items);
    if (of === "replicas") return namesOf((await client.list(pgReplicas, { namespace }, LIMITS)).items);
    if (of === "tasks") {
      const operations = await client.list(pgOperations, { namespace }, LIMITS);
      const backups = await client.list(pgBackups, { namespace }, LIMITS);
      return namesOf([...operations.items, ...backups.items].filter((task) => !hasEnded(task)));
    }
    const cluster = name === undefined ? undefined : await client.get(pgClusters, { namespace, name }, LIMITS);
    const named = of === "members" ? cluster?.status?.members : cluster?.spec.backups?.repositories;
    return (named ?? []).map((each) => each.name);
  });
}
