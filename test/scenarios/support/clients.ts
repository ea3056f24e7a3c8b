// Connects as an application would.
import pg from "pg";
import { labels } from "../../../src/api/names.ts";
import { secretData } from "../../../src/api/secret-data.ts";
import { pods, secrets } from "../../../src/api/resources.ts";
import type { Cluster } from "./cluster.ts";

export async function connect(target: pg.ClientConfig) {
  const client = new pg.Client({ connectionTimeoutMillis: 10_000, ...target }).on("error", () => undefined);
  await client.connect();
  return client;
}

/** The first value of a statement, on a connection of its own. */
export async function ask(target: pg.ClientConfig, text: string) {
  const client = await connect(target);
  try {
    return (await client.query({ text, rowMode: "array" })).rows?.[0]?.[0] as unknown;
  } finally {
    await client.end();
  }
}

/** Makes or changes a Secret, as its owner would. */
export function putSecret(cluster: Cluster, name: string, texts: Record<string, string>) {
  return cluster.kube.apply(secrets, { metadata: cluster.ref(name), data: secretData(texts) });
}

export function stallsOn(cluster: Cluster, ...words: string[]) {
  return cluster.until(`Stalled to name ${words.join(" and ")}`, ({ status }) => {
    const stalled = status?.conditions?.find(({ type, status }) => type === "Stalled" && status === "True");
    return words.every((word) => stalled?.message.includes(word));
  });
}

/** For `expect.poll`, whose own patience is a second. */
export const SOON = { timeout: 30_000, interval: 200 };

/** Like `cluster.connection`, through the pooler. */
export async function pooled(cluster: Cluster, role?: string): Promise<pg.ClientConfig> {
  const { "pooler-uri": uri = "", "ca.crt": ca } = await cluster.secret(role);
  const host = new URL(uri).hostname;
  return { ...(await cluster.connection(role)), host, ssl: { ca, servername: host } };
}

export async function poolerPods({ kube, namespace }: Cluster) {
  const { items } = await kube.list(pods, { namespace, labelSelector: `${labels.component}=pooler` });
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

export async function poolerNames(cluster: Cluster) {
  return (await poolerPods(cluster)).map(({ metadata }) => metadata.name);
}
