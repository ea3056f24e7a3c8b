// Who belongs to a cluster, and how each is doing. A report is believed only as far as nothing contradicts it.
import { parseDuration } from "../../../api/duration.ts";
import { labels, memberName, memberOrdinal, reportsName } from "../../../api/names.ts";
import type { Claim } from "../../../api/resources.ts";
import { protocolOf } from "../../../wire/protocol.ts";
import { recordedPrimary, type ClusterRecord } from "../../../wire/record.ts";
import type { MemberReport, MemberState } from "../../../wire/report.ts";
import { isSameJson } from "../hash.ts";
import { isClaimDeleted, observeInstance, type Instance } from "../lifecycle/instance.ts";
import { fateOf, type Failing, type Fate } from "../lifecycle/loss.ts";
import type { Group } from "../lifecycle/topology.ts";
import type { MemberNotes, OperatorState } from "../operator-state.ts";
import { isEnding, isPostgresReady, isRunning, postgresStatus } from "../pod-state.ts";
import { readReport } from "../readers.ts";
import { stampedIntent } from "../rollout/intent.ts";
import { named, type Snapshot } from "../snapshot.ts";
import { callTheRoll } from "./roll-call.ts";
import type { Side } from "../../../wire/sides.ts";
import { sideOfObject } from "../sides/term.ts";

/** The agent's own word, or what is known in its absence. */
export type State =
  | MemberState
  | "NoPod"
  | "Pending"
  | "Terminating"
  | "Down"
  | "Unreachable"
  | "NotStreaming"
  | "Replaying"
  | "ReplayStuck";

interface Sighting extends Instance {
  /** From the agent that runs now. */
  report?: MemberReport;
  /** From any of its pods. What it says of the volume still holds. */
  lastReport?: MemberReport;
  notes: MemberNotes;
  fenced: boolean;
}

export interface Member extends Sighting, Fate {
  isPrimary: boolean;
  state: State;
  /** It serves or streams, and its container is ready. */
  healthy: boolean;
}

export interface Membership {
  /** In order of age, with those that are leaving. */
  everyone: Member[];
  primary?: Member;
  /** The primary's account of itself, if the write Service leads to it and it is there. */
  serving?: NonNullable<MemberReport["primary"]>;
  /** A time for the agents to echo, while no node says whether they live. */
  rollCall?: number;
}

/** `rollCall` is the one that the agents have been given. */
type Seen = Snapshot & Pick<Membership, "rollCall"> & { side: Side };

export function observeMembers(
  snapshot: Seen,
  group: Group,
  operatorState: OperatorState,
  record: ClusterRecord | undefined,
): Membership {
  const sighted = snapshot.objects.claims
    .filter(({ metadata }) => isMemberName(snapshot.cluster.metadata.name, metadata.name))
    .filter((claim) => holdsPresentData(claim, record) && sideOfObject(claim, operatorState) === snapshot.side)
    .map((claim) => sight(snapshot, operatorState, observeInstance(snapshot, claim, group.volumes)))
    .filter((member) => !isGone(member))
    .sort((a, b) => memberOrdinal(a.name) - memberOrdinal(b.name));

  // While the record is lost, the primary goes on.
  const primaryName = record ? recordedPrimary(record) : sighted.find(({ report }) => report?.primary)?.name;
  const { sightings, rollCall } = withAgentsWord(snapshot, sighted, primaryName);
  const primary = sightings.find(({ name }) => name === primaryName);
  const report = primary?.report;
  const current = !record || (record.lead.kind === "primary" && report?.epoch === record.epoch);
  // A live primary soon stops listing a standby that cannot hear it. A dead one never corrects its report.
  const silent = sightings.some(
    (other) =>
      other.report?.primarySilent &&
      other.report.epoch === report?.epoch &&
      report.primary?.streaming.includes(other.name),
  );
  const serving = current && !silent ? report?.primary : undefined;

  const patienceMs = parseDuration(snapshot.cluster.spec.failover.replaceAfter);
  const sound = sightings.filter((member) => member === primary || serving?.streaming.includes(member.name));
  const everyone = sightings.map((member): Member => {
    const isPrimary = member.name === primaryName;
    const streams = serving?.streaming.includes(member.name) ?? false;
    const confirmed = isPrimary ? serving !== undefined : streams;
    const state = stateOf(member, { confirmed, silent: isPrimary && silent });
    const healthy = state === (isPrimary ? "Serving" : "Streaming") && confirmed && isPostgresReady(member.pod);
    const fate = fateOf(member, failingOf(member, state, sound), patienceMs, snapshot.now);
    return { ...member, ...fate, isPrimary, state, healthy };
  });
  return { everyone, primary: everyone.find(({ isPrimary }) => isPrimary), serving, rollCall };
}

