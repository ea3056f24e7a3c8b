// What the operator must remember about a cluster and cannot observe. It lives in a ConfigMap that no agent can write,
// and each change to it is a compare-and-swap that comes before whatever follows from it.
import * as z from "zod/mini";
import { operatorStateName } from "../../api/names.ts";
import { period } from "../../wire/backups.ts";
import { decode } from "../../wire/codec.ts";
import { place } from "../../wire/input.ts";
import { position } from "../../wire/position.ts";
import { clusterRecord } from "../../wire/record.ts";
import { memoizeByText } from "./memoize.ts";
import { named, type Snapshot } from "./snapshot.ts";
import { stall, type Stall } from "./stall.ts";
import { cutoverOrder, upgradeCourse } from "../../wire/sides.ts";
import { snapshotsState } from "./snapshots/state.ts";
import { pinnedExtension } from "./extensions/pinned.ts";

export const OPERATOR_STATE_KEY = "memo";

const time = z.number();

const pins = z.object({
  toolkit: z.string(),
  version: z.int(),
  /** For a spec that names no image. */
  defaultImage: z.string(),
  /** The image last asked for with this version. It stays in force while the spec asks for another version. */
  image: z.string(),
  /** What the images' names were first seen to mean. */
  digests: z.optional(z.array(z.object({ image: z.string(), digest: z.string() }))),
  extensions: z.optional(z.array(pinnedExtension)),
});
export type Pins = z.infer<typeof pins>;

const notes = z.object({
  /** It has streamed or served at least once. */
  joined: z.optional(z.boolean()),
  /** Since when it has made no progress beside a primary that serves. */
  ailingSince: z.optional(time),
  /** The UID of the pod that was replaced while it ailed. */
  repairedPod: z.optional(z.string()),
  /** The last few pods that were replaced because their container had ended, with no health in between. */
  endedPods: z.optional(z.array(z.string())),
  cordonedSince: z.optional(time),
  /** Where it runs, or last ran. */
  place: z.optional(place),
  /** Its first pod is held to the least crowded nodes, or has found no room on those. */
  placing: z.optional(z.enum(["apart", "anywhere"])),
  /** It shares its node or zone with another member, and moves to a place that has appeared. */
  crowding: z.optional(z.boolean()),
  /** It is out of the agents' orders, and is deleted once no commit depends on it. */
  leaving: z.optional(z.boolean()),
  /** The pod that a rollout last replaced, and for what. */
  replaced: z.optional(z.object({ podUid: z.string(), goal: z.string() })),
});
export type MemberNotes = z.infer<typeof notes>;

const replicaNotes = z.pick(notes, { joined: true, ailingSince: true, repairedPod: true });
export type ReplicaNotes = z.infer<typeof replicaNotes>;

const order = z.object({
  kind: z.enum(["switchover", "failover", "restart", "rebuild"]),
  id: z.string(),
  member: z.string(),
  since: time,
  /** The record's epoch and the member's pod when the order was given. */
  epoch: z.int(),
  podUid: z.optional(z.string()),
});
export type StandingOrder = z.infer<typeof order>;

/** When each step that has begun did so, and when it ended, by the step's key. */
const stepTimes = z.record(z.string(), z.object({ since: time, until: z.optional(time) }));
export type StepTimes = z.infer<typeof stepTimes>;

const operation = z.object({
  uid: z.string(),
  since: time,
  /** The members at its start, the primary last. */
  members: z.array(z.string()),
  steps: z.optional(stepTimes),
  /** The member that its order went to. The order's id is the operation's UID. */
  ordered: z.optional(z.string()),
  /** What it has to say at its end, and could not tell by then. */
  note: z.optional(z.string()),
  /** The source of the import is to be shut. */
  decided: z.optional(z.boolean()),
  /** Its data has taken over. The record says so too, but may be lost. */
  landed: z.optional(z.boolean()),
  /** The record's epoch when its job began to copy the data, or when the cluster that it promotes began to stand by. */
  epoch: z.optional(z.int()),
  /** What a security upgrade moved away from. */
  formerPins: z.optional(pins),
  /**
   * Lets a rollout go on whatever the policy and the windows say. `pods` are replaced even if up to date. An `urgent`
   * one waits for no rollout slot.
   */
  rollout: z.optional(
    z.object({ method: z.enum(["InPlace", "Surge"]), pods: z.array(z.string()), urgent: z.optional(z.boolean()) }),
  ),
});
export type RunningOperation = z.infer<typeof operation>;

/** The part of a record that says what data leads, and on what terms. */
const terms = z.pick(clusterRecord, {
  lead: true,
  sync: true,
  async: true,
  floor: true,
  systemId: true,
  timeline: true,
  lineage: true,
});

