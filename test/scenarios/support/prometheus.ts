// Debian's Prometheus, which finds its targets as a PodMonitor would have it do.
import { spawn } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { OPERATOR_NAMESPACE } from "../../../src/api/operator-pod.ts";
import { fromRoot } from "../../../src/cli/image/debian.ts";
import { attempt } from "../../../src/drivers/system/programs.ts";
import type { Pod } from "../../../src/api/resources.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import { debianRoot } from "./debian.ts";
import type { Stage } from "./trial.ts";

export const RULES = resolve("chart/files/alerts.yaml");

/** In the sandbox's own network. */
const ADDRESS = "127.0.0.1:19090";

const program = async (name: string) => fromRoot(await debianRoot("prometheus", ["prometheus"]), `usr/bin/${name}`);

/** What it complains of, which is nothing if it passes. */
export async function promtool(args: string[], input?: string) {
  const { status, stdout, stderr } = await attempt([...(await program("promtool")), ...args], { input });
  return status === 0 ? "" : stdout + stderr || `status ${status}`;
}

export async function metricsOf({ spec, status }: Pod) {
  const port = spec!.containers[0]!.ports!.find(({ name }) => name === "metrics")!.containerPort;
  const host = isIPv6(status!.podIP!) ? `[${status!.podIP}]` : status!.podIP;
  return (await fetch(`http://${host}:${port}/metrics`)).text();
}

export async function query(expression: string) {
  const response = await fetch(`http://${ADDRESS}/api/v1/query?${new URLSearchParams({ query: expression })}`);
  const body = (await response.json()) as {
    data: { result: { metric: Record<string, string>; value: [number, string] }[] };
  };
  if (!response.ok) throw new Error(`${expression}: ${JSON.stringify(body)}`);
  return body.data.result;
}

/** It runs until the scenario's faults are healed. Its alerts of one minute fire after two scrapes. */
export async function startPrometheus({ sandbox, namespace }: Stage) {
  const folder = await mkdtemp(join(tmpdir(), "prometheus-"));
  const from = (name: string) => ({ source_labels: [`__meta_kubernetes_${name}`] });
  const job = {
    job_name: "howdah",
    honor_labels: true,
    kubernetes_sd_configs: [
      { role: "pod", kubeconfig_file: sandbox.raw.kubeconfig, namespaces: { names: [namespace, OPERATOR_NAMESPACE] } },
    ],
    relabel_configs: [
      { ...from("pod_container_port_name"), regex: "metrics", action: "keep" },
      { ...from("pod_label_howdah_dev_component"), regex: "|postgres|pooler", action: "keep" },
      { ...from("namespace"), target_label: "namespace" },
      { ...from("pod_name"), target_label: "pod" },
    ],
    // The operator also tells of the clusters of other scenarios.
    metric_relabel_configs: [
      { source_labels: ["namespace"], regex: `${namespace}|${OPERATOR_NAMESPACE}`, action: "keep" },
    ],
  };
  const global = { scrape_interval: "3s", evaluation_interval: "3s" };
  // How long each alert waits is checked with promtool.
  await writeFile(join(folder, "rules.yaml"), (await readFile(RULES, "utf8")).replace(/for: 1m$/gm, "for: 6s"));
  await writeFile(
    join(folder, "prometheus.yml"),
    JSON.stringify({ global, rule_files: ["rules.yaml"], scrape_configs: [job] }),
  );
  const [loader = "", ...args] = await program("prometheus");
  const flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", `--web.listen-address=${ADDRESS}`];
  const child = spawn(loader, [...args, ...flags, "--log.level=error"], {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit"],
  });
  sandbox.onHeal(async () => {
    child.kill("SIGKILL");
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  });
  await waitFor("Prometheus to answer", () => query("up").catch(() => false));
}
