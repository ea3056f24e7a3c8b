// What `howdah delete` removes, and who would miss it. Objects are told apart by their label, never by their names.
import type { BackupSource } from "../../api/backups.ts";
import type { PgCluster } from "../../api/kinds.ts";
import { labels, readServiceName, writeServiceName } from "../../api/names.ts";
import type { Claim, KubeObject } from "../../api/resources.ts";
import { volumeSnapshots } from "../../api/snapshots.ts";
import { addressOf } from "../../rules/plan/backups/bootstrap.ts";
import { admitsClonesIn, cloneReaderOf, titleOf, type ClusterRef } from "../../rules/plan/clones/access.ts";
import { serviceAt } from "./host.ts";

export interface Scope {
  data?: boolean;
  backups?: boolean;
}

/** For an object that carries the cluster's label. One with an owner goes with that. */
export function goesWith({ metadata }: KubeObject, { data = false, backups = false }: Scope): boolean {
  if (metadata.ownerReferences?.length) return false;
  return metadata.labels?.[labels.component] === "repository" ? backups : data;
}

/** Its repositories that are on no volume, each with the address of its own folder. */
export function objectStoresOf({ metadata, spec }: PgCluster): { name: string; address: string }[] {
  return (spec.backups?.repositories ?? []).flatMap((repository) => {
    const address = addressOf(repository, metadata.namespace ?? "", metadata.name);
    return address ? [{ name: repository.name, address }] : [];
  });
}

/** A sentence for each PVC of the namespace, but the cluster's own, that is yet to be made from one of these snapshots. */
export function claimsAwaiting(cluster: string, snapshots: string[], claims: Claim[]): string[] {
  return claims.flatMap(({ metadata, spec: { dataSource, volumeName } = {} }) => {
    const awaits = dataSource?.kind === volumeSnapshots.kind && snapshots.includes(dataSource.name) && !volumeName;
    return awaits && metadata.labels?.[labels.cluster] !== cluster
      ? [`the PVC ${metadata.name} is still being made from its snapshot ${dataSource.name}`]
      : [];
  });
}

/** A sentence for each other cluster that still reads what would go. `own` is absent if the PgCluster has gone already. */
export function readersOf(target: ClusterRef, own: PgCluster | undefined, all: PgCluster[], scope: Scope): string[] {
  // The servers of a volume repository, and the keys that it lends, go with the PgCluster.
  const needsLender = own !== undefined;
  const folders = own && scope.backups ? objectStoresOf(own).map(({ address }) => `${address}/`) : [];
  return all.flatMap((other) => {
    const { namespace = "" } = other.metadata;
    const { follow, bootstrap } = other.spec;
    const title = titleOf(other.metadata);
    if (title === titleOf(target)) return [];
    const reads = (from: BackupSource | undefined): boolean => {
      // Each incarnation is a plain pgBackRest repository too, and can be named by its path.
      if (from?.stanza !== undefined) return folders.some((folder) => addressOf(from, "")?.startsWith(folder));
      return (
        from?.cluster === target.name &&
        (from.namespace ?? namespace) === target.namespace &&
        (scope.backups === true || (needsLender && addressOf(from, "") === undefined))
      );
    };
    const clone = cloneReaderOf(other);

    if (own && clone && titleOf(clone.source) === titleOf(target) && admitsClonesIn(own, namespace))
      return [`${title} is still being cloned from it`];
    if (leadsTo(follow?.host, namespace, target, own)) return [`${title} follows it`];
    if (reads(follow?.from)) return [`${title} follows its repository`];
    const hasData = other.status?.postgresVersion !== undefined;
    return !hasData && reads(bootstrap?.restore?.from) ? [`${title} is still being restored from its backups`] : [];
  });
}

/** Whether `host`, as a pod in `home` resolves it, is one of the target's Services. */
function leadsTo(host: string | undefined, home: string, target: ClusterRef, own: PgCluster | undefined): boolean {
  const service = serviceAt(host, home);
  const additional = own?.spec.services?.additional?.map(({ name }) => name) ?? [];
  const services = [writeServiceName(target.name), readServiceName(target.name), ...additional];
  return service?.namespace === target.namespace && services.includes(service.name);
}
