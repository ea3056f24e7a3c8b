import * as z from "zod/mini";
import { pgClusters } from "../../../api/kinds.ts";
import { annotations, labels } from "../../../api/names.ts";
import type { Metadata } from "../../../api/resources.ts";
import { stall, type Stall } from "../finding.ts";
import { hash, stableJson } from "../hash.ts";
import { readerOf } from "../readers.ts";
import type { Snapshot } from "../snapshot.ts";

type Owner = Pick<Snapshot, "cluster">;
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

const NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const KEY = new RegExp(`^((?=[^/]{1,253}/)${DNS_LABEL}(\\.${DNS_LABEL})*/)?${NAME}$`);
const LABEL_VALUE = new RegExp(`^(${NAME})?$`);

function isLegal(field: "labels" | "annotations", key: string, value: string): boolean {
  return field === "labels" ? KEY.test(key) && LABEL_VALUE.test(value) : KEY.test(key.toLowerCase());
}

/** What Kubernetes would refuse is left out, or one bad label would stop every write, repairs among them. */
export function checkMetadata({ cluster: { spec } }: Owner): Stall | undefined {
  const places: Record<string, MetadataOptions["extra"]> = {
    metadata: spec.metadata,
    "podTemplate.metadata": spec.podTemplate?.metadata,
    serviceAccount: spec.serviceAccount,
    "services.rw": spec.services?.rw,
    "services.ro": spec.services?.ro,
    "monitoring.podMonitor": spec.monitoring?.podMonitor,
    "services.pooler": spec.services?.pooler,
    "services.poolerRo": spec.services?.poolerRo,
    "pooler.podTemplate.metadata": spec.pooler?.podTemplate?.metadata,
  };
  for (const { name, volume } of spec.backups?.repositories ?? []) {
    places[`backups.repositories[${name}].volume.podTemplate.metadata`] = volume?.podTemplate?.metadata;
  }
  for (const { name, secret } of spec.roles ?? []) places[`roles[${name}].secret`] = secret;
  return checkMetadataAt(places);
}

/** `places` has what the user gave, by where it stands in the spec. */
export function checkMetadataAt(places: Record<string, MetadataOptions["extra"]>): Stall | undefined {
  const [illegal] = Object.entries(places).flatMap(([place, given]) =>
    (["labels", "annotations"] as const).flatMap((field) =>
      Object.entries(given?.[field] ?? {})
        .filter(([key, value]) => !isLegal(field, key, value))
        .map(([key]) => `${place}.${field}: "${key}"`),
    ),
  );
  if (!illegal) return undefined;
  const remedy =
    "keep a name, and a label's value, to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
  return stall("InvalidMetadata", `${illegal} is not legal in Kubernetes, and is left out`, remedy);
}

const readStamp = readerOf(metadataStamp);

export function stampOf({ annotations: present }: Metadata): z.infer<typeof metadataStamp> | undefined {
  return readStamp(present?.[annotations.metadata]);
}

export function memberSelector(cluster: string): Strings {
  return { [labels.cluster]: cluster, [labels.component]: "postgres" };
}

export function metadataFor({ cluster }: Owner, name: string, options: MetadataOptions = {}): Metadata {
  const theirs = (field: "labels" | "annotations"): Strings => {
    const all = Object.entries({ ...cluster.spec.metadata?.[field], ...options.extra?.[field] });
    return Object.fromEntries(all.filter(([key, value]) => !isOurKey(key) && isLegal(field, key, value)));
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
