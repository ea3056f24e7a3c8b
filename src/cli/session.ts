import { API_VERSION, pgClusters, pgReplicas, type PgCluster, type PgReplica } from "../api/kinds.ts";
import type { KubeObject, Resource } from "../api/resources.ts";
import { KubeClient } from "../drivers/kubernetes/client.ts";
import { ApiError, isForbidden, isNotFound, NoAnswer } from "../drivers/kubernetes/errors.ts";
import {
  kubeconfigConnection,
  type KubeconfigChoice,
  type KubeconfigConnection,
} from "../drivers/kubernetes/kubeconfig.ts";
import type { Streams } from "../drivers/kubernetes/transport.ts";

export interface ConnectionOptions extends KubeconfigChoice {
  namespace?: string;
  /** Its requests share one HTTP/2 connection, where they can. That does not pay for a single one. */
  multiplexed?: boolean;
}

/** For a command that reads many things at once. Without HTTP/2, a handshake for each would take longer than turns do. */
export const MANY_READS = { multiplexed: true, maxConnections: 5 };

export const FIELD_MANAGER = "howdah-cli";

export interface Session {
  client: KubeClient;
  namespace: string;
}

/** `server` is the API server's origin. */
export type Work<T> = (session: Session, server: string) => Promise<T>;

/** Runs `work` against the user's Kubernetes, and words the failures that every command shares. */
export async function withSession<T>(options: ConnectionOptions, work: Work<T>): Promise<T> {
  const connection = connect(options);
  const streams = options.multiplexed && connection.isDirect ? await multiplexer() : undefined;
  const client = new KubeClient(connection, FIELD_MANAGER, streams);
  try {
    return await work({ client, namespace: options.namespace || connection.namespace }, connection.server.origin);
  } catch (error) {
    throw reworded(error, connection.server.origin);
  } finally {
    client.close();
  }
}

async function multiplexer(): Promise<Streams> {
  const { Multiplexer } = await import("../drivers/kubernetes/multiplexer.ts");
  return new Multiplexer({ carriesAll: true });
}

function connect(options: KubeconfigChoice): KubeconfigConnection {
  try {
    return kubeconfigConnection(options);
  } catch (cause) {
    throw new Error(
      `Cannot choose a Kubernetes cluster: ${(cause as Error).message}. Check --kubeconfig, --context and KUBECONFIG. For the sandbox, put \`howdah sandbox run --\` before the command.`,
      { cause },
    );
  }
}

export function reworded(cause: unknown, server: string): unknown {
  if (cause instanceof ApiError && cause.status === 401) {
    return new Error(`${server} does not accept the kubeconfig's credentials. Log in again.`, { cause });
  }
  // An unknown path gets a 404 that names no object.
  if (isNotFound(cause) && /page not found|could not find the requested resource/.test((cause as Error).message)) {
    return new Error(`Howdah is not installed at ${server}. Run \`howdah install\`.`, { cause });
  }
  const { code = "", message = "" } = cause as Partial<NodeJS.ErrnoException>;
  if (/^E(CONN|HOST|NET|NOTFOUND|AI_|TIMEDOUT|PROTO)|CERT|UNABLE_TO_VERIFY/.test(code) || cause instanceof NoAnswer) {
    return new Error(`Cannot reach Kubernetes at ${server}: ${message || code}. Check the context.`, { cause });
  }
  if (/^(Bad response: \d+|Proxy timeout)$|^Socks/.test(message)) {
    const advice = "Check HTTPS_PROXY, NO_PROXY and the kubeconfig's proxy-url";
    return new Error(`The proxy does not lead to ${server}: ${message}. ${advice}.`, { cause });
  }
  return cause;
}

/** For the requests that the client has no verb for. With no namespace, it is that of all clusters. */
export function clustersPath(namespace: string | undefined): string {
  return `/apis/${API_VERSION}${namespace ? `/namespaces/${encodeURIComponent(namespace)}` : ""}/${pgClusters.plural}`;
}

export async function ifAllowed<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (isForbidden(error)) return undefined;
    throw error;
  }
}

/** Starts a read that is awaited later, or never. Its failure waits too, so that an earlier step's is the one told. */
export function ahead<T>(reading: Promise<T>): Promise<T> {
  reading.catch(() => undefined);
  return reading;
}

/** `ifNone` is the advice for a namespace that has no object of that kind. */
async function requireObject<T extends KubeObject>(
  { client, namespace }: Session,
  resource: Resource<T>,
  name: string,
  ifNone: string,
): Promise<T> {
  const object = await client.get(resource, { namespace, name });
  if (object) return object;
  const others = (await client.list(resource, { namespace })).items.map(({ metadata }) => metadata.name);
  const hint = others.length > 0 ? `It has ${others.slice(0, 10).join(", ")}.` : ifNone;
  throw new Error(`There is no ${resource.kind} ${name} in the namespace ${namespace}. ${hint}`);
}

export const requireCluster = (session: Session, name: string): Promise<PgCluster> =>
  requireObject(session, pgClusters, name, "See `howdah list --all-namespaces`.");

export const requireReplica = (session: Session, name: string): Promise<PgReplica> =>
  requireObject(session, pgReplicas, name, "It has none.");

export function requireMember({ metadata, status }: PgCluster, member: string): void {
  const members = (status?.members ?? []).map(({ name }) => name);
  if (members.includes(member)) return;
  const hint =
    members.length > 0 ? `Its members are ${members.join(", ")}.` : `See \`howdah status ${metadata.name}\`.`;
  throw new Error(`${metadata.name} has no member ${member}. ${hint}`);
}

/** With no name, any will do. */
export function requireRepository({ metadata, spec }: PgCluster, name: string | undefined): void {
  const names = (spec.backups?.repositories ?? []).map((repository) => repository.name);
  if (names.length === 0) throw new Error(`${metadata.name} has no repository. Add one to spec.backups.repositories.`);
  if (name === undefined || names.includes(name)) return;
  throw new Error(`${metadata.name} has no repository ${name}. It has ${names.join(", ")}.`);
}
