// What a cluster and a PgBackup say of snapshots.
import type { BackupStatus } from "../../../api/backup.ts";
import type { PgBackup } from "../../../api/kinds.ts";
import type { SnapshotsStatus, TakenSnapshot } from "../../../api/snapshot-sets.ts";
import { isCurrent } from "../../backups/snapshots.ts";
import type { Progress } from "../operations/status.ts";
import { failed } from "../operations/verb.ts";
import { timestamp } from "../status/conditions.ts";
import type { View } from "../view.ts";
import { attemptsOf, setOf } from "./attempts.ts";
import { obstacleOf } from "./obstacle.ts";
import { scheduleOf, TRIES } from "./reconcile.ts";
import { bytesOf, faultOf, isReady, keptSets, type NotedSet } from "./sets.ts";
import type { Attempt } from "./state.ts";

const MOST_SHOWN = 100;

export function snapshotsStatusOf(view: View): SnapshotsStatus | undefined {
  const before = view.cluster.status?.snapshots;
  const sets = view.volumeSnapshots && keptSets(view).slice(-MOST_SHOWN);
  const taken = sets?.map((set) => takenSnapshot(view, set)) ?? before?.taken ?? [];
  if (!view.spec.backups?.snapshots) return taken.length > 0 ? { taken } : undefined;
  const { failure, avoided } = view.state.snapshots ?? {};
  const attempt = attemptsOf(view.state).at(-1);
  return {
    taken,
    running: attempt && activityOf(view, attempt),
    error:
      obstacleOf(view)?.cause ?? failure?.message ?? (avoided && view.now < avoided.until ? avoided.why : undefined),
  };
}

function takenSnapshot(view: View, set: NotedSet): TakenSnapshot {
  const { id, note, parts } = set;
  return {
    label: id,
    name: note.request?.name,
    member: note.member,
    // Rounded up, so that it is a target which the snapshot reaches.
    time: timestamp(note.time + 999),
    ready: isReady(set),
    fault: faultOf(set),
    current: isCurrent(note, view.record),
    incarnation: note.incarnation,
    postgresVersion: note.version,
    volumeSnapshots: [...parts.values()].map(({ metadata }) => metadata.name).sort(),
    volumeBytes: [...parts.values()].reduce((sum, part) => sum + bytesOf(part), 0) || undefined,
  };
}

function activityOf(view: View, { id, member, backup }: Attempt): string {
  if (setOf(view, id).note) return `Snapshot ${id} of ${member} is cut, and waits to be ready`;
  return backup === undefined
    ? `${member} takes a checkpoint for snapshot ${id}`
    : `The volumes of ${member} are being cut for snapshot ${id}`;
}

export type SnapshotProgress = Progress & { facts?: Pick<BackupStatus, "label" | "type"> };

/** `isYoung` excuses a spec that may be applied a moment after the PgBackup. */
export function progressOfSnapshot(view: View, { metadata, spec }: PgBackup, isYoung: boolean): SnapshotProgress {
  const pending = (message: string): Progress => ({ phase: "Pending", message });
  const taken = keptSets(view).find((set) => set.note.request?.id === metadata.uid && isReady(set));
  if (taken) {
    const message = `Snapshot ${taken.id} of ${taken.note.member} is ready`;
    return { phase: "Complete", message, since: taken.note.since, facts: { label: taken.id, type: "snapshot" } };
  }
  if (spec.cancel) return failed("Cancelled", "The snapshot was cancelled");
  if (!view.spec.backups?.snapshots) {
    const message = `${view.name} takes no snapshots. Add spec.backups.snapshots`;
    return isYoung ? pending(message) : failed("NoSnapshots", message);
  }
  const obstacle = obstacleOf(view);
  if (obstacle) return failed(obstacle.reason, `For ${view.name}, ${obstacle.cause}. To continue, ${obstacle.remedy}`);

  const attempts = attemptsOf(view.state);
  const own = attempts.find(({ request }) => request?.id === metadata.uid);
  if (own) return { phase: "Running", message: activityOf(view, own), since: own.since };
  const { failure } = view.state.snapshots ?? {};
  if (failure && failure.request === metadata.uid) {
    if (failure.tries >= TRIES) return failed("NotTaken", `The snapshot failed ${TRIES} times: ${failure.message}`);
    return pending(`Retrying after an error: ${failure.message}`);
  }
  if (view.spec.paused || view.spec.hibernate)
    return pending(`Waiting until ${view.name} is neither paused nor hibernating`);
  if (!view.serving) return pending("Waiting for a primary");
  return pending(attempts.length > 0 ? "Waiting for another snapshot" : "The snapshot is starting");
}

/** For `howdah plan`. */
export function snapshotWarnings(view: View, present: View["spec"] | undefined): string[] {
  const [wanted, former] = [view.spec.backups?.snapshots, present?.backups?.snapshots];
  const taken = view.cluster.status?.snapshots?.taken.length ?? 0;
  const isAlone = wanted && !former && view.repositories.length === 0;
  const { refusal } = scheduleOf(view);
  return [
    isAlone && "Snapshots alone are no backup: they may be lost with the volumes, and have no WAL between them.",
    wanted &&
      taken > wanted.keep &&
      `backups.snapshots.keep deletes up to ${taken - wanted.keep} of the oldest snapshots.`,
    former && !wanted && taken > 0 && `The ${taken} snapshots stay until you delete their VolumeSnapshots.`,
    refusal && `No snapshot is scheduled, because ${refusal.cause}.`,
  ].filter((each) => typeof each === "string");
}
