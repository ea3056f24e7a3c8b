import { pgClusters, pgOperations } from "../../api/kinds.ts";
import { print, withoutManagedFields, type OutputOptions } from "../output.ts";
import { routedMember } from "../routing.ts";
import { requireCluster, withSession, type ConnectionOptions, type Session } from "../session.ts";
import { fleetText, statusText, type ClusterFacts } from "./text.ts";

export type InspectOptions = ConnectionOptions & OutputOptions;

export interface ListOptions extends InspectOptions {
  allNamespaces?: true;
  selector?: string;
}

export function list(options: ListOptions): Promise<void> {
  return withSession(options, async (session) => {
    const namespace = options.allNamespaces ? undefined : session.namespace;
    const { items } = await session.client.list(pgClusters, { namespace, labelSelector: options.selector });
    if (items.length === 0 && !options.output) {
      console.error(`No PgCluster found in ${namespace ? `the namespace ${namespace}` : "any namespace"}.`);
      return;
    }
    const data = { apiVersion: "v1", kind: "List", items: items.map(withoutManagedFields) };
    print(options, data, fleetText(items, !namespace, Date.now()));
  });
}

export function status(name: string, options: InspectOptions): Promise<void> {
  return withSession(options, async (session) => {
    const facts = await gatherFacts(session, name);
    print(options, withoutManagedFields(facts.cluster), statusText(facts, Date.now()));
  });
}

async function gatherFacts(session: Session, name: string): Promise<ClusterFacts> {
  const cluster = await requireCluster(session, name);
  const [routed, { items }] = await Promise.all([
    routedMember(session, name),
    session.client.list(pgOperations, { namespace: session.namespace }),
  ]);
  return { cluster, routed, operations: items.filter(({ spec }) => spec.cluster === name) };
}
