import type { KubeClient, Ref } from "../../drivers/kubernetes/client.ts";
import type { KubeObject, Resource } from "../../api/resources.ts";
import { WatchCache } from "../../drivers/kubernetes/watch-cache.ts";
import { warn } from "../log.ts";

/** Short enough to try again before a primary has to fence itself. */
export const LIMITS = { timeoutMs: 2000 };

/** Watches one object by its name, which is all that an agent's Role allows. */
export function follow<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  { name, namespace }: Ref,
  onChange: (object: T | undefined) => void,
): WatchCache<T> {
  return new WatchCache(client, resource, {
    namespace,
    fieldSelector: `metadata.name=${name}`,
    onChange,
    onError: (error) => warn(`${resource.kind} ${name} cannot be watched`, error),
  });
}
