// The reports ConfigMap: this member's report goes in, and the others' addresses come out.
import { reportsName } from "../../api/names.ts";
import type { KubeClient, Ref } from "../../drivers/kubernetes/client.ts";
import { configMaps, type ConfigMap } from "../../api/resources.ts";
import type { WatchCache } from "../../drivers/kubernetes/watch-cache.ts";
import { addressesIn } from "../../wire/addresses.ts";
import type { MemberReport } from "../../wire/report.ts";
import type { Identity } from "../identity.ts";
import { warn } from "../log.ts";
import { follow, LIMITS } from "./follow.ts";

/** A failover passes through many states, and has better uses for the API server than to report each. */
const SETTLE_MS = 600;
const RETRY_MS = 2000;

export class Reports {
  readonly watch: WatchCache<ConfigMap>;

  readonly #client: KubeClient;
  readonly #ref: Ref;
  readonly #member: string;
  #wanted: string | undefined;
  #busy = false;
  #closed = false;

  constructor(client: KubeClient, identity: Identity, onAddresses: (addresses: Record<string, string>) => void) {
    this.#client = client;
    this.#ref = { name: reportsName(identity.cluster), namespace: identity.namespace };
    this.#member = identity.member;
    this.watch = follow(client, configMaps, this.#ref, (reports) => onAddresses(addressesIn(reports)));
  }

  get addresses(): Record<string, string> {
    return addressesIn(this.watch.get(this.#ref));
  }

  /** Writes it soon, unless the API server already has the same. */
  publish(report: MemberReport): void {
    // Peers wait for the first, which has this pod's address.
    const delay = this.#wanted === undefined ? 0 : SETTLE_MS;
    this.#wanted = JSON.stringify(report);
    if (this.#busy || this.#isCurrent) return;
    this.#busy = true;
    setTimeout(() => void this.#write(), delay);
  }

  /** It writes nothing more. */
  close(): void {
    this.#closed = true;
    this.watch.stop();
  }

  get #isCurrent(): boolean {
    return this.#closed || this.watch.get(this.#ref)?.data?.[this.#member] === this.#wanted;
  }

  async #write(): Promise<void> {
    let pause = SETTLE_MS;
    try {
      if (this.#isCurrent) return void (this.#busy = false);
      const patch = { data: { [this.#member]: this.#wanted } };
      this.watch.offer(await this.#client.patch(configMaps, this.#ref, patch, LIMITS));
    } catch (error) {
      warn("this member's report could not be written", error);
      pause = RETRY_MS;
    }
    setTimeout(() => void this.#write(), pause);
  }
}
