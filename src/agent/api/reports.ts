// The reports ConfigMap: this member's report goes in, and the others' addresses come out.
import { reportsName } from "../../api/names.ts";
import type { KubeClient, Ref } from "../../drivers/kubernetes/client.ts";
import { configMaps, type ConfigMap } from "../../api/resources.ts";
import { ReportWriter } from "../../drivers/kubernetes/report-writer.ts";
import type { WatchCache } from "../../drivers/kubernetes/watch-cache.ts";
import { watchObject } from "../../drivers/kubernetes/watch-object.ts";
import { addressesIn } from "../../wire/addresses.ts";
import type { MemberReport } from "../../wire/report.ts";
import type { Identity } from "../identity.ts";
import { patientPatcher } from "./limits.ts";

/** A failover passes through many states, and has better uses for the API server than to report each. */
const SETTLE_MS = 600;

export class Reports {
  readonly watch: WatchCache<ConfigMap>;

  readonly #ref: Ref;
  readonly #writer: ReportWriter;
  readonly #closing = new AbortController();
  #cue: string | undefined;

  constructor(client: KubeClient, identity: Identity, onAddresses: (addresses: Record<string, string>) => void) {
    this.#ref = { name: reportsName(identity.cluster), namespace: identity.namespace };
    this.watch = watchObject(client, configMaps, this.#ref, (reports) => onAddresses(addressesIn(reports)));
    this.#writer = new ReportWriter(patientPatcher(client), {
      ref: this.#ref,
      key: identity.member,
      settleMs: SETTLE_MS,
      watch: this.watch,
      signal: this.#closing.signal,
    });
  }

  get addresses(): Record<string, string> {
    return addressesIn(this.watch.get(this.#ref));
  }

  publish(report: MemberReport): void {
    // The operator takes the next step of a snapshot or a clone only when it hears of these.
    const cue = JSON.stringify([report.snapshot, report.bootstrap?.copied]);
    this.#writer.publish(report, cue !== this.#cue);
    this.#cue = cue;
  }

  /** It writes nothing more. */
  close(): void {
    this.#closing.abort();
    this.watch.stop();
  }
}
