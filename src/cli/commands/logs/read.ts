// Reads the logs of a cluster's pods through the API server.
import { labels } from "../../../api/names.ts";
import type { KubeClient } from "../../../drivers/kubernetes/client.ts";
import { ApiError } from "../../../drivers/kubernetes/errors.ts";
import { pods, type Pod } from "../../../api/resources.ts";
import { byTime, parseLogLine, type LogLine } from "../../model/logs.ts";
import type { Session } from "../../session.ts";

export interface LogQuery {
  tailLines?: number;
  sinceSeconds?: number;
  sinceTime?: string;
  previous?: boolean;
  follow?: boolean;
}

export interface MergedLogs {
  lines: LogLine[];
  /** A sentence for each pod whose log could not be read. */
  unread: string[];
}

const READ_MS = 30_000;
/** A followed log is opened again after this, so that a connection that died in silence is not trusted for ever. */
const FOLLOW_MS = 60_000;

/** Members, poolers, repository copies and jobs. */
export async function podsOf({ client, namespace }: Session, cluster: string): Promise<Pod[]> {
  return (await client.list(pods, { namespace, labelSelector: `${labels.cluster}=${cluster}` })).items;
}

/** Howdah's own container. A webhook may have put a sidecar before it. */
function mainContainer({ spec }: Pod): string | undefined {
  const containers = spec?.containers ?? [];
  return (containers.find(({ command }) => command?.[0]?.startsWith("/howdah/")) ?? containers[0])?.name;
}

export async function* linesOf(
  client: KubeClient,
  pod: Pod,
  query: LogQuery,
  timeoutMs = query.follow ? FOLLOW_MS : READ_MS,
): AsyncGenerator<LogLine> {
  const { namespace, name } = pod.metadata;
  const lines = client.lines({
    method: "GET",
    path: `/api/v1/namespaces/${namespace}/pods/${name}/log`,
    query: { ...query, container: mainContainer(pod), timestamps: true },
    timeoutMs,
  });
  for await (const text of lines) {
    const line = parseLogLine(name, text);
    if (line) yield line;
  }
}

/** A pod on a lost node has no log to give, which must not hide the others'. */
export async function mergedLogs(
  client: KubeClient,
  of: Pod[],
  query: LogQuery,
  timeoutMs?: number,
): Promise<MergedLogs> {
  const merged: MergedLogs = { lines: [], unread: [] };
  const read = async (pod: Pod): Promise<void> => {
    try {
      for await (const line of linesOf(client, pod, query, timeoutMs)) merged.lines.push(line);
    } catch (error) {
      if (error instanceof ApiError && [401, 403].includes(error.status)) throw error;
      merged.unread.push(`The log of ${pod.metadata.name} cannot be read: ${(error as Error).message}`);
    }
  };
  await Promise.all(of.map(read));
  merged.lines.sort(byTime);
  return merged;
}
