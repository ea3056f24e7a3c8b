// The primary's side of a volume repository. A backup takes no time, and a new copy begins as its sibling's like.
import { copyName } from "../../../../src/api/names.ts";
import type { BackupsReport, DestinationReport, StoreInput } from "../../../../src/wire/backups.ts";
import type { Agent } from "./agent.ts";
import type { Volume } from "./data.ts";
import { CLUSTER, type World } from "./world.ts";

/** The volume of a store, if its pod serves. */
export function reach({ kubernetes }: World, { id, repository }: StoreInput): Volume | undefined {
  const name = copyName(CLUSTER, repository, Number(id.split(".")[1]));
  return kubernetes.program(name) && kubernetes.volumes.get(name);
}

const copiesOf = (world: World, { input }: Agent) =>
  (input?.backups?.destinations ?? []).flatMap((store) => reach(world, store) ?? []);

export function archive(world: World, primary: Agent) {
  const { history, lsn } = primary.volume.data!;
  const copies = copiesOf(world, primary);
  const since = Math.min(world.now, ...copies.flatMap(({ archives }) => archives.get(history)?.since ?? []));
  for (const { archives } of copies) archives.set(history, { since: archives.get(history)?.since ?? since, lsn });
}

/** Whether a copy that the primary reaches has yet to get its first backup. */
export function awaitsBackup(world: World) {
  const { primary } = world;
  return (
    primary !== undefined &&
    copiesOf(world, primary).some(({ archives }) => !archives.has(primary.volume.data!.history))
  );
}

const failingSince = new WeakMap<Agent, Map<string, number>>();

export function backupsReport(world: World, primary: Agent): BackupsReport | undefined {
  const { backups } = primary.input ?? {};
  if (!backups) return undefined;
  const { history } = primary.volume.data!;
  const before = failingSince.get(primary);
  const failing = backups.destinations.filter((store) => !reach(world, store));
  const since = new Map(failing.map(({ id }) => [id, before?.get(id) ?? world.now]));
  failingSince.set(primary, since);

  const destinations = backups.destinations.map((store): DestinationReport => {
    const held = reach(world, store)?.archives.get(history);
    const times = held && { startedAt: held.since, stoppedAt: held.since };
    return {
      ...{ id: store.id, surveyed: !since.has(store.id), behind: false, gap: false, backupCount: held ? 1 : 0 },
      error: since.has(store.id) ? { message: "no answer", since: since.get(store.id)!, refused: false } : undefined,
      flushed: held && backups.flush,
      windows: held ? [{ from: held.since, to: held.since }] : [],
      backups: times ? [{ label: "first", type: "full", ...times, databaseBytes: 1, storedBytes: 1 }] : [],
    };
  });
  return { revision: backups.revision, incarnation: history.id, destinations };
}
