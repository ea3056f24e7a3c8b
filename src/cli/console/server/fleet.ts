// The console's copy of the clusters that the user may see, and whether it is still in touch with Kubernetes.
import { pgBackups, pgClusters, pgOperations } from "../../../api/kinds.ts";
import type { PgBackup, PgCluster, PgOperation } from "../../../api/kinds.ts";
import { labels, recordName, reportsName } from "../../../api/names.ts";
import type { KubeClient } from "../../../drivers/kubernetes/client.ts";
import { ApiError, isForbidden } from "../../../drivers/kubernetes/errors.ts";
import { configMaps, type ConfigMap, type KubeObject, type Resource } from "../../../api/resources.ts";
import { WatchCache, type WatchOptions } from "../../../drivers/kubernetes/watch-cache.ts";
import { byUrgency, summarize, type ClusterSummary } from "../../model/cluster.ts";
import type { FleetView, Link, Trouble } from "../../model/console.ts";
import { withAgentsWord } from "../../model/live.ts";
import { tasksOf, type Task } from "../../model/timeline.ts";
import { decode } from "../../../wire/codec.ts";
import { clusterRecord, RECORD_KEY, type ClusterRecord } from "../../../wire/record.ts";
import { findOperators } from "../../commands/install/installed.ts";
import { clustersPath, reworded, type Session } from "../../session.ts";
import { Recent } from "./recent.ts";

const PROBE = { everyMs: 1500, timeoutMs: 4000 };
const OPERATOR_FRESH_MS = 5000;

/** The cheapest request that needs all that the console does: a server, a login, the CRD and the right to list. */
export function probe(client: KubeClient, scope: string | undefined): Promise<unknown> {
  return client.request({ method: "GET", path: clustersPath(scope), query: { limit: 1 }, timeoutMs: PROBE.timeoutMs });
}

function troubleOf(error: Error, server: string): Trouble {
  const status = error instanceof ApiError ? error.status : undefined;
  if (status === 403) return { title: "Permission denied", text: `${error.message}. Ask for the role \`view\`.` };
  const text = (reworded(error, server) as Error).message;
  if (status === 401) return { title: "Not logged in", text };
  if (status === 404) return { title: "Howdah is not installed", text };
  return { title: "The API server is lost", text: `${server}: ${error.message}. The console keeps trying.` };
}

interface Caches {
  clusters: WatchCache<PgCluster>;
  operations: WatchCache<PgOperation>;
  backups: WatchCache<PgBackup>;
  configMaps: WatchCache<ConfigMap>;
}

interface Reading {
  record?: ConfigMap;
  reports?: ConfigMap;
  shown: PgCluster;
  summary: ClusterSummary;
}

export class Fleet {
  readonly #session: Session;
  readonly #server: string;
  readonly #scope: string | undefined;
  readonly #probes = new Recent<void>(PROBE.everyMs);
  readonly #operator = new Recent<boolean>(OPERATOR_FRESH_MS);
  /** Reports are decoded once, and not at each of the page's requests. */
  readonly #summaries = new WeakMap<PgCluster, Reading>();
  #caches: Caches | undefined;
  #inTouch = false;

  /** With no `scope`, every namespace. */
  constructor(session: Session, server: string, scope: string | undefined) {
    this.#session = session;
    this.#server = server;
    this.#scope = scope;
    this.link();
  }

  link(): Link {
    const { client, namespace } = this.#session;
    const { error } = this.#probes.get("", () => this.#keepInTouch());
    const operator = this.#operator.get("", async () =>
      (await findOperators(client)).some(({ status }) => status?.availableReplicas),
    );
    return {
      server: this.#server,
      scope: this.#scope,
      namespace,
      trouble: error && troubleOf(error, this.#server),
      operatorRuns: operator.error ? undefined : operator.value,
    };
  }

  /** Whether the first list is in. */
  get known(): boolean {
    return this.#caches !== undefined;
  }

  view(): FleetView {
    const clusters = this.#caches?.clusters.list() ?? [];
    return { known: this.known, clusters: clusters.map((cluster) => this.summary(cluster)).sort(byUrgency) };
  }

