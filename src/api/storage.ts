// The kinds behind a PVC. The operator reads neither.
import type { V1PersistentVolume, V1StorageClass } from "@kubernetes/client-node";
import { resource, type Named } from "./resources.ts";

export type PersistentVolume = Named<V1PersistentVolume>;
export type StorageClass = Named<V1StorageClass>;

export const persistentVolumes = resource<PersistentVolume>("v1", "PersistentVolume", "persistentvolumes");
export const storageClasses = resource<StorageClass>("storage.k8s.io/v1", "StorageClass", "storageclasses");
