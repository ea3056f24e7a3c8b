import { labels } from "../../src/api/names.ts";
import type { KubeClient } from "../../src/drivers/kubernetes/client.ts";
import { isConflict } from "../../src/drivers/kubernetes/errors.ts";
import type { KubeObject, Resource } from "../../src/api/resources.ts";
import { WatchCache } from "../../src/drivers/kubernetes/watch-cache.ts";
import { WorkQueue } from "../../src/drivers/kubernetes/work-queue.ts";
import { keyOf, refOf } from "../../src/operator/caches.ts";

export function queueFor(work: (key: string) => Promise<unknown>) {
  return new WorkQueue({
    concurrency: 4,
    handle: (key) => work(key).then(() => undefined),
    onError: (key, error) =>
      isConflict(error) || console.error(`The stand-in for ${key} tries again: ${String(error)}`),
  });
}

/** Calls `work` for each object of a cluster's that appears or changes. It may answer with what it wrote. */
export function react<T extends KubeObject>(
  kube: KubeClient,
  kind: Resource<T>,
  work: (object: T) => Promise<T | void>,
) {
  const cache: WatchCache<T> = new WatchCache(kube, kind, {
    labelSelector: labels.cluster,
    onChange: (object) => object && queue.add(keyOf(object.metadata.namespace, object.metadata.name)),
  });
  const queue = queueFor(async (key) => {
    const object = cache.get(refOf(key));
    const written = object && (await work(object));
    if (written) cache.offer(written);
  });
}
