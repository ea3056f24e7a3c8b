// A change of sites: `from` becomes a standby of `to`. It is two edits, and the agents keep any order of them safe.
import { follow as followSchema, type FollowSpec } from "../../api/follow.ts";
import { trueCondition, type PgCluster } from "../../api/kinds.ts";
import { annotations, writeServiceName } from "../../api/names.ts";
import { declaredIn } from "../../rules/plan/sql/declared.ts";
import { isCurrent } from "./health.ts";
import { serviceAt } from "./host.ts";

export interface Sites {
  from: PgCluster;
  to: PgCluster;
  /** Both are in one Kubernetes cluster. */
  together: boolean;
}

/** What the user has said about the way back. */
export interface Given {
  host?: string;
  port?: number;
  secretName?: string;
}

export const titleOf = ({ metadata }: PgCluster): string => `${metadata.namespace}/${metadata.name}`;

export const standsBy = ({ spec, status }: PgCluster): boolean => (spec.follow ?? status?.following) !== undefined;

/** The annotation by which a cluster remembers how it follows the other, also while it does not. */
export const memoryOf = (other: PgCluster, follow: FollowSpec): Record<string, string> => ({
  [annotations.otherSite]: JSON.stringify({ format: 1, uid: other.metadata.uid, follow }),
});

function remembered({ metadata }: PgCluster, other: PgCluster): FollowSpec | undefined {
  try {
    const { uid, follow } = JSON.parse(metadata.annotations?.[annotations.otherSite] ?? "") as Record<string, unknown>;
    return uid === other.metadata.uid ? followSchema.parse(follow) : undefined;
  } catch {
    return undefined;
  }
}

const serviceHost = ({ metadata }: PgCluster): string => `${writeServiceName(metadata.name)}.${metadata.namespace}.svc`;

/** The `follow` that `from` is to have. `balancer` is the outside address of the write Service of `to`. */
export function wayBack(sites: Sites, given: Given, balancer: string | undefined): FollowSpec {
  const { from, to, together } = sites;
  const known = from.spec.follow ?? remembered(from, to);
  const expected = given.host ?? remembered(from, to)?.host ?? (together ? serviceHost(to) : balancer);
  if (from.spec.follow) {
    if ((expected && from.spec.follow.host === expected) || (together && leadsTo(from, to))) return from.spec.follow;
    throw new Error(
      `${titleOf(from)} takes no writes: it follows ${from.spec.follow.host ?? "a repository"}. If that is ${titleOf(to)}, say so with --to-host.`,
    );
  }
  if (expected === undefined) {
    throw new Error(
      `${titleOf(from)} needs an address of ${titleOf(to)}, whose write Service has no load balancer. Give one with --to-host.`,
    );
  }
  const login = given.secretName ? { secretName: given.secretName } : (known ?? mirroredLogin(sites));
  const port = given.port ?? (given.host ? undefined : known?.port);
  return followSchema.parse({ ...login, from: known?.from, host: expected, port });
}

function leadsTo({ spec, metadata }: PgCluster, to: PgCluster): boolean {
  const service = serviceAt(spec.follow?.host, metadata.namespace);
  return service?.name === writeServiceName(to.metadata.name) && service.namespace === to.metadata.namespace;
}

/** Both sites have the same roles and passwords, so the login that leads one way leads the other way too. */
function mirroredLogin({ from, to, together }: Sites): Partial<FollowSpec> {
  const { secretName, user, keys, ca } = to.spec.follow ?? remembered(to, from) ?? {};
  if (secretName === undefined)
    throw new Error(`${titleOf(from)} needs a Secret to log in to ${titleOf(to)}. Name one with --secret.`);
  // A role's own Secret has the authority of its own cluster.
  const role = declaredIn(from).roles.find((each) => each.secretName === secretName);
  const isBeside = together && from.metadata.namespace === to.metadata.namespace;
  const twin = isBeside ? declaredIn(to).roles.find(({ name }) => name === role?.name) : undefined;
  return { secretName: twin?.secretName ?? secretName, user, keys, ca };
}

/** What rules a change of sites out, whatever the servers say. */
export function refusalOf({ from, to }: Sites): string | undefined {
  if (from.metadata.uid === to.metadata.uid) return `${titleOf(from)} cannot change places with itself.`;
  if (!standsBy(to) && !from.spec.follow)
    return `${titleOf(to)} is not a standby cluster. It needs spec.follow, with the address of ${titleOf(from)}.`;
  for (const cluster of [from, to]) {
    if (cluster.spec.follow && cluster.spec.follow.host === undefined)
      return `${titleOf(cluster)} follows only a repository, and sites change over the stream. Give its spec.follow a host.`;
    const field = cluster.spec.paused ? "paused" : cluster.spec.hibernate && "hibernate";
    if (field) return `${titleOf(cluster)} has spec.${field}. Remove that first.`;
  }
  return undefined;
}

/** Why this is a bad moment to stop the writes of `from`. */
export function objectionOf({ from, to }: Sites): string | undefined {
  const stalled = trueCondition(to, "Stalled");
  if (stalled) return `${titleOf(to)} is Stalled: ${stalled.message}`;
  const slots = (from.status?.slots ?? []).flatMap(({ name, lost }) => (lost ? [] : name)).join(", ");
  if (trueCondition(from, "Available")) {
    const remedy = "Let their readers catch up, drop them, and recreate them at the other site.";
    return slots ? `${titleOf(from)} would lose its logical slots: ${slots}. ${remedy}` : undefined;
  }
  return `${titleOf(from)} takes no writes now. If it is gone for good, run \`howdah promote ${to.metadata.name} --force\`.`;
}

export const takesWrites = (cluster: PgCluster): boolean =>
  !standsBy(cluster) && trueCondition(cluster, "Available") !== undefined;

export const streams = (cluster: PgCluster): boolean =>
  isCurrent(cluster) && cluster.status?.following?.lagBytes !== undefined;

/** Who has put an edit back, as a tool that syncs from Git does. */
export function revertedIn({ from, to }: Sites): PgCluster | undefined {
  return to.spec.follow ? to : from.spec.follow ? undefined : from;
}

export function activityOf(cluster: PgCluster): string | undefined {
  const condition = trueCondition(cluster, "Stalled") ?? trueCondition(cluster, "Reconciling");
  return isCurrent(cluster) && condition ? `${titleOf(cluster)}: ${condition.message}` : undefined;
}