/** A node may have lost only its kubelet, or be late. Its member is believed for as long as an agent vouches for it. */
function withAgentsWord(
  snapshot: Seen,
  sighted: Sighting[],
  primaryName: string | undefined,
): { sightings: Sighting[]; rollCall?: number } {
  const primary = sighted.find(({ name }) => name === primaryName);
  const doubted = primary && doubtedReport(primary);
  const vouches = ({ report }: Sighting): boolean =>
    report?.state === "Streaming" && report.epoch === doubted?.epoch && !report.primarySilent;
  const rollCall =
    doubted?.primary && primary && !sighted.some(({ report }) => report)
      ? callTheRoll(primary, doubted, snapshot.rollCall, snapshot.now)
      : undefined;
  const believed = primary?.report ?? (rollCall?.isPresent || sighted.some(vouches) ? doubted : undefined);

  const sightings = sighted.map((member) => {
    if (member === primary) return { ...member, report: believed };
    const streams = believed?.primary?.streaming.includes(member.name);
    return streams ? { ...member, report: member.report ?? doubtedReport(member) } : member;
  });
  return { sightings, rollCall: rollCall?.at };
}

/** The report of the present pod of a member whose node is silent. */
const doubtedReport = ({ nodeLost, lastReport, pod }: Sighting): MemberReport | undefined =>
  nodeLost && lastReport?.podUid === pod?.metadata.uid ? lastReport : undefined;

/**
 * A new member would fare no better if the agent asks for a person, or if the cause may lie in the spec. A standby that
 * streams and does not replay still confirms commits, and a person may have paused it, or let a query hold it up.
 */
function failingOf(member: Sighting, state: State, sound: Sighting[]): Failing | undefined {
  const { ailingSince, repairedPod, joined } = member.notes;
  if (ailingSince === undefined) return undefined;
  const { problem, waiting } = member.report ?? {};
  const needsPerson =
    state === "ReplayStuck" || problem !== undefined || refusesItsImage(member) || waiting?.patienceMs === 0;
  return { since: ailingSince, repairedPod, curable: joined && !needsPerson && !mayFailOfItsSpec(member, sound) };
}

/** No member that works runs its spec, and it was not seen to fail on a spec that one did. */
export const mayFailOfItsSpec = (member: Sighting, sound: Sighting[]): boolean =>
  !member.notes.repairedPod && !sound.some((other) => other !== member && runsAlike(member, other));

export const runsAlike = (one: Instance, other: Instance | undefined): boolean =>
  isSameJson(stampedIntent(one.pod), stampedIntent(other?.pod));

/** An agent of protocol 1 only reports a mismatch of collations, and goes on. */
export const refusesItsImage = ({ report }: Sighting): boolean =>
  report?.collationMismatch !== undefined && protocolOf(report) >= 2;

/** An agent before protocol 3 follows a source by itself, with no record. */
export const followsAlone = ({ lastReport }: Sighting): boolean =>
  lastReport?.following !== undefined && protocolOf(lastReport) < 3;

const componentOf = ({ metadata }: Claim): string | undefined => metadata.labels?.[labels.component];

const isNewMember = ({ metadata }: Claim, record: ClusterRecord | undefined): boolean =>
  record?.succession?.heirs.includes(metadata.labels?.[labels.member] ?? metadata.name) ?? false;

