import { labels, writeServiceName } from "../api/names.ts";
import { services } from "../api/resources.ts";
import type { Session } from "./session.ts";

/** Where the write Service leads. The agents keep that current, so unlike the status it needs no operator. */
export async function routedMember({ client, namespace }: Session, cluster: string): Promise<string | undefined> {
  const service = await client.get(services, { namespace, name: writeServiceName(cluster) });
  return service?.spec?.selector?.[labels.member];
}
