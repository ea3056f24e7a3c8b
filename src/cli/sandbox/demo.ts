// The narrated failover of `howdah demo`. It runs inside a sandbox that has the operator.
import { stringify } from "yaml";
import type { ClusterSpecInput } from "../../api/cluster.ts";
import { API_VERSION, pgClusters } from "../../api/kinds.ts";
import { step } from "../image/progress.ts";
import { KubeClient } from "../../drivers/kubernetes/client.ts";
import { kubeconfigConnection } from "../../drivers/kubernetes/kubeconfig.ts";
import { SandboxCluster } from "./cluster.ts";
import { Ledger } from "./ledger.ts";
import type { Sandbox } from "./sandbox.ts";

const NAME = "shop";
const SPEC: ClusterSpecInput = { instances: 3, postgres: { version: 17 }, storage: { size: "1Gi" } };
const COMMITS = 400;

/** `howdah` is what the user types to run this program. */
export async function runDemo(sandbox: Sandbox, howdah: string): Promise<void> {
  const kube = new KubeClient(kubeconfigConnection({ kubeconfig: sandbox.kubeconfig }), "howdah-demo");
  const cluster = new SandboxCluster(kube, "default", NAME);
  try {
    await create(cluster);
    const ledger = await Ledger.open(await cluster.connection());
    await failOver(sandbox, cluster, ledger).finally(() => ledger.stop());
    console.log(await directions(cluster, howdah));
  } finally {
    kube.close();
  }
}

async function create(cluster: SandboxCluster): Promise<void> {
  const manifest = stringify({ apiVersion: API_VERSION, kind: pgClusters.kind, metadata: { name: NAME }, spec: SPEC });
  console.log(`\nKubernetes and the operator are running. This is the whole manifest:\n\n${indent(manifest)}`);
  await cluster.apply(SPEC);
  await step(`Waiting for ${NAME} to be Ready`, () => cluster.ready(300));
  await showMembers(cluster);
}

async function failOver(sandbox: Sandbox, cluster: SandboxCluster, ledger: Ledger): Promise<void> {
  await step(`Writing through the Service ${NAME}-rw, and remembering each commit`, () => ledger.advances(COMMITS));
  const former = await cluster.primary();
  const node = await cluster.nodeOf(former);

  const cut = performance.now();
  await step(`Cutting the power of ${node}, the node of the primary ${former}`, async () => {
    await sandbox.fault("power-off", node);
    await ledger.resumes();
  });
  await step(`${await cluster.primary()} has taken over. Writing on`, () => ledger.advances(COMMITS));
  const outageMs = ledger.longestGapMs(cut);

  await step(`Powering ${node} on, and waiting for ${former} to rejoin`, async () => {
    await sandbox.fault("power-on", node);
    await cluster.ready(300);
  });
  await showMembers(cluster);

  ledger.stop();
  const lost = (await ledger.missing()).length;
  console.log(`Outage:                    ${(outageMs / 1000).toFixed(2)} s`);
  console.log(`Acknowledged commits:      ${ledger.acknowledged}`);
  console.log(`Acknowledged commits lost: ${lost}`);
  if (lost > 0) throw new Error("Acknowledged commits were lost. That is a bug in Howdah: please report it.");
}

async function showMembers(cluster: SandboxCluster): Promise<void> {
  const members = (await cluster.object()).status?.members ?? [];
  const rows = members.map(({ name, node, role, state }) => `${name} on ${node}: ${role}, ${state}\n`);
  console.log(`\n${indent(rows.join(""))}`);
}

async function directions(cluster: SandboxCluster, howdah: string): Promise<string> {
  const { host, port } = await cluster.secret();
  const inside = `${howdah} sandbox run --`;
  return `
The cluster is still running at ${host}:${port}. The Secret ${NAME}-app has its URI, password and CA.

  Connect:         ${inside} howdah psql ${NAME}
  Look at it:      ${inside} howdah status ${NAME}
  Use kubectl:     ${inside} kubectl get pgclusters,pods
  Remove it all:   ${howdah} sandbox down`;
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "    ");
}
