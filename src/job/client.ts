// Where a job finds what to do, and leaves word of it: the same two objects that the members use.
import { inputName, reportsName } from "../api/names.ts";
import type { KubeClient } from "../drivers/kubernetes/client.ts";
import { secrets } from "../api/resources.ts";
import { secretText } from "../api/secret-data.ts";
import { ReportWriter } from "../drivers/kubernetes/report-writer.ts";
import { watchObject } from "../drivers/kubernetes/watch-object.ts";
import { decode } from "../wire/codec.ts";
import { agentInput, INPUT_KEY, type AgentInput } from "../wire/input.ts";
import type { JobInput, JobReport } from "../wire/job.ts";

export interface Assignment {
  job: JobInput;
  input: AgentInput;
}

export class JobClient {
  readonly #reports: ReportWriter;
  readonly #waiting = new Set<() => void>();
  #assignment: Assignment | undefined;

  constructor(client: KubeClient, { cluster, namespace, pod }: Record<"cluster" | "namespace" | "pod", string>) {
    this.#reports = new ReportWriter(client, { ref: { name: reportsName(cluster), namespace }, key: pod });
    watchObject(client, secrets, { name: inputName(cluster), namespace }, (secret) => {
      const input = decode(agentInput, secretText(secret, INPUT_KEY) ?? "");
      const job = input.ok ? input.value.jobs?.find((each) => each.pod === pod) : undefined;
      if (input.ok && job) this.#assignment = { job, input: input.value };
      for (const check of this.#waiting) check();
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

  publish(report: JobReport): void {
    this.#reports.publish(report);
  }
}
