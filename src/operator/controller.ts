import { recordName } from "../api/names.ts";
import { DEFAULT_MAX_ROLLOUTS } from "../api/operator-pod.ts";
import { isConflict } from "../drivers/kubernetes/errors.ts";
import { Packer } from "../drivers/kubernetes/packer.ts";
import { WorkQueue } from "../drivers/kubernetes/work-queue.ts";
import { readOperatorState } from "../rules/plan/operator-state.ts";
import { Caches, keyOf, originOf, refOf, type Change } from "./caches.ts";
import { requireLease } from "./carry-out.ts";
import type { Setting, Shared } from "./context.ts";
import { FailoverChecks } from "./failover-checks.ts";
import type { Tally } from "./metrics.ts";
import { watchNodes } from "./nodes.ts";
import { PodMonitors } from "./pod-monitors.ts";
import { reconcile } from "./reconcile.ts";
import { ReferenceWatches } from "./reference-watches.ts";
import { RolloutSlots } from "./rollout-slots.ts";
import { SecretCopies } from "./secret-copies.ts";
import { TlsChecks } from "./tls/checks.ts";
import { IdRanges } from "./id-ranges.ts";
import { titleOf } from "../rules/plan/clones/access.ts";

/** A pass waits only for the API server, never for a cluster, so this many serve a large fleet. */
const LANES = { concurrency: 8, reserve: 8 };

/** A cluster has about twenty objects, so this is room for those whose passes are under way. */
const UNPACKED_OBJECTS = 500;

/** A refusal whose words differ each time changes the status, which would start the next pass at once. */
const REFUSAL_PAUSE_MS = 1000;

/** A change of primary takes several writes to the record. Following each would slow the API server that they need. */
const RECORD_PAUSE_MS = 600;

/** Reconciles every cluster, from its construction until `stop`. */
export class Controller {
  readonly #shared: Shared;
  /** By namespace, or one for all. */
  readonly #caches: Map<string | undefined, Caches>;
  /** Those that are synced. A namespace that cannot be read holds up no other. */
  readonly #served = new Set<Caches>();
  readonly #queue: WorkQueue;
  readonly #heldUntil = new Map<string, number>();
  /** A change to one of these is news, and goes ahead of the clusters that are busy or stuck anyway. */
  readonly #resting = new Set<string>();
  readonly #crowded = new Set<string>();
  readonly #stopping = new AbortController();
  readonly #passes = { count: 0, failed: 0, seconds: 0 };

