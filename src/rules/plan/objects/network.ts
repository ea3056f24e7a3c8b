// Who may connect to each kind of a cluster's pods. What the pods themselves connect to is left open: the addresses of
// the API server and of an object store are not ours to know.
import { labels, networkPolicyName } from "../../../api/names.ts";
import type { NetworkPolicy } from "../../../api/resources.ts";
import { ports } from "../../../wire/pod.ts";
import { POOLER_PORTS } from "../../../wire/pooler.ts";
import { repositoryPod } from "../../../wire/repository.ts";
import { act, type Act } from "../finding.ts";
import { stableJson } from "../hash.ts";
import { named } from "../snapshot.ts";
import type { View } from "../view.ts";
import { converge, remove } from "./converge.ts";
import { metadataFor } from "./metadata.ts";
import { metricsPort } from "./monitor.ts";
import { admittedClones } from "../clones/access.ts";

/** With no `from`, anyone. The client library calls that field `_from`, so its type will not do. */
interface Rule {
  ports: { port: number; protocol: "TCP" }[];
  from?: object[];
}

/** Kubernetes reads an empty list of peers as everyone. */
const admit = (port: number, from?: object[]): Rule[] =>
  from?.length === 0 ? [] : [{ ports: [{ port, protocol: "TCP" }], from }];

const podsOf = (components: string[], cluster?: string): object => ({
  podSelector: {
    matchExpressions: [
      { key: labels.cluster, ...(cluster ? { operator: "In", values: [cluster] } : { operator: "Exists" }) },
      { key: labels.component, operator: "In", values: components },
    ],
  },
});

function networkPoliciesFor(view: View): NetworkPolicy[] {
  const { name, spec } = view;
  if (!spec.networkPolicy) return [];
  const { clients = [{ podSelector: {} }], metrics } = spec.networkPolicy;
  const clones = admittedClones(view).map((clone) => ({
    ...podsOf(["postgres"], clone.name),
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": clone.namespace } },
  }));
  const rules: Record<string, Rule[]> = {
    postgres: [
      ...admit(ports.postgres, [podsOf(["postgres", "replica", "pooler", "job"], name), ...clones, ...clients]),
      ...admit(ports.peers, [podsOf(["postgres", "replica", "pooler"], name)]),
      ...admit(metricsPort(spec), metrics),
    ],
    replica: [...admit(ports.postgres, clients), ...admit(metricsPort(spec), metrics)],
    // Poolers pass requests to cancel a query on to each other.
    pooler: [
      ...admit(POOLER_PORTS.rw, [podsOf(["pooler"], name), ...clients]),
      ...(spec.pooler?.readOnly ? admit(POOLER_PORTS.ro, [podsOf(["pooler"], name), ...clients]) : []),
      ...admit(ports.metrics, metrics),
    ],
    // Another cluster of this namespace may restore from the copies.
    repository: admit(repositoryPod.port, [podsOf(["postgres"]), podsOf(["job", "repository"], name)]),
    // The primary reads the tables that a job has restored, and a clone its moment.
    job: admit(ports.postgres, [podsOf(["postgres"], name), ...clones]),
  };
  return Object.entries(rules).map(([component, ingress]) => ({
    metadata: metadataFor(view, networkPolicyName(name, component)),
    spec: {
      podSelector: { matchLabels: { [labels.cluster]: name, [labels.component]: component } },
      policyTypes: ["Ingress"],
      ingress: ingress.length > 0 ? ingress : undefined,
    },
  }));
}

export function reconcileNetworkPolicies(view: View): (Act | undefined)[] {
  const wanted = networkPoliciesFor(view);
  const unwanted = view.objects.networkPolicies.filter(
    ({ metadata }) =>
      !named(wanted, metadata.name) &&
      !metadata.deletionTimestamp &&
      metadata.ownerReferences?.some(({ uid }) => uid === view.cluster.metadata.uid),
  );
  return [
    ...wanted.map((policy) => exactRules(view, policy) ?? converge(view, "networkPolicies", policy)),
    ...unwanted.map((policy) => remove("networkPolicies", policy, "the spec no longer asks for it")),
  ];
}

/** Elsewhere it is enough that an object has all that is wanted. Here, whatever else a rule has changes its meaning. */
function exactRules(view: View, { metadata, spec }: NetworkPolicy): Act | undefined {
  const live = named(view.objects.networkPolicies, metadata.name);
  if (!live || stableJson(live.spec?.ingress) === stableJson(spec?.ingress)) return undefined;
  const patch = { spec: { ingress: spec?.ingress ?? null } };
  const writes = [{ verb: "patch", kind: "networkPolicies", target: live.metadata, patch } as const];
  return act("Updated", `Updating NetworkPolicy ${metadata.name}`, { quiet: true, writes });
}
