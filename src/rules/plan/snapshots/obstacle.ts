import { SNAPSHOT_PROTOCOL } from "../../../wire/snapshots.ts";
import { stall, type Stall } from "../finding.ts";
import { checkProtocol } from "../protocol.ts";
import type { Snapshot } from "../snapshot.ts";

/** Why a cluster that asks for snapshots can have none. */
export function obstacleOf(view: Pick<Snapshot, "cluster" | "objects" | "snapshotApiProblem">): Stall | undefined {
  const { cluster, snapshotApiProblem: problem } = view;
  if (!cluster.spec.backups?.snapshots) return undefined;
  if (problem !== undefined) {
    const remedy =
      "install the VolumeSnapshot CRDs and a snapshot controller, and the operator's present roles; or remove backups.snapshots";
    return stall("NoSnapshotApi", `no snapshot is taken, because ${problem}`, remedy);
  }
  return checkProtocol(SNAPSHOT_PROTOCOL, view, "to take a snapshot");
}
