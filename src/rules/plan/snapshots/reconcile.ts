// Which snapshot is taken next, of which member, and which are deleted. None of it holds up anything else.
import type { PgBackup } from "../../../api/kinds.ts";
import { annotations } from "../../../api/names.ts";
import { isBrief } from "../../../wire/snapshots.ts";
import { waitMs } from "../../../wire/waits.ts";
import { isCurrent } from "../../backups/snapshots.ts";
import { readSchedule, type Occurrences } from "../cron.ts";
import { DAY, MINUTE, SECOND, stall, type Act, type Finding, type Stall } from "../finding.ts";
import { hash } from "../hash.ts";
import { mountsOf } from "../lifecycle/volumes.ts";
import type { Member } from "../members/members.ts";
import { isFinished } from "../operations/status.ts";
import { standbysOf, type View } from "../view.ts";
import { advance, attemptsOf, changing, cuttingAttempt, deletionsOf, quietly, setOf, withUnmet } from "./attempts.ts";
import { faultOf, isReady, isWhole, keptSets, setsOf, type NotedSet, type SnapshotSet } from "./sets.ts";
import { obstacleOf } from "./obstacle.ts";
import { neededOf, seedlingsOf } from "./origins.ts";
import { withSnapshots, type Attempt } from "./state.ts";

export const TRIES = 3;
const LONGEST_PAUSE_MS = 60 * MINUTE;
/** The first snapshot waits this long for a first standby. */
const JOINING_MS = 10 * MINUTE;

export function reconcileSnapshots(view: View): Finding[] {
  const stalls = [obstacleOf(view), scheduleOf(view).refusal, failing(view), faulty(view)];
  if (!view.volumeSnapshots) return stalls.filter((each) => each !== undefined);
  const steps = attemptsOf(view.state).map((attempt) => callOff(view, attempt) ?? advance(view, attempt));
  return [...steps, begin(view), forgetUnmet(view), ...sweep(view), ...stalls].filter((each) => each !== undefined);
}

export function scheduleOf({ spec, now }: Pick<View, "spec" | "now">): Partial<Occurrences> & { refusal?: Stall } {
  const { schedule, timeZone = "" } = spec.backups?.snapshots ?? {};
  if (schedule === undefined) return {};
  const runs = readSchedule("backups.snapshots.schedule", schedule, timeZone, now);
  return "kind" in runs ? { refusal: runs } : runs;
}

/** With no schedule, the PgBackup that has failed says so, and nothing would end the stall. */
function failing(view: View): Stall | undefined {
  const { failure } = view.state.snapshots ?? {};
  if (!failure || failure.count < TRIES || !isDue(view)) return undefined;
  const remedy = "check the CSI driver, or correct backups.snapshots.className; Howdah retries";
  return stall("SnapshotFailing", `snapshots fail: ${failure.message}`, remedy);
}

function faulty(view: View): Stall | undefined {
  const newest = keptSets(view).at(-1);
  const fault = newest && view.spec.backups?.snapshots && faultOf(newest);
  if (!fault) return undefined;
  const remedy = `check the member and the CSI driver, run \`howdah backup ${view.name} --type snapshot\`, and drill again`;
  return stall(
    "SnapshotDrillFailed",
    `snapshot ${newest.id} of ${newest.note.member} failed its drill: ${fault}`,
    remedy,
  );
}

/** The snapshots that new volumes wait for, here and in clones. */
const awaitedIds = (view: View): string[] => [
  ...neededOf(view, view.name),
  ...(view.clones ?? []).flatMap(({ namespace, snapshot }) =>
    namespace === view.cluster.metadata.namespace ? (snapshot ?? []) : [],
  ),
];

const openRequests = ({ backups = [] }: View): PgBackup[] =>
  backups.filter((backup) => backup.spec.type === "snapshot" && !backup.spec.cancel && !isFinished(backup));

function isDue(view: View): boolean {
  const { last } = scheduleOf(view);
  const isRecent = (set: NotedSet): boolean =>
    isWhole(set) && isCurrent(set.note, view.record) && set.note.since >= (last ?? 0) && !isAttempted(view, set);
  return last !== undefined && !keptSets(view).some(isRecent);
}

const isAttempted = ({ state }: View, { id }: SnapshotSet): boolean => attemptsOf(state).some((each) => each.id === id);

function callOff(view: View, { id, request }: Attempt): Act | undefined {
  const set = setOf(view, id);
  const isAskedFor = isBrief(id)
    ? awaitedIds(view).includes(id)
    : !request || openRequests(view).some(({ metadata }) => metadata.uid === request.id);
  const canGoOn = set.note !== undefined || (view.group.running && view.spec.backups?.snapshots !== undefined);
  if (isReady(set) || (isAskedFor && canGoOn)) return undefined;
  return quietly(`Snapshot ${id} is called off`, {
    writes: deletionsOf(set),
    remember: (state) => withUnmet(changing(state, id), id, "it was called off"),
  });
}

/** When the last failure's pause ends. */
export function retryAt({ state, waits }: View): number {
  const { at = -Infinity, tries = 1 } = state.snapshots?.failure ?? {};
  return at + Math.min(waitMs(waits, "snapshotError") * 2 ** (tries - 1), LONGEST_PAUSE_MS);
}

