import type { Logger } from "pino";
import { pgBackups, pgClusters, pgOperations, type PgBackup, type PgCluster, type PgOperation } from "../api/kinds.ts";
import { labels } from "../api/names.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { isForbidden } from "../drivers/kubernetes/errors.ts";
import type { KubeObject, Resource } from "../api/resources.ts";
import { WatchCache, type WatchOptions } from "../drivers/kubernetes/watch-cache.ts";
import { ownedKinds, type OwnedKind, type OwnedObjects } from "../rules/plan/snapshot.ts";
import { trimPod } from "./trim.ts";

/** A cluster's key is `namespace/name`. */
export const keyOf = (namespace: string | undefined, cluster: string | undefined): string => `${namespace}/${cluster}`;

export function refOf(key: string): { namespace: string; name: string } {
  const [namespace = "", name = ""] = key.split("/");
  return { namespace, name };
}

const ownerKey = ({ metadata }: KubeObject): string => keyOf(metadata.namespace, metadata.labels?.[labels.cluster]);

export interface Change {
  /** Of the object that changed. */
  name?: string;
  /** A person has changed the spec of a cluster that was there before. */
  edited?: boolean;
}

export type Touch = (key: string, change?: Change) => void;

/** The clusters of one namespace, or of all. Of the ordinary kinds, it has only what carries a cluster's label. */
export class Caches {
  readonly clusters: WatchCache<PgCluster>;
  readonly operations: WatchCache<PgOperation>;
  readonly backups: WatchCache<PgBackup>;
  readonly owned: Record<OwnedKind, WatchCache<KubeObject>>;
  readonly synced: Promise<unknown>;
  /** Resolves once it is synced, or has been told that it may not read. */
  readonly answered: Promise<unknown>;

  constructor({ client, log }: { client: KubeClient; log: Logger }, namespace: string | undefined, touch: Touch) {
    let onForbidden = (): void => undefined;
    const forbidden = new Promise<void>((resolve) => (onForbidden = resolve));
    const watch = <T extends KubeObject>(
      resource: Resource<T>,
      groupBy: (object: T) => string,
      options?: WatchOptions<T>,
    ): WatchCache<T> =>
      new WatchCache(client, resource, {
        ...options,
        namespace,
        groupBy,
        onError: (error) => {
          log.warn({ namespace }, `The watch of ${resource.plural} broke: ${(error as Error).message}`);
          if (isForbidden(error)) onForbidden();
        },
        onChange: (current, previous) => {
          const generations = [current, previous].flatMap((object) => object?.metadata.generation ?? []);
          const edited = resource.kind === pgClusters.kind && new Set(generations).size > 1;
          for (const object of [current, previous]) {
            if (object) touch(groupBy(object), { name: object.metadata.name, edited });
          }
        },
      });

    this.clusters = watch(pgClusters, ({ metadata }) => keyOf(metadata.namespace, metadata.name));
    this.operations = watch(pgOperations, ({ metadata, spec }) => keyOf(metadata.namespace, spec.cluster));
    this.backups = watch(pgBackups, ({ metadata, spec }) => keyOf(metadata.namespace, spec.cluster));
    this.owned = mapKinds((kind) => {
      const trim = kind === "pods" ? trimPod : undefined;
      return watch<KubeObject>(ownedKinds[kind], ownerKey, { labelSelector: labels.cluster, trim });
    });
    this.synced = Promise.all(this.#all().map((cache) => cache.synced));
    this.answered = Promise.race([this.synced, forbidden]);
  }

  objectsOf(key: string): OwnedObjects {
    return mapKinds((kind) => this.owned[kind].group(key)) as OwnedObjects;
  }

  /** The clusters with a pod there. */
  keysOn(node: string): string[] {
    const pods = this.owned.pods.list() as OwnedObjects["pods"];
    return pods.filter(({ spec }) => spec?.nodeName === node).map(ownerKey);
  }

  stop(): void {
    for (const cache of this.#all()) cache.stop();
  }

  #all(): { synced: Promise<void>; stop(): void }[] {
    return [this.clusters, this.operations, this.backups, ...Object.values(this.owned)];
  }
}

function mapKinds<T>(make: (kind: OwnedKind) => T): Record<OwnedKind, T> {
  const kinds = Object.keys(ownedKinds) as OwnedKind[];
  return Object.fromEntries(kinds.map((kind) => [kind, make(kind)])) as Record<OwnedKind, T>;
}
