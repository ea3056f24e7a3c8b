// What a cluster's agents may do: reach that cluster's own objects, by name, and nothing else.
import { agentAccountName, inputName, recordName, reportsName, writeServiceName } from "../../../api/names.ts";
import type { Role, RoleBinding, ServiceAccount } from "../../../api/resources.ts";
import type { View } from "../view.ts";
import { metadataFor } from "./metadata.ts";

export function agentAccount(view: View): ServiceAccount {
  return { metadata: metadataFor(view, agentAccountName(view.name), { extra: view.spec.serviceAccount }) };
}

export const rule = (resource: string, name: string, ...writes: string[]): NonNullable<Role["rules"]>[number] => ({
  apiGroups: [""],
  resources: [resource],
  resourceNames: [name],
  verbs: ["get", "list", "watch", ...writes],
});

export function agentRole(view: View): Role {
  return {
    metadata: metadataFor(view, agentAccountName(view.name)),
    rules: [
      rule("secrets", inputName(view.name)),
      rule("configmaps", recordName(view.name), "update"),
      rule("configmaps", reportsName(view.name), "patch"),
      rule("services", writeServiceName(view.name), "patch"),
    ],
  };
}

export const agentBinding = (view: View): RoleBinding => bindingOf(view, agentAccountName(view.name));

/** Gives the Role of that name to the account of that name. */
export function bindingOf(view: View, name: string): RoleBinding {
  return {
    metadata: metadataFor(view, name),
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", name, namespace: view.cluster.metadata.namespace }],
  };
}
