// Each repository of the spec as it is now: its stores, its copies, and what the primary says of them.
import type { RepositorySpec } from "../../../api/backups.ts";
import { parseDuration } from "../../../api/duration.ts";
import { copiesServiceName, copyCredentialsName, labels, memberOrdinal } from "../../../api/names.ts";
import type { Claim, Pod } from "../../../api/resources.ts";
import { secretText } from "../../../api/secret-data.ts";
import type { BackupsReport, DestinationReport, Location, StoreInput } from "../../../wire/backups.ts";
import { repositoryPod } from "../../../wire/repository.ts";
import { presentInput } from "../configuration.ts";
import type { Stall } from "../finding.ts";
import { hash } from "../hash.ts";
import { hasVolume, type Membership } from "../members/members.ts";
import { isNodeReady, isUnschedulable, nodeChangedAt, nodeOf, podCondition, silentAloneSince } from "../pod-state.ts";
import { named, type Snapshot } from "../snapshot.ts";
import { accessTo, clusterFolder } from "./locations.ts";

const PLACEMENT_PATIENCE_MS = 15_000;

export interface Copy {
  /** Of its pod and its claim. */
  name: string;
  /** Of its store. */
  id: string;
  hostname: string;
  claim: Claim;
  pod?: Pod;
  /** Since when its volume has been where no pod can run. */
  strandedSince?: number;
  /** When that will have lasted for `failover.replaceAfter`. The clock does not run while no node reports. */
  lostAt?: number;
  lost: boolean;
  /** It has found no node, and so has never had a volume. */
  placeless: boolean;
}

export interface Repository {
  spec: RepositorySpec;
  /** Oldest first. */
  copies: Copy[];
  stores: StoreInput[];
  /** Why the stores are as they last were, and not as the spec says. */
  refusal?: Stall;
}

export const wantedCopies = ({ cluster }: Snapshot, { volume }: RepositorySpec): number =>
  volume ? (volume.copies ?? Math.min(cluster.spec.instances, 2)) : 0;

export const copiesDomain = ({ cluster, installation }: Pick<Snapshot, "cluster" | "installation">): string =>
  `${copiesServiceName(cluster.metadata.name)}.${cluster.metadata.namespace}.svc.${installation.clusterDomain}`;

export function observeRepositories(snapshot: Snapshot, founding: boolean): Repository[] {
  const { name: cluster, namespace = "" } = snapshot.cluster.metadata;
  return (snapshot.cluster.spec.backups?.repositories ?? []).map((spec) => {
    const { name } = spec;
    const copies = spec.volume ? copiesOf(snapshot, name) : [];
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
      return { spec, copies, stores: stores.filter(({ repository }) => repository === name), refusal: access };
    }

    // No WAL is kept for a lost copy. But a founder must not take its backups for none.
    const places = access.location
      ? [{ id: name, location: access.location }]
      : copies
          .filter(({ lost, placeless }) => !placeless && (founding || !lost))
          .map((copy) => ({ id: copy.id, location: locationOf(snapshot, copy), lost: copy.lost || undefined }));
    const common = {
      repository: name,
      path: clusterFolder(access.path, namespace, cluster),
      passphrase: access.passphrase,
    };
    return {
      spec,
      copies,
      stores: places.flatMap(({ location, ...place }) => (location ? [{ ...place, location, ...common }] : [])),
    };
  });
}

function copiesOf({ cluster, objects, nodes, now }: Snapshot, repository: string): Copy[] {
  const patience = parseDuration(cluster.spec.failover.replaceAfter);
  return objects.claims
    .filter(({ metadata }) => metadata.labels?.[labels.repository] === repository && !metadata.deletionTimestamp)
    .map((claim): Copy => {
      const { name } = claim.metadata;
      const pod = named(objects.pods, name);
      const node = nodeOf(nodes, pod, claim);
      const silent = node !== undefined && !isNodeReady(node);
      const barredSince = hasVolume({ claim }) ? unschedulableSince(pod) : undefined;
      const strandedSince = silent ? nodeChangedAt(node) : barredSince;
      const countedFrom = silent ? silentAloneSince(node, nodes) : barredSince;
      const lostAt = countedFrom === undefined ? undefined : countedFrom + patience;
      const placeless = !hasVolume({ claim }) && now >= (unschedulableSince(pod) ?? Infinity) + PLACEMENT_PATIENCE_MS;
      const ordinal = memberOrdinal(name);
      return {
        name,
        id: `${repository}.${ordinal}`,
        hostname: `${repository}-${ordinal}`,
        claim,
        pod,
        strandedSince,
        lostAt,
        lost: now >= (lostAt ?? Infinity),
        placeless,
      };
    })
    .sort((a, b) => memberOrdinal(a.name) - memberOrdinal(b.name));
}

function unschedulableSince(pod: Pod | undefined): number | undefined {
  if (!isUnschedulable(pod)) return undefined;
  return Date.parse(podCondition(pod, "PodScheduled")?.lastTransitionTime ?? "") || undefined;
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