/** All that it takes to go back to the data from before a major upgrade. */
const formerVersion = z.object({
  since: time,
  pins,
  /** The old members, which a rollback makes the new ones. */
  heirs: z.array(z.string()),
  claims: z.array(z.string()),
  record: terms,
  findings: z.optional(z.array(z.string())),
});

const cutover = z.object({
  /** The operation's UID. */
  id: z.string(),
  kind: z.enum(["restore", "upgrade", "rollback", "promotion"]),
  since: time,
  /** The member that the job's volume becomes. */
  member: z.optional(z.string()),
  /** In an upgrade: the members that more copies of the old data become. */
  standbys: z.optional(z.array(z.string())),
  /** How often the job has been stranded, and has begun again. */
  attempt: z.optional(z.int()),
  /** What the new data runs on, if that is not what the old does. */
  pins: z.optional(pins),
  /** Since when every member is fenced. */
  haltedAt: z.optional(time),
  /** Where the primary stopped. */
  end: z.optional(position),
  former: z.optional(formerVersion),
  /** The cutover has been decided, and can no longer be cancelled. `heirs` are its new members. */
  commit: z.optional(z.object({ heirs: z.array(z.string()), record: terms, keeps: z.optional(z.boolean()) })),
});
export type Cutover = z.infer<typeof cutover>;

const drill = z.object({
  id: z.string(),
  repository: z.string(),
  since: time,
  asked: z.optional(z.boolean()),
  attempt: z.optional(z.int()),
});
export type RunningDrill = z.infer<typeof drill>;

const endedDrill = z.object({
  id: z.string(),
  since: time,
  /** Nothing was found that speaks against the repository. */
  sound: z.boolean(),
  result: z.object({
    time: z.string(),
    passed: z.boolean(),
    message: z.string(),
    backup: z.optional(z.string()),
    restoreSeconds: z.optional(z.number()),
    checkSeconds: z.optional(z.number()),
  }),
});

/** What the operator remembers of one side's members. */
const sideState = z.object({
  pins: z.optional(pins),
  /** When other data than this side's was live, as from a major upgrade to its rollback. */
  absences: z.optional(z.array(period)),
  members: z.record(z.string(), notes),
  /** There is room for one, so two members are never told to stop together. */
  order: z.optional(order),
  /** The cutover that is under way. */
  succession: z.optional(cutover),
  /** The record that a cutover wrote, until a new member has read it. No member could rebuild it before then. */
  unread: z.optional(clusterRecord),
  /** The last primary that was seen to serve, and since when if it took over from another. */
  route: z.optional(z.object({ member: z.string(), since: z.optional(time) })),
  /** A node that a member has left empty, while two others share a place. */
  vacated: z.optional(z.string()),
  /** The last attempt to spread the members: how crowded they were, and which places seemed to have room. */
  spread: z.optional(z.object({ crowding: z.array(z.int()), places: z.array(z.string()), at: time, tries: z.int() })),
  hibernatingSince: z.optional(time),
});
export type SideState = z.infer<typeof sideState>;

/** It has every key, so it replaces all of another side's. */
export const sideStateOf = (state: SideState): SideState =>
  Object.fromEntries(Object.keys(sideState.shape).map((key) => [key, state[key as keyof SideState]])) as SideState;

/** In the order in which its fields come to be set. */
const onlineUpgrade = z.object({
  ...upgradeCourse,
  /** The UID of the operation that began it, and how often that has begun again. */
  operation: z.string(),
  attempt: z.int(),
  /** The member that the job's volume becomes, and what it runs on. */
  member: z.string(),
  pins,
  /** A hash of the spec's databases and scripts at its start. */
  declared: z.string(),
  publish: z.optional(z.boolean()),
  published: z.optional(z.boolean()),
  copyEnd: z.optional(position),
  findings: z.optional(z.array(z.string())),
  /** The side that is not live. A cutover swaps this with the live side's fields. */
  other: z.optional(sideState),
  isAnalysed: z.optional(z.boolean()),
  isReady: z.optional(z.boolean()),
  /** `by` is the UID of the operation that asks for it. */
  cutover: z.optional(z.extend(cutoverOrder, { by: z.string(), attempt: z.int() })),
  /** Why the automatic cutover was given up. */
  refusal: z.optional(z.string()),
});
export type OnlineUpgrade = z.infer<typeof onlineUpgrade>;

