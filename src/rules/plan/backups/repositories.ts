// Each repository of the spec as it is now: its stores, its copies, and what the primary says of them.
import type { RepositorySpec } from "../../../api/backups.ts";
import { parseDuration } from "../../../api/duration.ts";
import { copiesServiceName, copyCredentialsName, labels, memberOrdinal } from "../../../api/names.ts";
import { secretText } from "../../../api/secret-data.ts";
import type { BackupsReport, DestinationReport, Location, StoreInput } from "../../../wire/backups.ts";
import { repositoryPod } from "../../../wire/repository.ts";
import { presentInput } from "../configuration.ts";
import type { Stall } from "../finding.ts";
import { hash } from "../hash.ts";
import { hasVolume, observeInstance, unschedulableSince, type Instance } from "../lifecycle/instance.ts";
import { fateOf, type Fate } from "../lifecycle/loss.ts";
import { copyGroup, type Group } from "../lifecycle/topology.ts";
import { isDeleted } from "../lifecycle/volumes.ts";
import type { Membership } from "../members/members.ts";
import { named, type Snapshot } from "../snapshot.ts";
import { accessTo, clusterFolder } from "./locations.ts";

const PLACEMENT_PATIENCE_MS = 15_000;

export interface Copy extends Instance, Fate {
  /** Of its store. */
  id: string;
  hostname: string;
  /** It has found no node, and so has never had a volume. */
  placeless: boolean;
}

export interface Repository {
  spec: RepositorySpec;
  /** What the spec asks of its copies. */
  group: Group;
  /** Oldest first. */
  copies: Copy[];
  stores: StoreInput[];
  /** Why the stores are as they last were, and not as the spec says. */
  refusal?: Stall;
}

export const copiesDomain = ({ cluster, installation }: Pick<Snapshot, "cluster" | "installation">): string =>
  `${copiesServiceName(cluster.metadata.name)}.${cluster.metadata.namespace}.svc.${installation.clusterDomain}`;

export function observeRepositories(snapshot: Snapshot, members: Instance[], bootstrapping: boolean): Repository[] {
  const { name: cluster, namespace = "" } = snapshot.cluster.metadata;
  const membersHavePods = members.some(({ pod }) => pod);
  return (snapshot.cluster.spec.backups?.repositories ?? []).map((spec) => {
    const { name } = spec;
    const group = copyGroup(snapshot.cluster.spec, spec, membersHavePods);
    const copies = spec.volume ? copiesOf(snapshot, name, group) : [];
    const access = snapshot.referenced && accessTo(spec, snapshot.referenced, `backups.repositories[${name}]`);
    if (!access || "kind" in access) {
      const present = presentInput(snapshot)?.backups?.destinations ?? [];
      const stores = present.map(({ id, repository, location, path, passphrase }) => ({
        id,
        repository,
        location,
        path,
        passphrase,
      }));
      return { spec, group, copies, stores: stores.filter(({ repository }) => repository === name), refusal: access };
    }

    // No WAL is kept for a lost copy. But the first member must not conclude that the copy has no backups.
    const places = access.location
      ? [{ id: name, location: access.location }]
      : copies
          .filter(({ lost, placeless }) => !placeless && (bootstrapping || !lost))
          .map((copy) => ({ id: copy.id, location: locationOf(snapshot, copy), lost: copy.lost || undefined }));
    const common = {
      repository: name,
      path: clusterFolder(access.path, namespace, cluster),
      passphrase: access.passphrase,
    };
    return {
      spec,
      group,
      copies,
      stores: places.flatMap(({ location, ...place }) => (location ? [{ ...place, location, ...common }] : [])),
    };
  });
}

/** A copy fails only by being stranded. The primary reports what else is wrong with it, and no new copy cures that. */
function copiesOf(snapshot: Snapshot, repository: string, group: Group): Copy[] {
  const { cluster, objects, now } = snapshot;
  const patienceMs = parseDuration(cluster.spec.failover.replaceAfter);
  return objects.claims
    .filter((claim) => claim.metadata.labels?.[labels.repository] === repository && !isDeleted(claim))
    .map((claim): Copy => {
      const copy = observeInstance(snapshot, claim, group.volumes);
      const since = copy.stranded?.blamedSince;
      const ordinal = memberOrdinal(copy.name);
      return {
        ...copy,
        ...fateOf(copy, since === undefined ? undefined : { since }, patienceMs, now),
        id: `${repository}.${ordinal}`,
        hostname: `${repository}-${ordinal}`,
        placeless: !hasVolume(copy) && now >= (unschedulableSince(copy.pod) ?? Infinity) + PLACEMENT_PATIENCE_MS,
      };
    })
    .sort((a, b) => memberOrdinal(a.name) - memberOrdinal(b.name));
}

function locationOf(snapshot: Snapshot, { hostname }: Copy): Location | undefined {
  const secret = named(snapshot.objects.secrets, copyCredentialsName(snapshot.cluster.metadata.name));
  const [keyId, ca] = [secretText(secret, "token"), secretText(secret, "tls.crt")];
  if (keyId === undefined) return undefined;
  const endpoint = `https://${hostname}.${copiesDomain(snapshot)}:${repositoryPod.port}`;
  return {
    kind: "s3",
    bucket: repositoryPod.bucket,
    endpoint,
    region: "none",
    pathStyle: true,
    keyId,
    key: "none",
    ca,
  };
}

export const storesRevision = (repositories: Repository[]): string => hash(repositories.map(({ stores }) => stores));

/** From the primary that serves now. */
export const backupsReportOf = ({ serving, primary }: Membership): BackupsReport | undefined =>
  serving && primary?.report?.backups;

export function reportsOf(view: Membership, { stores }: Repository): DestinationReport[] {
  return backupsReportOf(view)?.destinations.filter(({ id }) => stores.some((store) => store.id === id)) ?? [];
}

export const reportOf = (view: Membership, repository: Repository, { id }: Copy): DestinationReport | undefined =>
  reportsOf(view, repository).find((report) => report.id === id);

/** It has a backup, and all WAL since. */
export const isCurrent = (report: DestinationReport | undefined): boolean =>
  report !== undefined && report.surveyed && !report.error && !report.behind && !report.gap && report.backupCount > 0;

interface Repositories {
  name: string;
  repositories: Repository[];
}

export const repositoryNamed = ({ repositories }: Repositories, name: string | undefined): Repository | undefined =>
  repositories.find(({ spec }) => name === undefined || spec.name === name);

export function noSuchRepository({ name: cluster, repositories }: Repositories, name: string | undefined): string {
  if (repositories.length === 0) return `${cluster} has no repository. Add one to spec.backups.repositories`;
  return `${cluster} has no repository ${name}, only ${repositories.map(({ spec }) => spec.name).join(", ")}`;
}
