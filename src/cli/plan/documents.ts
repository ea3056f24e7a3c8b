// Reads manifests as kubectl does, so that a plan is about what `kubectl apply` would send.
import { parseAllDocuments, Schema, type Document, type Tags } from "yaml";
import * as z from "zod";
import { API_VERSION, GROUP, pgClusters, pgOperations } from "../../api/kinds.ts";

/** Kubernetes reads `on`, `n` and `0400` as YAML 1.1 does, but leaves dates and `1:30` as text. */
const olderTags = new Schema({ schema: "yaml-1.1" }).tags.filter(
  ({ tag, format }) => /:(bool|int)$/.test(tag) && format !== "TIME",
);
const customTags = (tags: Tags): Tags => [...olderTags, ...tags];

const anyObject = z.looseObject({ apiVersion: z.string(), kind: z.string() });

const clusterManifest = anyObject.extend({
  metadata: z.looseObject({ name: z.string().min(1), namespace: z.string().nullish() }),
});
export type ClusterManifest = z.infer<typeof clusterManifest>;

/** The PgClusters in a file. Objects of other kinds are passed over. */
export function readClusters(bytes: Uint8Array, file: string): ClusterManifest[] {
  const documents: Document[] = parseAllDocuments(decode(bytes), { customTags, merge: true });
  return documents.flatMap((document, index) => {
    try {
      return clustersIn(valueOf(document));
    } catch (cause) {
      throw new Error(`${file}, document ${index + 1}: ${(cause as Error).message}`, { cause });
    }
  });
}

/** PowerShell's `>` writes UTF-16. */
function decode(bytes: Uint8Array): string {
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0];
  return new TextDecoder(encoding).decode(bytes);
}

function valueOf(document: Document): unknown {
  // The rest of the message quotes the file, which may hold a Secret.
  const problem = document.errors[0]?.message.split(/:?\n/)[0];
  if (problem) throw new Error(`it is not valid YAML or JSON: ${problem}`);
  return document.toJS();
}

function clustersIn(value: unknown): ClusterManifest[] {
  if (value === null) return [];
  const object = anyObject.safeParse(value).data;
  if (!object) throw new Error("it is not a Kubernetes object, because it lacks apiVersion or kind");
  const { apiVersion, kind, items } = object;
  if (kind.endsWith("List") && Array.isArray(items)) return items.flatMap(clustersIn);

  const isOurs = apiVersion.includes(GROUP) || kind === pgClusters.kind;
  if (!isOurs || kind === pgOperations.kind) return [];
  if (apiVersion !== API_VERSION || kind !== pgClusters.kind) {
    throw new Error(`there is no kind "${kind}" of "${apiVersion}". Write ${pgClusters.kind} and ${API_VERSION}.`);
  }
  const cluster = clusterManifest.safeParse(object).data;
  if (!cluster) throw new Error(`its ${kind} needs metadata.name, and any metadata.namespace, as text`);
  return [cluster];
}
