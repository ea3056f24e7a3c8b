// A real mutating admission webhook, served from the scenario's own process, beside the API server.
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { GROUP } from "../../../src/api/kinds.ts";
import { pods, resource, type KubeObject, type Pod } from "../../../src/api/resources.ts";
import { currentAuthority, newCertificate } from "../../../src/operator/tls/certificates.ts";
import { waitFor } from "../../../src/cli/sandbox/wait.ts";
import type { Stage } from "./trial.ts";

const configurations = resource<KubeObject & { webhooks: object[] }>(
  "admissionregistration.k8s.io/v1",
  "MutatingWebhookConfiguration",
  "mutatingwebhookconfigurations",
);

type Mutation = (pod: Pod, operation: "CREATE" | "UPDATE") => void;
type Review<T> = { request: { uid: string; object: T; operation: "CREATE" | "UPDATE" } };

const PROBE = "webhook-probe";

async function serveWebhook<T extends KubeObject>(
  { kube, sandbox, namespace }: Stage,
  rule: { apiGroups: string[]; resources: string[] },
  admit: (request: Review<T>["request"]) => Promise<object[]> | object[],
) {
  const term = { now: Date.now(), lifeMs: 86_400_000 };
  const authority = await currentAuthority({}, "Scenario webhook", term);
  const { certificate: cert, key } = await newCertificate({ name: "webhook", hosts: ["localhost"] }, authority, term);
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { request, ...review } = (await json(incoming)) as Review<T>;
    const patch = base64(JSON.stringify(await admit(request)));
    const response = { uid: request.uid, allowed: true, patchType: "JSONPatch", patch };
    outgoing.setHeader("content-type", "application/json").end(JSON.stringify({ ...review, response }));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");

  const url = `https://localhost:${(server.address() as AddressInfo).port}/`;
  const webhook = {
    name: "scenario.howdah.dev",
    clientConfig: { url, caBundle: base64(authority.certificate) },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
    rules: [{ ...rule, apiVersions: ["v1"], operations: ["CREATE", "UPDATE"] }],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  await kube.create(configurations, { metadata: { name: namespace }, webhooks: [webhook] });
  sandbox.onHeal(async () => {
    await kube.delete(configurations, { name: namespace });
    server.close();
  });
}

/** Has `mutate` change every pod that is created or updated in the scenario's namespace. */
export async function mutatePods(stage: Stage, mutate: Mutation) {
  const { kube, namespace } = stage;
  let consulted = false;
  await serveWebhook<Pod>(stage, { apiGroups: [""], resources: ["pods"] }, ({ object: pod, operation }) => {
    consulted = true;
    if (pod.metadata.name !== PROBE) mutate(pod, operation);
    return (["metadata", "spec"] as const).map((part) => ({ op: "replace", path: `/${part}`, value: pod[part] }));
  });

  const probe = { metadata: { name: PROBE, namespace }, spec: { containers: [{ name: "probe", image: "none" }] } };
  await waitFor("the API server to consult the webhook", async () => {
    // Pod Security refuses this pod, but only after the webhook has seen it.
    await kube.create(pods, probe, { dryRun: true }).catch(() => undefined);
    return consulted;
  });
}

/** Holds up every write of a status of Howdah's, and returns the way to ask how many it has. */
export async function delayStatuses(stage: Stage, ms: number) {
  let delayed = 0;
  await serveWebhook(stage, { apiGroups: [GROUP], resources: ["*/status"] }, () => (delayed++, sleep(ms, [])));
  return () => delayed;
}

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** A container that does nothing until it is told to end, and passes the restricted Pod Security level. */
export function idleSidecar(name: string) {
  return {
    name,
    image: "sandbox.local/postgres:17",
    command: ["/bin/sh", "-c", "trap exit TERM; sleep 86400 & wait"],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
}
