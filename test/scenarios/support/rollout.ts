// Watches a rollout from outside: by the pods and the processes, never by what the operator says of it.
import { labels } from "../../../src/api/names.ts";
import { OPERATOR_NAME, OPERATOR_NAMESPACE, operatorEnvironment } from "../../../src/api/operator-pod.ts";
import { deployments, pods } from "../../../src/api/resources.ts";
import { WatchCache } from "../../../src/drivers/kubernetes/watch-cache.ts";
import { isEnding, isReady } from "../../../src/rules/plan/pod-state.ts";
import type { Stage } from "./trial.ts";

export interface Course {
  /** The fewest members whose pod was ready and whose Postgres ran, at any moment. */
  fewestUp: number;
  /** The members whose pod was deleted, in order. */
  ended: string[];
  /** How many times another member, or the same one anew, became the primary. */
  promotions: number;
}

/** Runs `change`, waits until the cluster is Ready again, and tells what happened meanwhile. */
export async function courseOf({ kube, cluster, namespace }: Stage, change: () => Promise<unknown>, seconds = 240) {
  const before = (await cluster.record())!;
  const ended = new Map<unknown, string>();
  let fewestUp = Infinity;
  const members = new WatchCache(kube, pods, {
    namespace,
    labelSelector: labels.member,
    onChange: (current, previous) => {
      if (previous && (!current || isEnding(current))) ended.set(previous.metadata.uid, previous.metadata.name);
    },
  });
  await members.synced;
  const sampler = setInterval(() => {
    const ready = members.list().filter((pod) => isReady(pod) && !isEnding(pod));
    const up = ready.filter(({ metadata }) => cluster.watch.pidOf(metadata.name, "postmaster"));
    fewestUp = Math.min(fewestUp, up.length);
  }, 400);
  try {
    await change();
    await cluster.ready(seconds);
  } finally {
    clearInterval(sampler);
    members.stop();
  }
  const promotions = (await cluster.record())!.epoch - before.epoch;
  return { fewestUp, ended: [...ended.values()], promotions } satisfies Course;
}

/** The images that the installed operator gives to a new cluster. */
export async function installedImages({ kube }: Stage) {
  const deployment = await kube.get(deployments, { namespace: OPERATOR_NAMESPACE, name: OPERATOR_NAME });
  const env = deployment?.spec?.template.spec?.containers[0]?.env ?? [];
  const value = (name: string) => env.find((variable) => variable.name === name)!.value!;
  return { toolkitImage: value(operatorEnvironment.image), postgresImage: value(operatorEnvironment.postgresImage) };
}
