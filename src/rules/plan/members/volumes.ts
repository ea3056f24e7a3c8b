// How a member's claims compare with what the spec asks for.
import type { ClusterSpec } from "../../../api/cluster.ts";
import { annotations } from "../../../api/names.ts";
import { parseQuantity } from "../../../api/quantity.ts";
import type { Claim } from "../../../api/resources.ts";
import type { Member } from "./members.ts";

export interface VolumeSpec {
  size: string;
  className?: string;
}

export const requestOf = (claim: Claim): number => parseQuantity(claim.spec?.resources?.requests?.storage ?? 0);

/** What is there, up to what was asked for. Some provisioners report the size of a whole disk. */
export function capacityOf(claim: Claim): number {
  const actual = claim.status?.capacity?.storage;
  return actual === undefined ? requestOf(claim) : Math.min(parseQuantity(actual), requestOf(claim));
}

/** The size that the spec last gave for this claim, which may have grown since. */
export function sizeAskedOf(claim: Claim): number {
  const stamp = Number(claim.metadata.annotations?.[annotations.size]);
  return Number.isFinite(stamp) ? stamp : 0;
}

export const isLowered = (claim: Claim, { size }: VolumeSpec): boolean => parseQuantity(size) < sizeAskedOf(claim);

export const isTooLarge = (claim: Claim, wanted: VolumeSpec): boolean =>
  isLowered(claim, wanted) && capacityOf(claim) > parseQuantity(wanted.size);

/** The spec has taken back a growth that has not happened. The volume is fine, and only its request is too high. */
export const isOverasked = (claim: Claim, wanted: VolumeSpec): boolean =>
  isLowered(claim, wanted) && !isTooLarge(claim, wanted);

function claimMisfit(claim: Claim, wanted: VolumeSpec): string | undefined {
  const { className, size } = wanted;
  if (className !== undefined && claim.spec?.storageClassName !== className) return `a volume of class ${className}`;
  return isTooLarge(claim, wanted) ? `a smaller volume, of ${size}` : undefined;
}

/** What the member needs that its claims cannot become. */
export function volumeMisfit({ storage }: ClusterSpec, { claim, walClaim }: Member): string | undefined {
  if (claim.metadata.deletionTimestamp) return "a volume in place of its deleted claim";
  if (storage.wal && !walClaim) return "a volume for WAL";
  if (!storage.wal && walClaim) return "one volume for both data and WAL";
  return claimMisfit(claim, storage) ?? (storage.wal && walClaim && claimMisfit(walClaim, storage.wal));
}

/** Rounded up, so that a size given as a remedy is enough. */
export function formatBytes(bytes: number): string {
  return bytes >= 2 ** 30 ? `${Math.ceil((bytes / 2 ** 30) * 10) / 10}Gi` : `${Math.ceil(bytes / 2 ** 20)}Mi`;
}
