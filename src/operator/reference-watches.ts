import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { configMaps, secrets, type KubeObject } from "../api/resources.ts";
import { WatchCache } from "../drivers/kubernetes/watch-cache.ts";
import type { Reference } from "../rules/plan/references.ts";
import type { Referenced } from "../rules/plan/snapshot.ts";

const RESOURCES = { secrets, configMaps };
const FIRST_LIST_MS = 15_000;

export class Unreadable extends Error {}

interface Watch {
  id: string;
  cache: WatchCache<KubeObject>;
  /** The keys of the clusters that name the object. */
  readers: Set<string>;
  listed: boolean;
}

/** One watch, by name, for each object that some spec names. So memory does not grow with unrelated Secrets. */
export class ReferenceWatches {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #touch: (key: string) => void;
  readonly #watches = new Map<string, Watch>();
  /** By cluster, the ids of the watches that it reads. */
  readonly #read = new Map<string, string[]>();
  #stopped = false;

  constructor(client: KubeClient, log: Logger, touch: (key: string) => void) {
    this.#client = client;
    this.#log = log;
    this.#touch = touch;
  }

  /** From now on the cluster `key` hears of changes to these, and to no others. */
  async follow(key: string, namespace: string, references: Reference[]): Promise<Referenced> {
    this.#requireRunning();
    const wanted = references.map((reference) => ({ ...reference, watch: this.#watch(namespace, reference) }));
    for (const { watch } of wanted) watch.readers.add(key);
    const kept = wanted.map(({ watch }) => watch.id);
    this.#release(key, kept);
    this.#read.set(key, kept);

    const unlisted = wanted.filter(({ watch }) => !watch.listed);
    if (unlisted.length > 0) {
      const lists = Promise.all(unlisted.map(({ watch }) => watch.cache.synced));
      await Promise.race([lists, sleep(FIRST_LIST_MS, undefined, { ref: false })]);
      // What could not be read must not be taken for missing.
      const late = unlisted.find(({ watch }) => !watch.listed);
      this.#requireRunning();
      if (late) throw new Unreadable(`${RESOURCES[late.kind].kind} ${late.name} could not be read`);
    }
    const found = (kind: Reference["kind"]): KubeObject[] =>
      wanted.filter((each) => each.kind === kind).flatMap(({ watch }) => watch.cache.list());
    return { secrets: found("secrets"), configMaps: found("configMaps") };
  }

  forget(key: string): void {
    this.#release(key, []);
    this.#read.delete(key);
  }

  stop(): void {
    this.#stopped = true;
    for (const { cache } of this.#watches.values()) cache.stop();
  }

  #requireRunning(): void {
    if (this.#stopped) throw new Error("this operator no longer holds the lease");
  }

  #release(key: string, kept: string[]): void {
    for (const id of this.#read.get(key) ?? []) {
      const watch = this.#watches.get(id);
      if (kept.includes(id) || !watch?.readers.delete(key) || watch.readers.size > 0) continue;
      watch.cache.stop();
      this.#watches.delete(id);
    }
  }

  #watch(namespace: string, { kind, name }: Reference): Watch {
    const id = `${RESOURCES[kind].kind} ${namespace}/${name}`;
    const present = this.#watches.get(id);
    if (present) return present;
    const readers = new Set<string>();
    const cache = new WatchCache<KubeObject>(this.#client, RESOURCES[kind], {
      namespace,
      fieldSelector: `metadata.name=${name}`,
      // The pass that asked for the watch is waiting for its first list.
      onChange: () => watch.listed && readers.forEach((key) => this.#touch(key)),
      onError: (error) => this.#log.warn(`The watch of ${id} broke: ${(error as Error).message}`),
    });
    const watch: Watch = { id, cache, readers, listed: false };
    void cache.synced.then(() => (watch.listed = !this.#stopped));
    this.#watches.set(id, watch);
    return watch;
  }
}
