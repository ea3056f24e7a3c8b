// What a clone needs of its source, which may be in another namespace.
import { pgClusters } from "../api/kinds.ts";
import { caName, writeServiceName } from "../api/names.ts";
import { secretText } from "../api/secret-data.ts";
import { serverTrust } from "../drivers/postgres/configuration/tls.ts";
import {
  cloneObjection,
  cloneReaderOf,
  titleOf,
  type CloneAccess,
  type CloneReader,
} from "../rules/plan/clones/access.ts";
import { expire, reprieve } from "../rules/plan/clones/expiry.ts";
import { findMoment } from "../rules/plan/clones/moments.ts";
import { presentInput } from "../rules/plan/configuration.ts";
import { MINUTE, stall, type Stall } from "../rules/plan/finding.ts";
import { named, type Snapshot } from "../rules/plan/snapshot.ts";
import { carryOut, requireLease } from "./carry-out.ts";
import type { Context } from "./context.ts";
import { dueAt, newClientCertificate, readPair } from "./tls/certificates.ts";

/** It is checked only as a connection begins, and the source admits its name only during the copy. */
const CERTIFICATE_LIFE_MS = 60 * MINUTE;

type Seen = Pick<Snapshot, "cluster" | "objects">;

const refused = (cause: string, remedy: string): CloneAccess => ({ obstacle: stall("CloneRefused", cause, remedy) });

export async function cloneAccessFor(context: Context, clone: Seen, now: number): Promise<CloneAccess> {
  const reader = cloneReaderOf(clone.cluster);
  if (!reader) return {};
  const ref = reader.source;
  const caches = context.cachesOf(titleOf(ref));
  const cluster = caches?.clusters.get(ref);
  const objection = cloneObjection(clone.cluster, cluster);
  if (objection) return refused(objection.cause, objection.remedy);
  if (!caches || !cluster) return {};
  return streamOf({ cluster, objects: caches.objectsOf(titleOf(ref)) }, clone, reader, now);
}

async function streamOf(
  source: Seen,
  clone: Seen,
  { identity, moment }: CloneReader,
  now: number,
): Promise<CloneAccess> {
  const { name } = source.cluster.metadata;
  const secret = named(source.objects.secrets, caName(name));
  const authority = readPair({ certificate: secretText(secret, "ca.crt"), key: secretText(secret, "ca.key") });
  const address = moment
    ? findMoment(source, moment)
    : named(source.objects.services, writeServiceName(name))?.spec?.clusterIP;
  if (typeof address === "object") return { obstacle: address };
  const tls = presentInput(source)?.tls;
  if (!authority || !address || !tls)
    return refused(`${titleOf(source.cluster.metadata)} does not run yet`, "wait for it, or see its status");

  const present = readPair(presentInput(clone)?.clone?.stream ?? {});
  const pair =
    present?.parsed.verify(authority.parsed.publicKey) && now < dueAt(present.parsed, CERTIFICATE_LIFE_MS)
      ? present.pair
      : await newClientCertificate(identity, authority.pair, {
          now,
          lifeMs: CERTIFICATE_LIFE_MS,
        });
  return { stream: { address, trust: serverTrust(tls), ...pair } };
}

/** Answers with nothing if there is no expiry to carry out or to undo, and otherwise with what has kept it from that. */
export async function deleteIfExpired(context: Context, snapshot: Snapshot): Promise<Stall[] | undefined> {
  const adoption = expire(snapshot);
  if (!adoption) {
    const release = reprieve(snapshot);
    return release && carryOut(context, snapshot.cluster, [release]);
  }
  const { metadata } = snapshot.cluster;
  const preconditions = { uid: metadata.uid, resourceVersion: metadata.resourceVersion };
  // A stale cache must not hand over the volumes of a clone whose life has just been extended.
  const current = await context.client.get(pgClusters, metadata);
  if (current?.metadata.resourceVersion !== metadata.resourceVersion) return [];
  const refusals = await carryOut(context, snapshot.cluster, [adoption]);
  if (refusals.length > 0) return refusals;
  requireLease(context);
  await context.client.delete(pgClusters, metadata, { preconditions });
  return [];
}
