// Which snapshot a new instance's volumes are made from, if any. The instance itself checks that it is of the right history.
import type { SnapshotWish } from "../../backups/snapshots.ts";
import { BRIEF } from "../../../wire/snapshots.ts";
import type { Job } from "../jobs/objects.ts";
import { hash } from "../hash.ts";
import { parseQuantity } from "../../../api/quantity.ts";
import { requestOf, volumesOf, type Role, type Volume } from "../lifecycle/volumes.ts";
import type { View } from "../view.ts";
import type { SnapshotRef } from "./origins.ts";
import { obstacleOf } from "./obstacle.ts";
import { bytesOf, namedSet, nearestSet, type Owner } from "./sets.ts";

export interface Seed extends SnapshotRef {
  /** New volumes must have the same roles, be no smaller, and be of the same class. */
  volumes: { role: Role; bytes: number; className?: string }[];
  /** Nothing else will do. */
  isNamed?: boolean;
}

/** One that `cluster` takes for the purpose. Instances that are added together share it. */
function freshSeed({ cluster, now }: View, owner: string, volumes: Volume[]): Seed {
  return {
    cluster: owner,
    id: BRIEF + hash([cluster.metadata.uid, now]),
    volumes: volumes.map(({ role, claim }) => ({
      role,
      bytes: Math.max(requestOf(claim), parseQuantity(claim.status?.capacity?.storage ?? 0)),
      className: claim.spec?.storageClassName,
    })),
  };
}

/**
 * For a member or a read replica. The primary keeps WAL for it from the moment that its PVC exists, so a snapshot that
 * is cut after that needs no archive. Commits that wait for a standby do not wait for a snapshot too.
 */
export function standbySeed(view: View): Seed | undefined {
  const { online, succession } = view.state;
  return online || succession ? undefined : ownSeed(view);
}

function ownSeed(view: View): Seed | undefined {
  const { spec, volumeSnapshots, serving, primary, record } = view;
  if (!spec.backups?.snapshots || !volumeSnapshots || obstacleOf(view)) return undefined;
  return serving?.writable && primary && record ? freshSeed(view, view.name, primary.volumes) : undefined;
}

export function firstSeed(view: View): Seed | undefined {
  const { spec, snapshotLender: lender, pins } = view;
  const { clone, restore } = spec.bootstrap ?? {};
  if (spec.follow || spec.bootstrap?.import) return undefined;
  if (restore) return lender && storedSeed(lender, { ...restore.from, target: restore.target }, pins.version);
  if (!clone) return view.repositories.length > 0 ? storedSeed(view, { target: {} }, pins.version) : undefined;
  if (!lender?.cluster || !lender.volumeSnapshots || clone.time !== undefined) return undefined;

  const { cluster, objects } = lender;
  const { primary, postgresVersion } = cluster.status ?? {};
  const takesOne = cluster.spec.backups?.snapshots && !cluster.spec.paused && !obstacleOf({ cluster, objects });
  if (!takesOne || primary === undefined || postgresVersion !== pins.version) return undefined;
  return freshSeed(view, lender.name, volumesOf(objects.claims, primary));
}

export function jobSeed(view: View, { input, pins = view.pins }: Job): Seed | undefined {
  // Nothing keeps WAL for a job, so a copy that must catch up is cloned. A rehearsal need not.
  if (input.kind === "upgrade") return input.forStandby ? undefined : ownSeed(view);
  if (obstacleOf(view)) return undefined;
  const { stores, ...wish } = input.source;
  return storedSeed(view, { ...wish, repository: stores[0]?.repository }, pins.version);
}

function storedSeed(owner: Owner, wish: SnapshotWish, version: number): Seed | undefined {
  const named = namedSet(owner, wish);
  const set = named ?? nearestSet(owner, wish);
  if (set?.note.version !== version) return undefined;
  const volumes = [...set.parts].map(([role, part]) => ({ role, bytes: bytesOf(part) }));
  return { cluster: owner.name, id: set.id, volumes, isNamed: named !== undefined };
}
