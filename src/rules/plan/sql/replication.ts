// The publications and subscriptions that the primary's agent is told to keep.
import { PUBLISHED_ACTIONS, type PublicationSpec, type SubscriptionSpec } from "../../../api/publications.ts";
import type { PublicationInput, ReplicationInput, SubscriptionInput } from "../../../wire/sql.ts";
import type { Stall } from "../finding.ts";
import { checkProtocol } from "../protocol.ts";
import { remoteLoginOf } from "../remote-login.ts";
import type { Referenced, Snapshot } from "../snapshot.ts";
import { tableOf, type Database } from "./declared.ts";

const replicates = ({ publications = [], subscriptions = [] }: Partial<Database>): boolean =>
  publications.length + subscriptions.length > 0;

export function replicationInput(databases: Database[], referenced: Referenced): ReplicationInput[] {
  return databases.filter(replicates).map(({ name, publications = [], subscriptions = [] }) => ({
    database: name,
    publications: publications.map(publicationInput),
    subscriptions: subscriptions.map((each) => subscriptionInput(each, referenced)),
  }));
}

function publicationInput(spec: PublicationSpec): PublicationInput {
  const { name, allTables = false, schemas = [], tables = [], publish = [...PUBLISHED_ACTIONS] } = spec;
  return { name, allTables, schemas, tables: tables.map(tableOf), publish };
}

function subscriptionInput(spec: SubscriptionSpec, referenced: Referenced): SubscriptionInput {
  const { name, secretName, copyData = true, slotName = name.toLowerCase().replace(/\W/g, "_") } = spec;
  const found = remoteLoginOf(referenced, secretName, "secretName");
  const login = "host" in found ? found : { cause: found.cause, remedy: found.remedy };
  return { name, login, publications: [...new Set(spec.publications)], slotName, copyData };
}

/** The first agents would ignore these entries, and call their input fulfilled. */
export function unreplicatingAgents(snapshot: Pick<Snapshot, "cluster" | "objects">): Stall[] {
  if (!snapshot.cluster.spec.databases?.some(replicates)) return [];
  const tooOld = checkProtocol(2, snapshot, "for publications and subscriptions");
  return tooOld ? [tooOld] : [];
}
