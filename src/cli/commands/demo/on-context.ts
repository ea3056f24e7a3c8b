// The demo on a Kubernetes of the user's, which it leaves as it found it.
import { pgClusters } from "../../../api/kinds.ts";
import type { Manifest } from "../../../api/kubernetes.ts";
import { writeServiceName } from "../../../api/names.ts";
import { OPERATOR_NAMESPACE } from "../../../api/operator-pod.ts";
import { pods, type Deployment } from "../../../api/resources.ts";
import type { KubeClient } from "../../../drivers/kubernetes/client.ts";
import { step } from "../../image/progress.ts";
import { interruptible, unlessInterrupted } from "../../interruption.ts";
import { SandboxCluster } from "../../sandbox/cluster.ts";
import { DEMO_SPEC, showCost, showManifest, showMembers } from "../../sandbox/narration.ts";
import { ifAllowed, withSession } from "../../session.ts";
import { ask } from "../../terminal.ts";
import { openWorkplace, PATIENTLY, requireNamespace, vacate, type Located, type Workplace } from "../../workplace.ts";
import { readStorage } from "../doctor/storage.ts";
import { waitUntilReady } from "../install/install.ts";
import { findOperators, limitsOf, serves } from "../install/installed.ts";
import { requireRecentKubernetes } from "../install/version.ts";
import type { TrialOptions } from "../trial-options.ts";
import { createAll, planInstallation, uninstall } from "./installation.ts";
import { awaitAccount, writerPod } from "./writer-pod.ts";

export interface DemoOptions extends TrialOptions {
  yes?: boolean;
}

/** Images may have to be pulled, and nodes added. */
const PATIENCE_SECONDS = 300;

export function demoOnContext(options: DemoOptions): Promise<void> {
  return withSession(options, async ({ client }, server) => {
    const manifests = await prepare(client, options);
    console.error(intentions(server, manifests.length > 0, options));
    if (!options.yes && !(await agrees())) throw new Error("Nothing was changed. To go on unasked, give --yes.");

    await interruptible(async (signal) => {
      const installed: Located[] = [];
      let place: Workplace | undefined;
      try {
        if (manifests.length > 0) await step("Installing Howdah", () => install(client, manifests, installed, signal));
        place = await openWorkplace(client, "demo", options);
        await perform(new SandboxCluster(client, place.namespace, place.cluster), options.storageClass, signal);
      } finally {
        await step("Removing all that the demo made", () => cleanUp(client, place, installed));
      }
    });
  });
}

/** Only reads. Answers with what must be installed. */
async function prepare(client: KubeClient, options: DemoOptions): Promise<Manifest[]> {
  await requireRecentKubernetes(client);
  await requireNamespace(client, options.namespace);
  const { verdict, obstacle } = (await ifAllowed(readStorage(client, options.storageClass))) ?? {};
  const lack = verdict?.result === "failed" ? verdict : obstacle;
  if (lack) throw new Error(`The demo needs volumes, but ${lack.message}. Remedy: ${lack.remedy}.`);
  const [operator] = await findOperators(client);
  if (!operator) return planInstallation(client, options);
  requireUsable(operator, options);
  return [];
}

function requireUsable(operator: Deployment, { namespace = "", image, postgresImage, pullSecret }: DemoOptions): void {
  if (image ?? postgresImage ?? pullSecret) {
    throw new Error(
      "The demo uses the installed operator as it is. Leave out --image, --postgres-image and --pull-secret.",
    );
  }
  if (!operator.status?.availableReplicas) throw new Error("The operator does not run. See `howdah doctor`.");
  if (!serves(operator, namespace)) {
    throw new Error(`The operator serves only ${limitsOf(operator).namespaces.join(", ")}. Name one of them with -n.`);
  }
}

function intentions(server: string, installs: boolean, { context, namespace }: DemoOptions): string {
  const steps = [
    ...(installs
      ? [`install Howdah: its CRDs, cluster roles and admission policies, and its operator in ${OPERATOR_NAMESPACE}`]
      : []),
    `create three members, with a volume of ${DEMO_SPEC.storage.size} each, in ${namespace ? `the namespace ${namespace}` : "a new namespace"}`,
    "write to them, and delete the primary's pod",
    "remove all that again, also after a failure or Ctrl-C",
  ];
  return `In the context ${context}, at ${server}, the demo will:\n${steps.map((each) => `  - ${each}\n`).join("")}`;
}

const agrees = async (): Promise<boolean> => /^y(es)?$/i.test(await ask("Go on? [y/N] "));

async function install(client: KubeClient, manifests: Manifest[], made: Located[], signal: AbortSignal): Promise<void> {
  await createAll(client, manifests, made);
  await unlessInterrupted(
    signal,
    waitUntilReady(client, { namespace: OPERATOR_NAMESPACE, timeout: PATIENCE_SECONDS * 1000 }),
  );
}

/** Only waits are cut short. A write that was abandoned could land after the clean-up. */
async function perform(cluster: SandboxCluster, className: string | undefined, signal: AbortSignal): Promise<void> {
  const { kube: client, name, namespace } = cluster;
  const wait = <T>(title: string, work: () => Promise<T>): Promise<T> =>
    step(title, () => unlessInterrupted(signal, work()));

  const spec = { ...DEMO_SPEC, storage: { ...DEMO_SPEC.storage, className } };
  showManifest(name, spec);
  await cluster.apply(spec);
  const { primary = "" } = await wait(`Waiting for ${name} in ${namespace} to be Ready`, () =>
    cluster.ready(PATIENCE_SECONDS),
  );
  await showMembers(cluster);

  const member = await client.get(pods, cluster.ref(primary));
  if (!member) throw new Error(`Something has deleted the pod ${primary}.`);
  const { metadata: writer } = await client.create(pods, writerPod(name, member), PATIENTLY);
  await wait(`Writing from a pod through the Service ${writeServiceName(name)}, and remembering each commit`, () =>
    awaitAccount(client, writer, () => true),
  );

  const former = await cluster.primary();
  await client.delete(pods, cluster.ref(former), PATIENTLY);
  const cost = await wait(`Deleting the pod of the primary ${former}, and writing on`, () =>
    awaitAccount(client, writer, (account) => account.cost),
  );
  const successor = await cluster.primary();
  await wait(`${successor} has taken over. Waiting for ${former} to rejoin`, () => cluster.ready(PATIENCE_SECONDS));
  await showMembers(cluster);
  showCost(cost);
}

async function cleanUp(client: KubeClient, place: Workplace | undefined, installed: Located[]): Promise<void> {
  if (place) await client.delete(pgClusters, { namespace: place.namespace, name: place.cluster }, PATIENTLY);
  const left = [...(place ? await vacate(client, place) : []), ...(await uninstall(client, installed))];
  if (left.length > 0) throw new Error(`The demo has left behind ${left.join(", ")}.`);
}
