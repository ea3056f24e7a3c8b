// Where a job finds what to do, and leaves word of it: the same two objects that the members use.
import { setTimeout as sleep } from "node:timers/promises";
import { inputName, reportsName } from "../api/names.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { configMaps, secrets } from "../api/resources.ts";
import { secretText } from "../api/secret-data.ts";
import { WatchCache } from "../drivers/kubernetes/watch-cache.ts";
import { decode } from "../wire/codec.ts";
import { agentInput, INPUT_KEY, type AgentInput } from "../wire/input.ts";
import type { JobInput, JobReport } from "../wire/job.ts";
import { log } from "../drivers/system/log.ts";

const PAUSE_MS = 500;

export interface Assignment {
  job: JobInput;
  input: AgentInput;
}

export class Desk {
  readonly #client: KubeClient;
  readonly #reports: { name: string; namespace: string };
  readonly #pod: string;
  readonly #waiting = new Set<() => void>();
  #assignment: Assignment | undefined;
  #wanted: JobReport | undefined;
  #writing = false;

  constructor(client: KubeClient, { cluster, namespace, pod }: Record<"cluster" | "namespace" | "pod", string>) {
    this.#client = client;
    this.#pod = pod;
    this.#reports = { name: reportsName(cluster), namespace };
    new WatchCache(client, secrets, {
      namespace,
      fieldSelector: `metadata.name=${inputName(cluster)}`,
      onError: (error) => log.warn(`The input cannot be watched: ${(error as Error).message}`),
      onChange: (secret) => {
        const input = decode(agentInput, secretText(secret, INPUT_KEY) ?? "");
        const job = input.ok ? input.value.jobs?.find((each) => each.pod === pod) : undefined;
        if (input.ok && job) this.#assignment = { job, input: input.value };
        for (const check of this.#waiting) check();
      },
    });
  }

  /** Waits until `pick` finds something in the assignment. */
  await<T>(pick: (assignment: Assignment) => T | undefined): Promise<T> {
    return new Promise((resolve) => {
      const check = (): void => {
        const found = this.#assignment && pick(this.#assignment);
        if (found === undefined) return;
        this.#waiting.delete(check);
        resolve(found);
      };
      this.#waiting.add(check);
      check();
    });
  }

  /** The newest report is written in the background, however long the API server is away. */
  publish(report: JobReport): void {
    this.#wanted = report;
    if (!this.#writing) void this.#write();
  }

  async #write(): Promise<void> {
    this.#writing = true;
    for (let written: string | undefined; written !== JSON.stringify(this.#wanted); await sleep(PAUSE_MS)) {
      const text = JSON.stringify(this.#wanted);
      await this.#client.patch(configMaps, this.#reports, { data: { [this.#pod]: text } }).then(
        () => (written = text),
        (error: unknown) => log.warn(`The report could not be written: ${(error as Error).message}`),
      );
    }
    this.#writing = false;
  }
}
