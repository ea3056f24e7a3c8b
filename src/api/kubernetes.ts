import type * as k8s from "@kubernetes/client-node";

/** A model of the client library as it is on the wire, where times are strings. */
export type Json<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

export type Metadata = Json<k8s.V1ObjectMeta> & { name: string };

/** Any part of a PodSpec. Containers and volumes are merged with Howdah's own by name. */
export type PartialPodSpec = Partial<Json<k8s.V1PodSpec>>;

/** An object of any kind, as it is written in a file. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}
