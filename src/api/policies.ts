// Admission rules that neither RBAC nor a CRD can state. The API server checks them itself: there is no webhook.
import type { V1ValidatingAdmissionPolicySpec } from "@kubernetes/client-node";
import { GROUP } from "./kinds.ts";
import type { Manifest } from "./kubernetes.ts";
import { agentAccountName, annotations, labels, recordName, reportsName, writeServiceName } from "./names.ts";
import { parameterPolicy } from "./parameter-policy.ts";

const AGENT_SUFFIX = agentAccountName("");
const account = "request.userInfo.username.split(':')[3]";
const ownerOfObject = `oldObject.metadata.?labels[?'${labels.cluster}'].orValue('')`;

const hasOurAccount = `request.userInfo.username.matches('^system:serviceaccount:[^:]+:[^:.]+[.]${AGENT_SUFFIX.slice(1)}$')`;
/** The operator names an account of the user's own on each object that it lets that account write. */
const hasNamedAccount =
  `request.userInfo.username.startsWith('system:serviceaccount:' + request.namespace + ':') && ` +
  `${account} in oldObject.metadata.?annotations[?'${annotations.agentAccounts}'].orValue('').split(',')`;

const isAgent = `(${hasOurAccount} || (${hasNamedAccount}))`;
const agentCluster = `(${hasOurAccount} ? ${account}.replace('${AGENT_SUFFIX}', '') : ${ownerOfObject})`;

/** Whether two maps are equal, apart from the keys `k` that pass a test. */
const equalUnless = (test: string, left: string, right: string): string =>
  `${left}.all(k, ${test} || (k in ${right} && ${left}[k] == ${right}[k])) && ${right}.all(k, ${test} || k in ${left})`;

const equalBut = (key: string, left: string, right: string): string => equalUnless(`k == '${key}'`, left, right);

/** Labels and annotations of these domains make controllers act: they open load balancers, claim names and make Secrets. */
const GUARDED_DOMAINS = [
  GROUP,
  ...["kubernetes.io", "k8s.io", "openshift.io", "gke.io", "google.com", "oraclecloud.com"],
  ...["metallb.io", "metallb.universe.tf", "cilium.io", "istio.io", "tailscale.com"],
];
const GUARDED_KEY = `^([^/]*[.])?(${GUARDED_DOMAINS.join("|").replaceAll(".", "[.]")})/`;
const FREE_PREFIX = "app.kubernetes.io/";
const isFreeKey = `k.startsWith('${FREE_PREFIX}') || !k.matches('${GUARDED_KEY}')`;

/** Whether these policies refuse an agent's write that changes this label or annotation. */
export const isGuardedKey = (key: string): boolean => !key.startsWith(FREE_PREFIX) && new RegExp(GUARDED_KEY).test(key);

/**
 * A policy sees a write only after the mutating webhooks, and cannot tell their labels and annotations from the agent's.
 * https://kubernetes.io/docs/reference/access-authn-authz/admission-controllers/#admission-control-phases
 */
const keepsMetadata = [
  equalUnless("k in ['managedFields', 'labels', 'annotations']", "dyn(object.metadata)", "dyn(oldObject.metadata)"),
  ...["labels", "annotations"].map((map) =>
    equalUnless(isFreeKey, `object.metadata.?${map}.orValue({})`, `oldObject.metadata.?${map}.orValue({})`),
  ),
].join(" && ");

/** RBAC lets an agent patch its write Service. With no more than that, a broken-into pod could claim any address. */
const agentRouting: V1ValidatingAdmissionPolicySpec = {
  matchConstraints: {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["services"] }],
  },
  matchConditions: [
    {
      // Another product's account may have the same ending, so the Service must look like ours too.
      name: "agent-and-our-service",
      expression:
        `${isAgent} && ` +
        `(request.name == ${agentCluster} + '${writeServiceName("")}' || ` +
        `(has(oldObject.metadata.labels) && '${labels.cluster}' in oldObject.metadata.labels))`,
    },
  ],
  variables: [
    { name: "cluster", expression: agentCluster },
    { name: "selector", expression: "has(object.spec.selector) ? object.spec.selector : {}" },
    { name: "oldSelector", expression: "has(oldObject.spec.selector) ? oldObject.spec.selector : {}" },
  ],
  validations: [
    {
      expression:
        "request.userInfo.username.split(':')[2] == request.namespace && " + `${ownerOfObject} == variables.cluster`,
      message: "an agent may change only a Service of its own cluster",
    },
    {
      expression: [
        keepsMetadata,
        equalBut("selector", "dyn(object.spec)", "dyn(oldObject.spec)"),
        equalBut(labels.member, "variables.selector", "variables.oldSelector"),
      ].join(" && "),
      message: `an agent may change nothing of a Service but spec.selector["${labels.member}"]`,
    },
    {
      expression: `variables.selector[?'${labels.member}'].orValue('').matches('^' + variables.cluster + '-[0-9]+$')`,
      message: `an agent may set spec.selector["${labels.member}"] only to a member of its own cluster`,
    },
  ].map((validation) => ({ ...validation, reason: "Forbidden" })),
};

const AGENTS_DATA = [recordName(""), recordName("", "b"), reportsName("")];

/**
 * RBAC lets an agent write the whole of these ConfigMaps. By their labels, owners and finalizers it could pass one off as
 * another cluster's, which would hold that cluster up, or keep its namespace from ever being deleted.
 */
const agentData: V1ValidatingAdmissionPolicySpec = {
  matchConstraints: {
    resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["configmaps"] }],
  },
  matchConditions: [
    {
      name: "agent-and-our-config-map",
      expression: `${isAgent} && [${AGENTS_DATA.map((suffix) => `'${suffix}'`).join(", ")}].exists(suffix, request.name == ${agentCluster} + suffix)`,
    },
  ],
  validations: [
    {
      expression: [
        keepsMetadata,
        "has(object.immutable) == has(oldObject.immutable)",
        "has(object.binaryData) == has(oldObject.binaryData)",
      ].join(" && "),
      message: "an agent may change nothing of a ConfigMap but its data",
      reason: "Forbidden",
    },
  ],
};

function enforced(name: string, spec: V1ValidatingAdmissionPolicySpec): Manifest[] {
  const apiVersion = "admissionregistration.k8s.io/v1";
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata: { name }, spec: { failurePolicy: "Fail", ...spec } },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata: { name },
      spec: { policyName: name, validationActions: ["Deny"] },
    },
  ];
}

export const admissionPolicies: Manifest[] = [
  ...enforced("howdah-agent-routing", agentRouting),
  ...enforced("howdah-agent-data", agentData),
  ...enforced("howdah-parameters", parameterPolicy),
];
