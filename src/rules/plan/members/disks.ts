// Growing volumes, which works in every state, and refusing ones that the data would not fit.
import { annotations } from "../../../api/names.ts";
import { formatQuantity, parseQuantity } from "../../../api/quantity.ts";
import type { Claim } from "../../../api/resources.ts";
import type { DiskUse } from "../../../wire/report.ts";
import { act, MINUTE, stall, THEN_STALLED, waitFor, type Finding, type Stall } from "../finding.ts";
import type { Member } from "./members.ts";
import { newVolumeBytes } from "../objects/claims.ts";
import type { View } from "../view.ts";
import {
  capacityOf,
  formatBytes,
  isLowered,
  isOverasked,
  isTooLarge,
  requestOf,
  sizeAskedOf,
  volumeMisfit,
} from "./volumes.ts";
import type { VolumeSpec } from "./volumes.ts";

const GROW_ABOVE = 0.8;
const GROWTH = 1.5;
const ALARM_ABOVE = 0.9;
const MIB = 2 ** 20;

type Use = DiskUse["data"];
const share = (use: Use | undefined): number => (use ? use.usedBytes / Math.max(use.sizeBytes, 1) : 0);

export function tendVolumes(view: View, member: Member): Finding[] {
  const { storage } = view.spec;
  const { claim, walClaim } = member;
  const findings = [
    resize(view, member, claim, storage, dataBytesWanted(view)),
    storage.wal &&
      walClaim &&
      resize(view, member, walClaim, storage.wal, newVolumeBytes(view, "walClaim", storage.wal)),
  ].filter((finding) => finding !== undefined);
  const alarm = findings.length === 0 ? nearlyFull(view, member) : undefined;
  return alarm ? [alarm] : findings;
}

/** Members hold the same data, so all grow when one must. */
function dataBytesWanted(view: View): number {
  const { storage } = view.spec;
  const ceiling = parseQuantity(storage.growTo ?? 0);
  const grown = view.members.map(({ claim, report }) => {
    const use = report?.disk?.data;
    // A report from before the last growth describes a smaller volume than the claim asks for.
    const current = use !== undefined && use.sizeBytes * GROWTH > requestOf(claim) * 1.01;
    if (!current || share(use) <= GROW_ABOVE || isLowered(claim, storage)) return 0;
    return Math.min(Math.ceil((requestOf(claim) * GROWTH) / MIB) * MIB, ceiling);
  });
  return Math.max(newVolumeBytes(view, "claim", storage), ...grown);
}

function resize(view: View, member: Member, claim: Claim, wanted: VolumeSpec, bytes: number): Finding | undefined {
  const { name } = claim.metadata;
  if (claim.status?.phase !== "Bound" || claim.metadata.deletionTimestamp || isTooLarge(claim, wanted))
    return undefined;
  // One of another class is about to be replaced, often because its class cannot grow.
  const inClass = wanted.className === undefined || wanted.className === claim.spec?.storageClassName;
  const asked = parseQuantity(wanted.size);
  // Kubernetes lets a request go down only to more than the capacity.
  const request = isOverasked(claim, wanted)
    ? Math.max(asked, capacityOf(claim) + MIB)
    : Math.max(bytes, requestOf(claim));
  const grows = request !== requestOf(claim);
  if (inClass && (grows || asked !== sizeAskedOf(claim))) {
    const patch = {
      metadata: { annotations: { [annotations.size]: String(asked) } },
      ...(grows && { spec: { resources: { requests: { storage: formatQuantity(request) } } } }),
    };
    const why = bytes > asked ? "the data is filling it" : "the spec asks for that";
    const message = `Growing claim ${name} to ${formatBytes(request)} because ${why}`;
    return act("GrowingVolume", message, {
      quiet: !grows,
      writes: [{ verb: "patch", kind: "claims", target: claim.metadata, patch }],
    });
  }

  // A file system grows only while it is mounted.
  if (capacityOf(claim) >= requestOf(claim) || member.nodeLost || view.spec.hibernate) return undefined;
  return waitFor(`claim ${name} to grow to ${formatBytes(requestOf(claim))}`, {
    key: `resize/${name}`,
    patienceMs: 10 * MINUTE,
    next: THEN_STALLED,
    remedy: `see \`kubectl describe pvc ${name}\`; if its driver grows only unused volumes, run \`howdah restart ${view.name}\``,
  });
}

function nearlyFull({ spec }: View, { name, report, claim, walClaim }: Member): Stall | undefined {
  const { data, wal, filling } = report?.disk ?? {};
  const isWal = share(wal) > share(data);
  const [use, full] = isWal ? [wal, walClaim] : [data, claim];
  if (share(use) <= ALARM_ABOVE || !full) return undefined;
  const field = isWal ? "storage.wal.size" : spec.storage.growTo ? "storage.growTo" : "storage.size";
  const cause = `claim ${full.metadata.name} of ${name} is ${Math.floor(share(use) * 100)}% full`;
  return stall("VolumeFull", filling ? `${cause}: ${filling}` : cause, `raise ${field}`);
}

/** Checked before any member moves, while changing one's mind still costs nothing. */
export function refuseMove(view: View): Stall | undefined {
  const { spec, primary } = view;
  const disk = primary?.lastReport?.disk;
  if (!disk || !view.members.some((member) => volumeMisfit(spec, member))) return undefined;

  const tables = disk.data.usedBytes - (disk.wal ? 0 : disk.walBytes);
  // A clone starts without the primary's WAL, and a smaller volume has a smaller budget for it.
  const least = (tables + (spec.storage.wal ? 0 : Math.min(disk.walBytes, tables / 3))) / GROW_ABOVE;
  const room = newVolumeBytes(view, "claim", spec.storage);
  const shrinks = room < requestOf(primary.claim) || (disk.wal !== undefined && !spec.storage.wal);
  if (!shrinks || room >= least) return undefined;
  return stall(
    "VolumeTooSmall",
    `the data takes ${formatBytes(tables)}, which would leave too little room on a volume of ${formatBytes(room)}, so no member is moved`,
    `set storage.size to at least ${formatBytes(least)}`,
  );
}
