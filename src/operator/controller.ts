import type { Logger } from "pino";
import type { KubeClient } from "../kube/client.ts";
import { isConflict } from "../kube/errors.ts";
import { WorkQueue } from "../kube/work-queue.ts";
import type { Installation } from "../plan/snapshot.ts";
import { Caches } from "./caches.ts";
import { reconcile } from "./reconcile.ts";

export interface Setting {
  client: KubeClient;
  installation: Installation;
  log: Logger;
  /** Asked before each write, as the lease may have run out in the middle of a pass. */
  mayWrite: () => boolean;
}

export interface Context extends Setting {
  caches: Caches;
}

/** A pass waits only for the API server, never for a cluster, so this many serve a large fleet. */
const CONCURRENCY = 16;

/** A refusal whose words differ each time changes the status, which would start the next pass at once. */
const REFUSAL_PAUSE_MS = 1000;

/** Reconciles every cluster, from its construction until `stop`. */
export class Controller {
  readonly #caches: Caches;
  readonly #queue: WorkQueue;
  readonly #refusedAt = new Map<string, number>();
  #stopped = false;

  constructor(setting: Setting) {
    const { client, log } = setting;
    const caches = (this.#caches = new Caches(client, log, (key) => this.#queue.add(key)));
    const synced = caches.synced();
    this.#queue = new WorkQueue({
      concurrency: CONCURRENCY,
      handle: async (key) => {
        await synced;
        return this.#stopped ? undefined : this.#pass({ ...setting, caches, log: log.child({ cluster: key }) }, key);
      },
      onError: (cluster, error) => {
        // A conflict means that the cache was behind, and the next pass sees why.
        if (!isConflict(error)) log.error({ cluster, err: error }, "The pass failed and will be repeated");
      },
    });
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#caches.stop();
    await this.#queue.stop();
  }

  async #pass(context: Context, key: string): Promise<number | undefined> {
    const early = (this.#refusedAt.get(key) ?? -Infinity) + REFUSAL_PAUSE_MS - performance.now();
    if (early > 0) return early;
    this.#refusedAt.delete(key);
    const { afterMs, refused } = await reconcile(context, key);
    if (refused) this.#refusedAt.set(key, performance.now());
    return afterMs;
  }
}
