import { annotations, labels, walClaimName } from "../../../api/names.ts";
import { formatQuantity, parseQuantity } from "../../../api/quantity.ts";
import type { Claim, Metadata } from "../../../api/resources.ts";
import { bootstrapStamp } from "../backups/bootstrap.ts";
import { tlsStamp } from "../tls.ts";
import type { View } from "../view.ts";
import { isLowered, requestOf, type VolumeSpec } from "../members/volumes.ts";
import { memberSelector, metadataFor } from "./metadata.ts";

export function claimMetadata(view: View, member: string, name: string, stamps?: Record<string, string>): Metadata {
  const own = { ...memberSelector(view.name), [labels.member]: member };
  return metadataFor(view, name, {
    kept: true,
    labels: own,
    annotations: { ...stamps, ...tlsStamp(view), ...bootstrapStamp(view) },
  });
}

/** The size of a new volume: as asked, or as far as the others have grown. */
export function newVolumeBytes(view: View, which: "claim" | "walClaim", wanted: VolumeSpec): number {
  const peers = view.members.flatMap((member) => member[which] ?? []);
  const grown = peers.filter((claim) => !isLowered(claim, wanted)).map(requestOf);
  return Math.max(parseQuantity(wanted.size), ...grown);
}

/** The data claim comes last, because a member exists from the moment that it does. */
export function claimsFor(view: View, member: string): Claim[] {
  const { storage } = view.spec;
  const claim = (name: string, which: "claim" | "walClaim", wanted: VolumeSpec, stamps = {}): Claim => ({
    metadata: claimMetadata(view, member, name, { ...stamps, [annotations.size]: String(parseQuantity(wanted.size)) }),
    spec: {
      accessModes: ["ReadWriteOnce"],
      storageClassName: wanted.className,
      resources: { requests: { storage: formatQuantity(newVolumeBytes(view, which, wanted)) } },
    },
  });
  if (!storage.wal) return [claim(member, "claim", storage)];
  const wal = walClaimName(member);
  return [claim(wal, "walClaim", storage.wal), claim(member, "claim", storage, { [annotations.walClaim]: wal })];
}
