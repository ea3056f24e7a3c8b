import type { PgCluster } from "../api/kinds.ts";
import { labels, writeServiceName } from "../api/names.ts";
import { services } from "../api/resources.ts";
import { replicaOf } from "../wire/replica.ts";
import { requireCluster, requireMember, type Session } from "./session.ts";

/** Where the write Service leads. The agents keep that current, so unlike the status it needs no operator. */
export async function routedMember({ client, namespace }: Session, cluster: string): Promise<string | undefined> {
  const service = await client.get(services, { namespace, name: writeServiceName(cluster) });
  return service?.spec?.selector?.[labels.member];
}

function requireAwake({ metadata, spec }: PgCluster): void {
  if (spec.hibernate) throw new Error(`${metadata.name} hibernates. Set spec.hibernate to false to wake it.`);
}

export async function requirePrimary(session: Session, cluster: PgCluster): Promise<string> {
  const { name } = cluster.metadata;
  requireAwake(cluster);
  const primary = await routedMember(session, name);
  if (!primary) throw new Error(`${name} has no primary yet. See \`howdah explain ${name}\`.`);
  return primary;
}

/** The member or read replica that is `wanted`, or else the primary. */
export async function chooseMember(session: Session, name: string, wanted: string | undefined): Promise<string> {
  const cluster = await requireCluster(session, name);
  if (wanted === undefined) return requirePrimary(session, cluster);
  requireAwake(cluster);
  if (!cluster.status?.replicas?.some((replica) => replica.name === replicaOf(wanted))) requireMember(cluster, wanted);
  return wanted;
}
