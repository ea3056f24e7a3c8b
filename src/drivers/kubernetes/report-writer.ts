// Keeps a pod's newest report under its key of a ConfigMap, in the background, however long the API server is away.
import { configMaps, type ConfigMap } from "../../api/resources.ts";
import type { Clock } from "../system/clock.ts";
import { warn } from "../system/log.ts";
import { Worker } from "../system/worker.ts";
import type { KubeClient, Ref } from "./client.ts";
import { isRebuff, pauseAfterFailure } from "./retry.ts";
import type { WatchCache } from "./watch-cache.ts";

const BETWEEN_WRITES_MS = 600;
const RETRY_MS = 2000;
const REBUFFED = { firstMs: RETRY_MS, mostMs: 30_000 };

export interface ReportOptions {
  ref: Ref;
  key: string;
  /** How long a report waits for a newer one to replace it. The first never waits. */
  settleMs?: number;
  /** With a watch of the ConfigMap, a report that was lost from it is written again at the next `publish`. */
  watch?: Pick<WatchCache<ConfigMap>, "get" | "offer">;
  signal?: AbortSignal;
  clock?: Clock;
}

export class ReportWriter {
  readonly #client: Pick<KubeClient, "patch">;
  readonly #options: ReportOptions;
  readonly #worker: Worker;
  #wanted: string | undefined;
  #written: string | undefined;

  constructor(client: Pick<KubeClient, "patch">, options: ReportOptions) {
    this.#client = client;
    this.#options = options;
    this.#worker = new Worker({
      round: () => this.#write(),
      retry: (failures, error) => (isRebuff(error) ? pauseAfterFailure(REBUFFED, failures, error) : RETRY_MS),
      onFailure: (error) => warn(`the report of ${options.key} could not be written`, error),
      signal: options.signal,
      clock: options.clock,
    });
  }

  /** Writes it soon, unless the API server already has the same. One that `isAwaited` is written at once. */
  publish(report: object, isAwaited = false): void {
    const { settleMs = 0 } = this.#wanted === undefined ? {} : this.#options;
    this.#wanted = JSON.stringify(report);
    if (this.#isCurrent) return;
    if (isAwaited) this.#worker.wake();
    else this.#worker.wakeIn(settleMs);
  }

  get #isCurrent(): boolean {
    const { watch, ref, key } = this.#options;
    return this.#wanted === (watch ? watch.get(ref)?.data?.[key] : this.#written);
  }

  /** A write is always followed by another round, which finds what was published meanwhile. */
  async #write(): Promise<number | undefined> {
    if (this.#isCurrent) return undefined;
    const { ref, key, watch } = this.#options;
    const text = this.#wanted;
    const configMap = await this.#client.patch(configMaps, ref, { data: { [key]: text } });
    watch?.offer(configMap);
    this.#written = text;
    return BETWEEN_WRITES_MS;
  }
}
