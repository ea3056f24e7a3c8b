import type { ClusterSpec } from "../../api/cluster.ts";
import { recordName } from "../../api/names.ts";
import type { ConfigMap } from "../../api/resources.ts";
import type { Durability } from "../../wire/input.ts";
import { clusterRecord, FIRST_MEMBER_KEY, RECORD_KEY, type ClusterRecord } from "../../wire/record.ts";
import type { ShortenedWaits } from "../../wire/waits.ts";
import { observeRepositories, type Repository } from "./backups/repositories.ts";
import { configurationOf, presentInput, type Configuration } from "./configuration.ts";
import { memberGroup, type Group } from "./lifecycle/topology.ts";
import { observeMembers, type Member, type Membership } from "./members/members.ts";
import type { OperatorState, Pins } from "./operator-state.ts";
import { readerOf } from "./readers.ts";
import { pinsOf } from "./rollout/pins.ts";
import { named, type Snapshot } from "./snapshot.ts";
import { withUndeclared } from "./tablespaces/undeclared.ts";
import { readWaits } from "./waits.ts";
import { sideOf, type Side } from "../../wire/sides.ts";

/** A snapshot, read: what every rule of the planner starts from. */
export interface View extends Snapshot, Membership {
  name: string;
  spec: ClusterSpec;
  state: OperatorState;
  /** Whose members, record and input it has. That is the live side, unless `otherSideOf` made it. */
  side: Side;
  recordObject?: ConfigMap;
  record?: ClusterRecord;
  /** The member that may run initdb, while none has. */
  firstMember?: string;
  /** What the spec asks of the members. */
  group: Group;
  /** Everyone who is not leaving. */
  members: Member[];
  pins: Pins;
  durability: Durability;
  configuration: Configuration;
  repositories: Repository[];
  waits?: ShortenedWaits;
}

const readRecord = readerOf(clusterRecord);

export function viewOf(seen: Snapshot & { side?: Side }, state: OperatorState): View {
  const snapshot = { ...seen, side: seen.side ?? sideOf(state.term) };
  const { metadata, spec } = snapshot.cluster;
  const recordObject = named(snapshot.objects.configMaps, recordName(metadata.name, snapshot.side));
  const text = recordObject?.data?.[RECORD_KEY];
  const read = readRecord(text);
  const stored = read?.home === recordObject?.metadata.uid ? read : undefined;
  const record = stored ?? state.unread;
  const firstMember = text === undefined ? recordObject?.data?.[FIRST_MEMBER_KEY] : undefined;

  const group = memberGroup(spec);
  const rollCall = presentInput(snapshot)?.orders.rollCall;
  const membership = observeMembers({ ...snapshot, rollCall }, group, state, record);
  const members = membership.everyone.filter(({ notes }) => !notes.leaving);
  const pins = pinsOf(snapshot, state, { members, bootstrapped: firstMember === undefined });
  return {
    ...snapshot,
    ...membership,
    name: metadata.name,
    spec,
    state,
    recordObject,
    record,
    firstMember,
    group: withUndeclared(group, members),
    members,
    pins,
    durability: durabilityOf(spec, state),
    configuration: configurationOf(snapshot, pins.version, group, members),
    repositories: observeRepositories(snapshot, membership.everyone, firstMember !== undefined),
    waits: readWaits(metadata).waits,
  };
}

function durabilityOf({ durability, instances }: ClusterSpec, { online }: OperatorState): Durability {
  // A failover that lost one of a cutover's own commits would leave both sides open, or neither.
  if (durability === "Async" && online?.cutover) return "Preferred";
  return durability ?? (instances >= 3 ? "Required" : "Preferred");
}

export const memberNamed = (view: View, name: string | undefined): Member | undefined =>
  view.members.find((member) => member.name === name);

export const standbysOf = (view: View): Member[] => view.members.filter(({ isPrimary }) => !isPrimary);
