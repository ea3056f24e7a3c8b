import type { Logger } from "pino";
import {
  pgBackups,
  pgClusters,
  pgOperations,
  pgReplicas,
  type PgReplica,
  type PgBackup,
  type PgCluster,
  type PgOperation,
} from "../api/kinds.ts";
import { labels } from "../api/names.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { isForbidden } from "../drivers/kubernetes/errors.ts";
import type { Packer } from "../drivers/kubernetes/packer.ts";
import {
  endpointSlices,
  secrets,
  type Secret,
  type EndpointSlice,
  type KubeObject,
  type Pod,
  type Resource,
} from "../api/resources.ts";
import { WatchCache, type WatchOptions } from "../drivers/kubernetes/watch-cache.ts";
import { isOfInterest, sliceSelector } from "../rules/plan/routes/slices.ts";
import { ownedKinds, type OwnedKind, type OwnedObjects } from "../rules/plan/snapshot.ts";
import { readingOf, type ClusterReading } from "./metrics.ts";
import { SnapshotWatch } from "./snapshot-watch.ts";
import { trimPod, trimSlice } from "./trim.ts";
import { cloneReaderOf, titleOf, type CloneReader } from "../rules/plan/clones/access.ts";

/** A cluster's key is `namespace/name`. */
export const keyOf = (namespace: string | undefined, cluster: string | undefined): string => `${namespace}/${cluster}`;

export function refOf(key: string): { namespace: string; name: string } {
  const [namespace = "", name = ""] = key.split("/");
  return { namespace, name };
}

const clusterKey = ({ metadata }: PgCluster): string => keyOf(metadata.namespace, metadata.name);
const ownerKey = ({ metadata }: KubeObject): string => keyOf(metadata.namespace, metadata.labels?.[labels.cluster]);

/** The key of the cluster whose Secret this is a copy of. */
export const originOf = ({ metadata }: KubeObject): string =>
  keyOf(metadata.labels?.[labels.sourceNamespace], metadata.labels?.[labels.sourceCluster]);

export interface Change {
  /** Of the object that changed. */
  name?: string;
  /** A person has changed the spec of a cluster that was there before. */
  edited?: boolean;
  isNew?: boolean;
}

export type Touch = (key: string, change?: Change) => void;

interface Means {
  client: KubeClient;
  log: Logger;
  packer: Packer;
}

/** The clusters of one namespace, or of all. Of the ordinary kinds, it has only what carries a cluster's label. */
export class Caches {
  readonly clusters: WatchCache<PgCluster>;
  readonly operations: WatchCache<PgOperation>;
  readonly backups: WatchCache<PgBackup>;
  readonly replicas: WatchCache<PgReplica>;
  readonly owned: Record<OwnedKind, WatchCache<KubeObject>>;
  readonly slices: WatchCache<EndpointSlice>;
  /** By the cluster that they come from, which is in another namespace. */
  readonly secretCopies: WatchCache<Secret>;
  readonly snapshots: SnapshotWatch;
  readonly synced: Promise<unknown>;
  /** Resolves once it is synced, or has been told that it may not read. */
  readonly answered: Promise<unknown>;
  /** By cluster. This and the next spare a scrape and a node's change the unpacking of the whole fleet. */
  readonly readings = new Map<string, ClusterReading>();
  /** The clones that are copying their sources, by their own keys. */
  readonly cloning = new Map<string, CloneReader>();
  /** By node: the cluster of each pod there. */
  readonly #residents = new Map<string, string[]>();