const operatorState = z.object({
  ...sideState.shape,
  format: z.literal(2),
  /** The PgCluster that last had volumes. Under this UID, having none means that they were lost. */
  clusterUid: z.optional(z.string()),
  /** No name is used twice: its last holder may still be running on a node that nobody can reach. */
  lastOrdinal: z.int(),
  /** Of the nodes on which the members' data has worked, as Kubernetes names it. */
  architecture: z.optional(z.string()),
  /** What each other major version last ran on, for a restore to a moment of that version. */
  formerPins: z.optional(z.record(z.string(), pins)),
  replicas: z.optional(z.record(z.string(), replicaNotes)),
  /** By repository copy: since when it may have had backups that no other copy has. */
  soleCopies: z.optional(z.record(z.string(), time)),
  /** Those that are running, the oldest first. */
  operations: z.array(operation),
  upgrade: z.optional(formerVersion),
  /** How often the live side has changed. */
  term: z.optional(z.int()),
  online: z.optional(onlineUpgrade),
  /** The members of the side that is not live are being deleted. */
  dismantling: z.optional(z.boolean()),
  /** When the cluster was first seen to have been promoted without the write token. */
  seizedAt: z.optional(time),
  snapshots: z.optional(snapshotsState),
  drill: z.optional(drill),
  /** The last of each repository. */
  drills: z.optional(z.record(z.string(), endedDrill)),
  /** The cluster holds a rollout slot. `step` is the last step that it took, and `at` is when. */
  turn: z.optional(z.object({ step: z.string(), at: time })),
  /** When each present wait began, by its key. */
  waits: z.record(z.string(), time),
});
export type OperatorState = z.infer<typeof operatorState>;

export const BLANK_OPERATOR_STATE: OperatorState = {
  format: 2,
  lastOrdinal: 0,
  members: {},
  operations: [],
  waits: {},
};

type Stored = Pick<Snapshot, "cluster"> & { objects: Pick<Snapshot["objects"], "configMaps"> };

/** Fields that a later version has added stay in what is read, and so in what is written back. */
const format2 = z.looseObject(operatorState.shape);
const format1 = z.extend(z.omit(format2, { format: true, operations: true }), {
  format: z.literal(1),
  operation: z.optional(operation),
});
const anyFormat = z.discriminatedUnion("format", [format1, format2]);
const decodeState = memoizeByText((text) => decode(anyFormat, text));

/** Format 1 had room for one operation, and knew an operation that asked for a drill only by that drill's id. What it kept of a standby cluster, the agents keep. */
function fromFormat1({ operation: run, promotion, floor, ...rest }: z.infer<typeof format1>): OperatorState {
  const rollout = run?.rollout && { ...run.rollout, urgent: run.formerPins === undefined };
  // The next plan drops those that no unfinished operation has asked for.
  const drills = [...Object.values(rest.drills ?? {}), ...(rest.drill ? [rest.drill] : [])];
  const forDrills = drills.map(({ id, since }) => ({ uid: id, since, members: [] }));
  return { ...rest, format: 2, operations: [...(run ? [{ ...run, rollout }] : []), ...forDrills] };
}

/**
 * State that is lost is made again from the PVCs and the pods. State that cannot be read may be a newer operator's, in
 * the middle of a restore or an upgrade.
 */
export function openOperatorState({ cluster, objects }: Stored): { state: OperatorState; unreadable?: Stall } {
  const name = operatorStateName(cluster.metadata.name);
  const text = named(objects.configMaps, name)?.data?.[OPERATOR_STATE_KEY];
  if (!text) return { state: BLANK_OPERATOR_STATE };
  const decoded = decodeState(text);
  if (decoded.ok) return { state: decoded.value.format === 1 ? fromFormat1(decoded.value) : decoded.value };
  const unreadable = stall(
    "UnreadableState",
    `the operator changes and repairs nothing, because it cannot read its state in ConfigMap ${name}: ${decoded.error}`,
    `install the operator that wrote it, or delete ConfigMap ${name} to have the state rebuilt from the PVCs and the pods`,
  );
  return { state: BLANK_OPERATOR_STATE, unreadable };
}

export const readOperatorState = (stored: Stored): OperatorState => openOperatorState(stored).state;

export function withNotes(state: OperatorState, member: string, change: MemberNotes): OperatorState {
  return { ...state, members: { ...state.members, [member]: { ...state.members[member], ...change } } };
}

export function withRun(state: OperatorState, uid: string, change: Partial<RunningOperation>): OperatorState {
  return { ...state, operations: state.operations.map((run) => (run.uid === uid ? { ...run, ...change } : run)) };
}

/** The operation on whose behalf the members are rolled out, if any. */
export const rolloutRun = ({ operations }: OperatorState): RunningOperation | undefined =>
  operations.find(({ rollout }) => rollout);