  constructor(setting: Setting) {
    const { client, log, namespaces = [], maxRollouts = DEFAULT_MAX_ROLLOUTS } = setting;
    const touch = (key: string, change?: Change): void => this.#touch(key, change);
    const scopes = namespaces.length > 0 ? namespaces : [undefined];
    const means = { client, log, packer: new Packer(UNPACKED_OBJECTS) };
    this.#caches = new Map(scopes.map((namespace) => [namespace, new Caches(means, namespace, touch)]));
    const failoverChecks = new FailoverChecks(setting, touch);
    this.#shared = {
      ...setting,
      nodes: watchNodes(client, log, (node) => {
        for (const key of [...this.#served].flatMap((caches) => caches.keysOn(node))) touch(key);
        for (const key of this.#crowded) this.#queue.add(key);
      }),
      references: new ReferenceWatches(client, log, touch),
      monitors: new PodMonitors(client, () => requireLease(setting)),
      secretCopies: new SecretCopies({
        client,
        beforeWrite: () => requireLease(setting),
        caches: () => [...this.#served].map(({ secretCopies }) => secretCopies),
        cacheOf: (namespace) => this.#cachesOf(keyOf(namespace, ""))?.secretCopies,
      }),
      slots: new RolloutSlots(maxRollouts),
      idRanges: new IdRanges(setting.client),
      tlsChecks: new TlsChecks(),
      failoverChecks,
      cachesOf: (key) => this.#cachesOf(key),
      clonesOf: (key) =>
        [...this.#caches.values()].flatMap(({ cloning }) =>
          [...cloning.values()].filter(({ source }) => titleOf(source) === key),
        ),
    };
    this.#queue = new WorkQueue({
      ...LANES,
      handle: (key) => this.#pass(key),
      onError: (cluster, error) => {
        // A conflict means that the cache was behind, and the next pass sees why.
        if (isConflict(error)) return;
        this.#passes.failed++;
        this.#shared.slots.skip(cluster);
        log.error({ cluster, err: error }, "The reconcile failed and will be retried");
      },
    });
    void this.#begin();
    void failoverChecks.run(this.#stopping.signal);
  }

  get tally(): Tally {
    return {
      clusters: [...this.#caches.values()].flatMap(({ readings }) => [...readings.values()]),
      passes: this.#passes,
      rollouts: this.#shared.slots.count(Date.now()),
      unreadNamespaces: this.#caches.size - this.#served.size,
    };
  }

  /** For a change that concerns every cluster. */
  reconcileAll(): void {
    for (const caches of this.#served) {
      for (const { metadata } of caches.clusters.list()) this.#queue.add(keyOf(metadata.namespace, metadata.name));
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    const passes = this.#queue.stop();
    for (const watcher of [...this.#caches.values(), this.#shared.nodes, this.#shared.references]) watcher.stop();
    await passes;
  }

  /** No slot is given out before it is known which clusters hold one. */
  async #begin(): Promise<void> {
    const all = [...this.#caches.values()];
    await Promise.all([this.#shared.nodes.synced, ...all.map(({ answered }) => answered)]);
    for (const caches of all) void caches.synced.then(() => this.#serve(caches));
  }

  #serve(caches: Caches): void {
    this.#served.add(caches);
    for (const cluster of caches.clusters.values()) {
      const key = keyOf(cluster.metadata.namespace, cluster.metadata.name);
      const objects = { configMaps: caches.owned.configMaps.group(key) };
      this.#shared.slots.note(key, readOperatorState({ cluster, objects }));
      // What was edited while no operator ran goes ahead of looking the others over, and of creating new ones.
      const observed = cluster.status?.observedGeneration ?? -1;
      this.#queue.add(key, { urgent: observed > 0 && observed !== cluster.metadata.generation });
    }
    for (const { metadata, spec } of [
      ...caches.operations.list(),
      ...caches.backups.list(),
      ...caches.replicas.list(),
    ]) {
      this.#queue.add(keyOf(metadata.namespace, spec.cluster));
    }
    // Their cluster may have been deleted while no operator ran.
    for (const { secretCopies } of this.#served)
      for (const copy of secretCopies.values()) this.#queue.add(originOf(copy));
  }

  #cachesOf(key: string): Caches | undefined {
    const caches = this.#caches.get(undefined) ?? this.#caches.get(refOf(key).namespace);
    return caches && this.#served.has(caches) ? caches : undefined;
  }

  #touch(key: string, { name, edited, isNew }: Change = {}): void {
    if (!this.#cachesOf(key)) return;
    const records = [recordName(refOf(key).name, "a"), recordName(refOf(key).name, "b")];
    if (records.includes(name ?? "") && !isNew && !this.#heldUntil.has(key)) {
      this.#heldUntil.set(key, performance.now() + RECORD_PAUSE_MS);
    }
    this.#queue.add(key, { urgent: edited || this.#resting.has(key) });
    // They wait for a snapshot, a job or a certificate of this cluster.
    for (const clone of this.#shared.clonesOf(key)) if (this.#cachesOf(titleOf(clone))) this.#queue.add(titleOf(clone));
  }

  async #pass(key: string): Promise<number | undefined> {
    const caches = this.#cachesOf(key);
    if (!caches) return undefined;
    const early = (this.#heldUntil.get(key) ?? -Infinity) - performance.now();
    if (early > 0) return early;
    this.#heldUntil.delete(key);
    this.#resting.delete(key);

    const began = performance.now();
    this.#passes.count++;
    const { log, slots } = this.#shared;
    const context = { ...this.#shared, caches, log: log.child({ cluster: key }) };
    const { afterMs, refused, resting, crowded } = await reconcile(context, key).finally(
      () => (this.#passes.seconds += (performance.now() - began) / 1000),
    );
    if (refused) this.#heldUntil.set(key, performance.now() + REFUSAL_PAUSE_MS);
    if (resting) this.#resting.add(key);
    if (crowded) this.#crowded.add(key);
    else this.#crowded.delete(key);
    for (const next of slots.next(Date.now())) this.#queue.add(next);
    return afterMs;
  }
}