  constructor({ client, log, packer }: Means, namespace: string | undefined, touch: Touch) {
    let onForbidden = (): void => undefined;
    const forbidden = new Promise<void>((resolve) => (onForbidden = resolve));
    const watch = <T extends KubeObject>(
      resource: Resource<T>,
      groupBy: (object: T) => string,
      { matters = () => true, ...options }: WatchOptions<T> & { matters?: (object: T) => boolean } = {},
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
          options.onChange?.(current, previous);
          const generations = [current, previous].flatMap((object) => object?.metadata.generation ?? []);
          const edited = resource.kind === pgClusters.kind && new Set(generations).size > 1;
          for (const object of [current, previous]) {
            if (object && matters(object))
              touch(groupBy(object), { name: object.metadata.name, edited, isNew: !previous });
          }
        },
      });

    this.clusters = watch(pgClusters, clusterKey, {
      hold: packer.holderOf(pgClusters.kind),
      onChange: (current, previous) => {
        if (current) this.readings.set(clusterKey(current), readingOf(current));
        else if (previous) this.readings.delete(clusterKey(previous));
        const [reader, former] = [current && cloneReaderOf(current), previous && cloneReaderOf(previous)];
        if (former) this.cloning.delete(titleOf(former));
        if (reader) this.cloning.set(titleOf(reader), reader);
        for (const each of [reader, former]) if (each) touch(titleOf(each.source));
      },
    });
    // These stay unpacked: one cluster may have thousands, and each of its passes reads them all.
    this.operations = watch(pgOperations, ({ metadata, spec }) => keyOf(metadata.namespace, spec.cluster));
    this.backups = watch(pgBackups, ({ metadata, spec }) => keyOf(metadata.namespace, spec.cluster));
    this.replicas = watch(pgReplicas, ({ metadata, spec }) => keyOf(metadata.namespace, spec.cluster));
    this.owned = mapKinds((kind) => {
      const ofPods = kind === "pods" && { trim: trimPod, onChange: this.#notePlace.bind(this) };
      const options = { labelSelector: labels.cluster, hold: packer.holderOf(kind), ...ofPods };
      return watch<KubeObject>(ownedKinds[kind], ownerKey, options);
    });
    this.slices = watch(endpointSlices, ownerKey, {
      labelSelector: sliceSelector(),
      trim: trimSlice,
      hold: packer.holderOf(endpointSlices.kind),
      matters: isOfInterest,
    });
    this.secretCopies = watch(secrets, originOf, {
      labelSelector: `${labels.sourceNamespace},${labels.sourceCluster}`,
      hold: packer.holderOf("secrets"),
    });
    const onSnapshot: WatchOptions<KubeObject>["onChange"] = (current, previous) =>
      touch(ownerKey((current ?? previous) as KubeObject));
    const labelSelector = `${labels.cluster},${labels.snapshot}`;
    this.snapshots = new SnapshotWatch(
      client,
      { namespace, labelSelector, groupBy: ownerKey, onChange: onSnapshot },
      touch,
    );
    this.synced = Promise.all(this.#all().map((cache) => cache.synced));
    this.answered = Promise.race([this.synced, forbidden]);
  }

  objectsOf(key: string): OwnedObjects {
    return mapKinds((kind) => this.owned[kind].group(key)) as OwnedObjects;
  }

  /** The clusters with a pod there. */
  keysOn(node: string): string[] {
    return this.#residents.get(node) ?? [];
  }

  stop(): void {
    for (const cache of [...this.#all(), this.snapshots]) cache.stop();
  }

  #notePlace(current: Pod | undefined, previous: Pod | undefined): void {
    const [to, from] = [current?.spec?.nodeName, previous?.spec?.nodeName];
    if (previous && from) {
      const staying = this.keysOn(from).toSpliced(this.keysOn(from).indexOf(ownerKey(previous)), 1);
      if (staying.length > 0) this.#residents.set(from, staying);
      else this.#residents.delete(from);
    }
    if (current && to) this.#residents.set(to, [...this.keysOn(to), ownerKey(current)]);
  }

  #all(): { synced: Promise<void>; stop(): void }[] {
    return [
      this.clusters,
      this.operations,
      this.backups,
      this.replicas,
      this.slices,
      this.secretCopies,
      ...Object.values(this.owned),
    ];
  }
}

function mapKinds<T>(make: (kind: OwnedKind) => T): Record<OwnedKind, T> {
  const kinds = Object.keys(ownedKinds) as OwnedKind[];
  return Object.fromEntries(kinds.map((kind) => [kind, make(kind)])) as Record<OwnedKind, T>;
}
