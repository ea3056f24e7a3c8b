import * as z from "zod/mini";
import { pgClusters } from "../../api/kinds.ts";
import { annotations, labels } from "../../api/names.ts";
import type { Metadata } from "../../kube/resources.ts";
import { decode } from "../../wire/codec.ts";
import { hash, stableJson } from "../hash.ts";
import type { View } from "../view.ts";

type Strings = Record<string, string>;

export interface MetadataOptions {
  /** The object outlives the PgCluster, and is adopted when that is applied again. */
  kept?: boolean;
  labels?: Strings;
  annotations?: Strings;
  /** The user's, for this object alone. */
  extra?: { labels?: Strings; annotations?: Strings };
}

/** Which labels and annotations the user asked for, so that one taken out of the spec can be taken off the object. */
const metadataStamp = z.object({ labels: z.array(z.string()), annotations: z.array(z.string()), hash: z.string() });

export const isOurKey = (key: string): boolean => key.startsWith("howdah.dev/");

export function stampOf({ annotations: present }: Metadata): z.infer<typeof metadataStamp> | undefined {
  const decoded = decode(metadataStamp, present?.[annotations.metadata] ?? "");
  return decoded.ok ? decoded.value : undefined;
}

export function memberSelector(cluster: string): Strings {
  return { [labels.cluster]: cluster, [labels.component]: "postgres" };
}

export function metadataFor({ cluster, spec }: View, name: string, options: MetadataOptions = {}): Metadata {
  const theirs = (field: "labels" | "annotations"): Strings => {
    const all = Object.entries({ ...spec.metadata?.[field], ...options.extra?.[field] });
    return Object.fromEntries(all.filter(([key]) => !isOurKey(key)));
  };
  const user = { labels: theirs("labels"), annotations: theirs("annotations") };
  const keys = { labels: Object.keys(user.labels).sort(), annotations: Object.keys(user.annotations).sort() };
  const any = keys.labels.length + keys.annotations.length > 0;

  const { apiVersion, kind } = pgClusters;
  const owner = { apiVersion, kind, name: cluster.metadata.name, uid: cluster.metadata.uid ?? "", controller: true };
  return {
    name,
    namespace: cluster.metadata.namespace,
    labels: { ...user.labels, [labels.cluster]: cluster.metadata.name, ...options.labels },
    annotations: {
      ...user.annotations,
      ...options.annotations,
      ...(any && { [annotations.metadata]: stableJson({ ...keys, hash: hash(user) }) }),
    },
    ...(!options.kept && { ownerReferences: [{ ...owner, blockOwnerDeletion: true }] }),
  };
}
