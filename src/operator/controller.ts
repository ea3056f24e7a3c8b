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

/** Reconciles every cluster, from its construction until `stop`. */
export class Controller {
  readonly #caches: Caches;
  readonly #queue: WorkQueue;
  #stopped = false;

  constructor(setting: Setting) {
    const { client, log } = setting;
    const caches = (this.#caches = new Caches(client, log, (key) => this.#queue.add(key)));
    const synced = caches.synced();
    this.#queue = new WorkQueue({
      concurrency: CONCURRENCY,
      handle: async (key) => {
        await synced;
        return this.#stopped ? undefined : reconcile({ ...setting, caches, log: log.child({ cluster: key }) }, key);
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
}