/** A job's volume. The record decides when that becomes a member's, and the label only follows. */
export const isScratch = (claim: Claim, record: ClusterRecord | undefined): boolean =>
  componentOf(claim) === "scratch" && !isNewMember(claim, record);

/** The PVC holds data from before a cutover. */
const isFormer = (claim: Claim, record: ClusterRecord | undefined): boolean =>
  (componentOf(claim) === "former" && !isNewMember(claim, record)) ||
  (record?.succession?.superseded.includes(claim.metadata.labels?.[labels.member] ?? claim.metadata.name) ?? false);

export function formerClaims({ objects, record }: Pick<Snapshot, "objects"> & { record?: ClusterRecord }): Claim[] {
  return objects.claims.filter((claim) => isFormer(claim, record) && !claim.metadata.deletionTimestamp);
}

const holdsPresentData = (claim: Claim, record: ClusterRecord | undefined): boolean =>
  !isScratch(claim, record) && !isFormer(claim, record);

export function isMemberName(cluster: string, name: string): boolean {
  return Number.isSafeInteger(memberOrdinal(name)) && memberName(cluster, memberOrdinal(name)) === name;
}

function sight({ cluster, objects }: Snapshot, operatorState: OperatorState, instance: Instance): Sighting {
  const { name, pod, nodeLost } = instance;
  const lastReport = readReport(named(objects.configMaps, reportsName(cluster.metadata.name))?.data?.[name]);
  const live = lastReport?.podUid === pod?.metadata.uid && isRunning(pod) && !nodeLost;
  return {
    ...instance,
    report: live ? lastReport : undefined,
    lastReport,
    notes: operatorState.members[name] ?? {},
    fenced: cluster.spec.fenced?.includes(name) ?? false,
  };
}

/** A deleted PVC lasts as long as its pod. Until that is deleted too, the member runs and counts. */
const isGone = (member: Instance): boolean => isClaimDeleted(member) && (!member.pod || isEnding(member.pod));

const FOLLOWING_STATES: MemberState[] = ["Starting", "Waiting", "Streaming"];

export function stateOf(
  { pod, nodeLost, report }: Pick<Sighting, "pod" | "nodeLost" | "report">,
  word: { confirmed: boolean; silent: boolean },
): State {
  if (!pod) return "NoPod";
  if ((nodeLost && !report) || word.silent) return "Unreachable";
  if (isEnding(pod)) return "Terminating";
  if (!isRunning(pod)) {
    const container = postgresStatus(pod);
    return (container?.state?.terminated ?? container?.lastState?.terminated) ? "Down" : "Pending";
  }
  if (!report) return "Starting";
  const { behind, standstill } = report.replay ?? {};
  if (behind && !standstill && FOLLOWING_STATES.includes(report.state)) return "Replaying";
  if (word.confirmed) return standstill && report.state === "Streaming" ? "ReplayStuck" : report.state;
  if (report.state === "Serving") return "Unreachable";
  return report.state === "Streaming" ? "NotStreaming" : report.state;
}

/** It is current, and its data outlives its pod. */
export const hasLastingCopy = (member: Member): boolean => member.healthy && !isClaimDeleted(member);

/** Long work that is going somewhere, and that a restart would only set back. */
export function isProgressing({ state }: Member): boolean {
  return ["Initializing", "Cloning", "Rewinding", "CatchingUp", "Replaying"].includes(state);
}

/** Its agent sees a recovery, a checkpoint or other long work advance. What waits for that needs no person. */
export const isAdvancing = (member: Member | undefined): boolean =>
  member?.state !== "Unreachable" &&
  (member?.report?.checkpointing ?? (member?.report?.progress?.bytesPerSecond ?? 0) > 0);

/** Its Postgres has yet to stop, by the word of an agent that runs. */
export const isAwake = ({ report, pod }: Member): boolean =>
  report !== undefined && report.state !== "Fenced" && !isEnding(pod);
