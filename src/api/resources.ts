import type * as k8s from "@kubernetes/client-node";
import type { Json, Metadata } from "./kubernetes.ts";

export type { Json, Metadata };

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: Metadata;
}

export type Named<T> = Omit<Json<T>, "metadata"> & { metadata: Metadata };

/** Where the API server keeps objects of the type `T`. */
export interface Resource<T extends KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only carries `T`. */
  type?: T;
}

export function resource<T extends KubeObject>(apiVersion: string, kind: string, plural: string): Resource<T> {
  return { apiVersion, kind, plural };
}

export type Budget = Named<k8s.V1PodDisruptionBudget>;
export type Claim = Named<k8s.V1PersistentVolumeClaim>;
export type ConfigMap = Named<k8s.V1ConfigMap>;
export type CustomResourceDefinition = Named<k8s.V1CustomResourceDefinition>;
export type Deployment = Named<k8s.V1Deployment>;
export type EndpointSlice = Named<k8s.V1EndpointSlice>;
export type Event = Named<k8s.CoreV1Event>;
export type Lease = Named<k8s.V1Lease>;
export type Namespace = Named<k8s.V1Namespace>;
export type NetworkPolicy = Named<k8s.V1NetworkPolicy>;
export type Node = Named<k8s.V1Node>;
export type Pod = Named<k8s.V1Pod>;
export type Role = Named<k8s.V1Role>;
export type RoleBinding = Named<k8s.V1RoleBinding>;
export type Secret = Named<k8s.V1Secret>;
export type Service = Named<k8s.V1Service>;
export type ServiceAccount = Named<k8s.V1ServiceAccount>;

export const budgets = resource<Budget>("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets");
export const claims = resource<Claim>("v1", "PersistentVolumeClaim", "persistentvolumeclaims");
export const configMaps = resource<ConfigMap>("v1", "ConfigMap", "configmaps");
export const customResourceDefinitions = resource<CustomResourceDefinition>(
  "apiextensions.k8s.io/v1",
  "CustomResourceDefinition",
  "customresourcedefinitions",
);
export const deployments = resource<Deployment>("apps/v1", "Deployment", "deployments");
export const endpointSlices = resource<EndpointSlice>("discovery.k8s.io/v1", "EndpointSlice", "endpointslices");
export const events = resource<Event>("v1", "Event", "events");
export const leases = resource<Lease>("coordination.k8s.io/v1", "Lease", "leases");
export const namespaces = resource<Namespace>("v1", "Namespace", "namespaces");
export const networkPolicies = resource<NetworkPolicy>("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies");
export const nodes = resource<Node>("v1", "Node", "nodes");
export const pods = resource<Pod>("v1", "Pod", "pods");
export const roles = resource<Role>("rbac.authorization.k8s.io/v1", "Role", "roles");
export const roleBindings = resource<RoleBinding>("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings");
export const secrets = resource<Secret>("v1", "Secret", "secrets");
export const services = resource<Service>("v1", "Service", "services");
export const serviceAccounts = resource<ServiceAccount>("v1", "ServiceAccount", "serviceaccounts");
