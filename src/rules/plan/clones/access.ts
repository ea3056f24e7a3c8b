// Who may read a cluster to clone it, and for how long.
import type { PgCluster } from "../../../api/kinds.ts";
import { CLONE_IDENTITY_PREFIX, type CloneInput } from "../../../wire/cloning.ts";
import { hash } from "../hash.ts";
import type { Stall } from "../stall.ts";
import type { Wait } from "../wait.ts";

export interface ClusterRef {
  namespace: string;
  name: string;
}

/** What a clone asks of its source's repository. */
export interface Moment {
  id: string;
  since: number;
  time: string;
  repository?: string;
  version: number;
}

/** A clone that is copying its source. */
export interface CloneReader extends ClusterRef {
  source: ClusterRef;
  /** The name in its certificate. */
  identity: string;
  moment?: Moment;
  /** The id of the snapshot that its volumes wait for. */
  snapshot?: string;
}

/** How a clone reads its source, or why it cannot yet. */
export type CloneAccess = Pick<CloneInput, "stream"> & { obstacle?: Stall | Wait };

export const titleOf = ({ namespace, name }: Partial<ClusterRef>): string => `${namespace}/${name}`;

export function cloneSourceOf({ metadata, spec }: PgCluster): ClusterRef | undefined {
  const { cluster: name, namespace = metadata.namespace ?? "" } = spec.bootstrap?.clone ?? {};
  return name === undefined ? undefined : { namespace, name };
}

function momentOf({ metadata, spec }: PgCluster): Moment | undefined {
  const { time, repository } = spec.bootstrap?.clone ?? {};
  if (time === undefined) return undefined;
  const wish = { time, repository, version: spec.postgres.version };
  return { ...wish, id: hash([metadata.uid, wish]), since: Date.parse(metadata.creationTimestamp ?? "") };
}

export function cloneReaderOf(cluster: PgCluster): CloneReader | undefined {
  const { metadata, status } = cluster;
  const source = cloneSourceOf(cluster);
  if (!source || (status?.clone?.phase ?? "Copying") !== "Copying") return undefined;
  return {
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    source,
    identity: `${CLONE_IDENTITY_PREFIX}${metadata.uid}`,
    moment: momentOf(cluster),
    snapshot: status?.clone?.snapshot,
  };
}

export const admitsClonesIn = ({ metadata, spec }: PgCluster, namespace: string | undefined): boolean =>
  namespace === metadata.namespace || (spec.clones?.namespaces ?? []).includes(namespace ?? "");

/** Of the clones that ask for a cluster, those that it admits. */
export function admittedClones({
  cluster,
  clones = [],
}: {
  cluster: PgCluster;
  clones?: CloneReader[];
}): CloneReader[] {
  return clones
    .filter((clone) => admitsClonesIn(cluster, clone.namespace) && titleOf(clone) !== titleOf(cluster.metadata))
    .sort((one, other) => titleOf(one).localeCompare(titleOf(other)));
}

/** Why `clone` may not copy `source`. A namespace that is not listed does not learn whether the source exists. */
export function cloneObjection(
  clone: PgCluster,
  source: PgCluster | undefined,
): { cause: string; remedy: string } | undefined {
  const { namespace } = clone.metadata;
  const { time, repository } = clone.spec.bootstrap?.clone ?? {};
  const wanted = cloneSourceOf(clone);
  const title = titleOf(wanted ?? {});
  const isBeside = wanted?.namespace === namespace;
  if (title === titleOf(clone.metadata))
    return { cause: `${title} cannot be its own clone`, remedy: "name another cluster" };
  if (!source && isBeside) return { cause: `there is no PgCluster ${title} to clone`, remedy: "correct the name" };
  if (!source || !admitsClonesIn(source, namespace)) {
    return {
      cause: `no PgCluster ${title} lists the namespace ${namespace} in clones.namespaces`,
      remedy: "ask its owner to list it, or correct the name",
    };
  }
  if (source.spec.hibernate) return { cause: `${title} hibernates`, remedy: "wake the source from hibernation" };
  if (time !== undefined) {
    if (source.spec.backups?.repositories.some(({ name }) => name === (repository ?? name))) return undefined;
    return {
      cause: `${title} has no repository ${repository ?? "at all"}, which a past moment needs`,
      remedy: "correct bootstrap.clone.repository, or remove time to copy the current data",
    };
  }
  if (source.spec.follow)
    return { cause: `${title} is a standby cluster`, remedy: "clone the cluster that it follows" };
  return undefined;
}