  cluster(namespace: string, name: string): PgCluster | undefined {
    return this.#caches?.clusters.get({ namespace, name });
  }

  shows(namespace: string | undefined): boolean {
    return this.#scope === undefined || this.#scope === namespace;
  }

  /** So that the page finds a cluster that it has just created. */
  offer(cluster: PgCluster): void {
    // No watch would ever tell that one from another namespace has gone.
    if (this.shows(cluster.metadata.namespace)) this.#caches?.clusters.offer(cluster);
  }

  summary(cluster: PgCluster): ClusterSummary {
    return this.#read(cluster).summary;
  }

  /** With what its agents have said since its status was written. */
  shown(cluster: PgCluster): PgCluster {
    return this.#read(cluster).shown;
  }

  #read(cluster: PgCluster): Reading {
    const { namespace, name } = cluster.metadata;
    const reports = this.#caches?.configMaps.get({ namespace, name: reportsName(name) });
    const record = this.#caches?.configMaps.get({ namespace, name: recordName(name, cluster.status?.side) });
    const kept = this.#summaries.get(cluster);
    if (kept && kept.reports === reports && kept.record === record) return kept;
    const shown = withAgentsWord(cluster, { record: record?.data, reports: reports?.data }, Date.now());
    const reading = { record, reports, shown, summary: summarize(shown, reports?.data) };
    this.#summaries.set(cluster, reading);
    return reading;
  }

  record({ metadata: { namespace, name }, status }: PgCluster): ClusterRecord | undefined {
    const text = this.#caches?.configMaps.get({ namespace, name: recordName(name, status?.side) })?.data?.[RECORD_KEY];
    const decoded = decode(clusterRecord, text ?? "");
    return decoded.ok ? decoded.value : undefined;
  }

  /** Those that had ended before the cluster was created were for an earlier one of its name. */
  tasks({ metadata: { namespace, name, creationTimestamp = "" } }: PgCluster): Task[] {
    const key = `${namespace}/${name}`;
    const all = tasksOf(this.#caches?.operations.group(key) ?? [], this.#caches?.backups.group(key) ?? []);
    return all.filter(({ ended, created, completed = created }) => !ended || completed >= creationTimestamp);
  }

  stop(): void {
    if (this.#caches) stopAll(this.#caches);
  }

  /** After a break, the old copy is shown until a new one is whole, so that "in touch" always means "current". */
  async #keepInTouch(): Promise<void> {
    try {
      await probe(this.#session.client, this.#scope);
      if (this.#inTouch) return;
      const caches = await this.#watchAll();
      this.stop();
      this.#caches = caches;
      this.#inTouch = true;
    } catch (error) {
      this.#inTouch = false;
      this.stop();
      throw error;
    }
  }

  async #watchAll(): Promise<Caches> {
    const groupBy = ({ metadata, spec }: PgOperation | PgBackup): string => `${metadata.namespace}/${spec.cluster}`;
    const { client } = this.#session;
    let failure: Error | undefined;
    const watch = <T extends KubeObject>(resource: Resource<T>, options: WatchOptions<T> = {}): WatchCache<T> => {
      // A user who may see the clusters and nothing else is shown the clusters.
      const onError = (error: unknown): void => {
        cache.stop();
        if (isForbidden(error) && resource.kind !== pgClusters.kind) return;
        failure = error as Error;
        this.#inTouch = false;
      };
      const cache = new WatchCache(client, resource, { ...options, namespace: this.#scope, onError });
      return cache;
    };
    const caches = {
      clusters: watch(pgClusters),
      operations: watch(pgOperations, { groupBy }),
      backups: watch(pgBackups, { groupBy }),
      configMaps: watch(configMaps, { labelSelector: labels.cluster }),
    };
    await Promise.all(Object.values(caches).map(({ synced }) => synced));
    if (!failure) return caches;
    stopAll(caches);
    throw failure;
  }
}

function stopAll({ clusters, operations, backups, configMaps }: Caches): void {
  for (const cache of [clusters, operations, backups, configMaps]) cache.stop();
}
