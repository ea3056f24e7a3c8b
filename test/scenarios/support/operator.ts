// The installed operator, seen from outside: its process, its metrics and its writes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { OPERATOR_NAME } from "../../../src/api/operator-pod.ts";
import type { Pod } from "../../../src/api/resources.ts";
import { isEnding } from "../../../src/rules/plan/pod-state.ts";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { ports } from "../../../src/wire/pod.ts";
import type { Cluster } from "./cluster.ts";
import { howdah } from "./commands.ts";
import type { ScenarioSandbox } from "./sandbox.ts";

export class RunningOperator {
  readonly pid: number;
  readonly name: string;
  readonly address: string;
  readonly node: string;

  private constructor(pid: number, { metadata, spec, status }: Pod) {
    this.pid = pid;
    this.name = metadata.name;
    this.address = status!.podIP!;
    this.node = spec!.nodeName!;
  }

  /** Waits until one leads. */
  static find(sandbox: ScenarioSandbox) {
    const leader = async () => {
      for (const pod of await sandbox.operatorPods()) {
        const process = sandbox.processesOf(pod).find((each) => commandLineOf(each)[0]?.endsWith("/node"));
        if (!process || !pod.status?.podIP || isEnding(pod)) continue;
        const operator = new RunningOperator(process.pid, pod);
        if (await operator.metric("howdah_operator_leading").catch(() => 0)) return operator;
      }
      return undefined;
    };
    return waitFor("an operator to lead", leader, { seconds: 90 });
  }

  async metric(name: string) {
    const text = await (await fetch(`http://${this.address}:${ports.metrics}/metrics`)).text();
    return Number(new RegExp(`^${name} (\\S+)$`, "m").exec(text)?.[1]);
  }

  /** Resident now, or at the most since it began. The pages of its program count too. */
  memoryMiB(which: "VmRSS" | "VmHWM") {
    const status = readFileSync(`/proc/${this.pid}/status`, "utf8");
    return Number(new RegExp(`^${which}:\\s+(\\d+)`, "m").exec(status)?.[1]) / 1024;
  }

  /** The local ports of the connections that it has open to the API server. */
  apiPorts() {
    const rows = readFileSync(`/proc/${this.pid}/net/tcp`, "utf8").trim().split("\n").slice(1);
    const portOf = (address = "") => Number.parseInt(address.split(":")[1] ?? "", 16);
    return rows
      .map((row) => row.trim().split(/\s+/))
      .flatMap(([, local, remote, state]) => (portOf(remote) === 443 && state === "01" ? [portOf(local)] : []));
  }
}

/** But for the renewals of its lease. */
export function operatorWrites(sandbox: ScenarioSandbox, since: Date) {
  return sandbox
    .apiWrites(since)
    .filter(({ user, objectRef }) => user.username.endsWith(`:${OPERATOR_NAME}`) && objectRef?.resource !== "leases");
}

/** Installs it with these options until the scenario ends, when it gets the others. */
export async function reinstall(sandbox: ScenarioSandbox, options: string[], afterwards: string[]) {
  sandbox.onHeal(() => howdah(["install", "--wait", ...afterwards]));
  await howdah(["install", "--wait", ...options]);
  return RunningOperator.find(sandbox);
}

let megabytes = 4;

/** Shows that the operator is at work, by a value that no cluster has had before. */
export async function changeReachesPostgres(cluster: Cluster) {
  const value = `${++megabytes}MB`;
  await cluster.patch({ postgres: { parameters: { work_mem: value } } });
  await cluster.ready();
  assert.equal(await cluster.sql("show work_mem"), value);
}
