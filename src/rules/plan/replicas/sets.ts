// Each PgReplica of a cluster, read: its group, and how each of its instances is doing.
import { parseDuration } from "../../../api/duration.ts";
import type { PgReplica } from "../../../api/kinds.ts";
import { annotations, labels, reportsName } from "../../../api/names.ts";
import type { Claim, KubeObject } from "../../../api/resources.ts";
import type { ClusterRecord } from "../../../wire/record.ts";
import { replicaOf } from "../../../wire/replica.ts";
import type { MemberReport } from "../../../wire/report.ts";
import { presentInput } from "../configuration.ts";
import { isClaimDeleted, observeInstance, type Instance } from "../lifecycle/instance.ts";
import { fateOf, type Failing, type Fate } from "../lifecycle/loss.ts";
import { memberGroup } from "../lifecycle/topology.ts";
import { stateOf, type State } from "../members/members.ts";
import type { OperatorState, ReplicaNotes } from "../operator-state.ts";
import { isEnding, isReady, isRunning, podTrouble } from "../pod-state.ts";
import { readReport } from "../readers.ts";
import { named } from "../snapshot.ts";
import { withUndeclared } from "../tablespaces/undeclared.ts";
import type { View } from "../view.ts";

export interface Replica extends Instance, Fate {
  /** From the agent that runs now, and from any of its pods. */
  report?: MemberReport;
  lastReport?: MemberReport;
  notes: ReplicaNotes;
  state: State | "Queued" | "Stopped" | "Outdated";
  /** A restore or an upgrade has given the cluster other data. */
  outdated: boolean;
  /** The Service leads to it. */
  ready: boolean;
  /** It is ready, and streams or stands where it was told to. */
  healthy: boolean;
}

export interface ReplicaSet {
  name: string;
  object: PgReplica;
  /** The cluster, as if its members were to be like these replicas. The rules for pods and volumes read this. */
  like: View;
  /** The oldest first. */
  instances: Replica[];
}

export const replicaSelector = (cluster: string, replica: string): Record<string, string> => ({
  [labels.cluster]: cluster,
  [labels.component]: "replica",
  [labels.replica]: replica,
});

export const setNameOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.[labels.replica];

export const ordinalOf = (name: string): number => Number(/\.replica\.(\d+)/.exec(name)?.[1] ?? 0);

/** It changes when the cluster's data is replaced, and at no failover. */
export const dataStamp = ({ systemId, succession }: ClusterRecord): string => `${systemId}/${succession?.id ?? ""}`;

const createdAt = ({ metadata }: KubeObject): string => `${metadata.creationTimestamp ?? "new"} ${metadata.name}`;

/** The oldest first. */
export function replicaSetsOf(view: View): ReplicaSet[] {
  return (view.replicas ?? [])
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .toSorted((a, b) => createdAt(a).localeCompare(createdAt(b)))
    .map((object) => {
      const [{ name }, like] = [object.metadata, likeCluster(view, object)];
      const instances = view.objects.claims
        .filter((claim) => setNameOf(claim) === name && replicaOf(claim.metadata.name) === name)
        .map((claim) => observeReplica(like, claim))
        .filter((each) => !isClaimDeleted(each) || (each.pod && !isEnding(each.pod)))
        .sort((a, b) => ordinalOf(a.name) - ordinalOf(b.name));
      return { name, object, like, instances };
    });
}

function likeCluster(view: View, { spec: own }: PgReplica): View {
  const spec = {
    ...view.spec,
    instances: own.instances,
    resources: own.resources ?? view.spec.resources,
    storage: { ...view.spec.storage, ...own.storage },
    placement: own.placement,
    podTemplate: own.podTemplate ?? view.spec.podTemplate,
  };
  return { ...view, spec, cluster: { ...view.cluster, spec }, group: withUndeclared(memberGroup(spec), view.members) };
}

function observeReplica(like: View, claim: Claim): Replica {
  const { objects, record, now } = like;
  const instance = observeInstance(like, claim, like.group.volumes);
  const { name, pod, nodeLost } = instance;
  const lastReport = readReport(named(objects.configMaps, reportsName(like.name))?.data?.[name]);
  const report = lastReport?.podUid === pod?.metadata.uid && isRunning(pod) && !nodeLost ? lastReport : undefined;
  const notes = like.state.replicas?.[name] ?? {};

  const outdated = record !== undefined && claim.metadata.annotations?.[annotations.data] !== dataStamp(record);
  const ready = isReady(pod) && !isEnding(pod) && !nodeLost;
  const usual = stateOf({ pod, nodeLost, report }, { confirmed: ready || !!report?.replay?.behind, silent: false });
  const isQueued =
    report && usual !== "Cloning" && presentInput(like)?.replicas?.[setNameOf(claim) ?? ""]?.queued?.includes(name);
  const state = report?.stop?.stands && ready ? "Stopped" : outdated ? "Outdated" : isQueued ? "Queued" : usual;
  const healthy = ready && (state === "Streaming" || state === "Stopped");
  const fate = fateOf(
    instance,
    failingOf(instance, notes, report),
    parseDuration(like.spec.failover.replaceAfter),
    now,
  );
  return { ...instance, ...fate, report, lastReport, notes, state, outdated, ready, healthy };
}

/** A new one would fare no better if the agent asks for a person, or if this one has never worked. */
function failingOf({ pod }: Instance, notes: ReplicaNotes, report: MemberReport | undefined): Failing | undefined {
  const { ailingSince: since, repairedPod, joined } = notes;
  const needsPerson = (report?.problem ?? report?.collationMismatch ?? podTrouble(pod)) !== undefined;
  return since === undefined ? undefined : { since, repairedPod, curable: joined && !needsPerson };
}

/** Long work, the wait for it, or a replay that a reader holds up. A restart would only set these back. */
export const isBusy = ({ state }: Replica): boolean =>
  ["Queued", "Cloning", "Rewinding", "CatchingUp", "Replaying", "ReplayStuck"].includes(state);

/** Without a primary no replica can stream, and that is not its fault. */
export function replicaNotes(view: View): OperatorState["replicas"] {
  if (!view.replicas) return view.state.replicas;
  const { serving, spec, group, now } = view;
  const entries = replicaSetsOf(view).flatMap(({ object, instances }) =>
    instances.map((replica): [string, ReplicaNotes] => {
      const { notes, ready, healthy, escalation, pod } = replica;
      const isExcused = ready || isBusy(replica) || spec.paused || !group.running || object.spec.stopBefore;
      const isRepaired = escalation?.step === "pod" && now >= escalation.at;
      return [
        replica.name,
        {
          joined: notes.joined ?? (healthy || undefined),
          ailingSince: isExcused || (!serving && !replica.stranded) ? undefined : (notes.ailingSince ?? now),
          repairedPod: ready ? undefined : isRepaired ? pod?.metadata.uid : notes.repairedPod,
        },
      ];
    }),
  );
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