function begin(view: View): Act | undefined {
  const { spec, state, serving, primary } = view;
  if (!spec.backups?.snapshots || obstacleOf(view) || !serving || !view.group.running || !primary) return undefined;
  if (cuttingAttempt(view) || state.succession?.haltedAt !== undefined) return undefined;
  const next = nextBrief(view, primary) ?? nextKept(view, primary);
  if (!next) return undefined;
  const { id, member, request } = next;
  const roles = mountsOf(member.claim).map(({ role }) => role);
  const attempt = { id, since: view.now, member: member.name, podUid: member.pod?.metadata.uid, roles, request };
  return quietly(`Taking snapshot ${id} of ${member.name}`, {
    remember: (now) => withSnapshots(now, { attempts: [...attemptsOf(now), attempt] }),
  });
}

type Next = Pick<Attempt, "id" | "request"> & { member: Member };

/** The same standby each time, as most drivers store only what has changed on a volume. After a failure, the next. */
function memberFor(view: View, primary: Member, failures = 0): Member {
  const standbys = standbysOf(view).filter(({ healthy, misfit }) => healthy && !misfit);
  return standbys[failures % standbys.length] ?? primary;
}

/** A clone's is of the primary, whose checkpoint leaves it next to no WAL to replay. */
function nextBrief(view: View, primary: Member): Next | undefined {
  const isTried = (id: string): boolean =>
    view.state.snapshots?.unmet?.[id] !== undefined || setOf(view, id).parts.size > 0;
  const id = awaitedIds(view).find((each) => isBrief(each) && !isTried(each));
  if (id === undefined) return undefined;
  return { id, member: neededOf(view, view.name).includes(id) ? memberFor(view, primary) : primary };
}

function nextKept(view: View, primary: Member): Next | undefined {
  const { state, now, members } = view;
  if (attemptsOf(state).some(({ id }) => !isBrief(id))) return undefined;
  const { failure } = state.snapshots ?? {};
  const [asking] = openRequests(view)
    .filter(({ metadata: { uid } }) => !keptSets(view).some(({ note }) => note.request?.id === uid))
    .sort((a, b) => (a.metadata.creationTimestamp ?? "").localeCompare(b.metadata.creationTimestamp ?? ""));
  const request = asking && { id: asking.metadata.uid ?? "", name: asking.metadata.name };
  const tries = failure?.request === request?.id ? (failure?.tries ?? 0) : 0;
  if ((tries > 0 && now < retryAt(view)) || (request ? tries >= TRIES : !isDue(view))) return undefined;

  const member = memberFor(view, primary, failure?.count);
  const isJoining = ({ notes, claim }: Member): boolean =>
    !notes.joined && now < Date.parse(claim.metadata.creationTimestamp ?? "") + JOINING_MS;
  if (!request && member === primary && members.some(isJoining)) return undefined;
  const stamp = new Date(now)
    .toISOString()
    .replace(/[-:]|\..*/g, "")
    .replace("T", "-");
  return { id: `${stamp}-${hash([view.cluster.metadata.uid, now]).slice(0, 4)}`, member, request };
}

function forgetUnmet(view: View): Act | undefined {
  const all = Object.entries(view.state.snapshots?.unmet ?? {});
  const isAwaited = ([id]: [string, string]): boolean => awaitedIds(view).includes(id);
  if (all.every(isAwaited)) return undefined;
  return quietly("Forgetting failed snapshots that nothing waits for", {
    remember: (state) =>
      withSnapshots(state, {
        unmet: Object.fromEntries(Object.entries(state.snapshots?.unmet ?? {}).filter(isAwaited)),
      }),
  });
}

/** What an earlier cluster of this name has left is a person's to delete, unless the data is the same. */
function sweep(view: View): Act[] {
  const { keep = Infinity } = view.spec.backups?.snapshots ?? {};
  const own = keptSets(view).filter(
    ({ note }) => note.writer === view.cluster.metadata.uid || note.systemId === view.record?.systemId,
  );
  const oldestKept = own.filter(isReady).at(-keep)?.note.time ?? -Infinity;
  const expired = own.filter(({ note }) => note.time < oldestKept);
  // A note that cannot be read may be a newer operator's.
  const hasNote = ({ parts }: SnapshotSet): boolean =>
    parts.get("data")?.metadata.annotations?.[annotations.snapshot] !== undefined;
  // Another tool may be putting a snapshot back, part by part.
  const isAbandoned = (set: SnapshotSet): boolean =>
    !hasNote(set) &&
    [...set.parts.values()].every(({ metadata }) => view.now > Date.parse(metadata.creationTimestamp ?? "") + DAY);
  const awaited = awaitedIds(view);
  return [...expired, ...setsOf(view).filter((set) => isBrief(set.id) || isAbandoned(set))]
    .filter((set) => !isAttempted(view, set) && !(hasNote(set) && awaited.includes(set.id)))
    .map((set) =>
      quietly(`Deleting snapshot ${set.id}`, {
        writes: deletionsOf(set),
        remember: (state) => withUnmet(state, set.id, "it was cut short"),
      }),
    );
}

export function snapshotsWakeAt(view: View): number {
  const { now, state } = view;
  const isBusy = attemptsOf(state).length > 0 || seedlingsOf(view).length > 0;
  const soon = isBusy ? now + 5 * SECOND : view.serving && isDue(view) ? now + MINUTE : Infinity;
  return Math.min(soon, ...[scheduleOf(view).next ?? Infinity, retryAt(view)].filter((time) => time > now));
}
