// A cluster's status, derived afresh from each plan.
import type { ClusterStatus, StallStatus } from "../../../api/cluster-status.ts";
import type { PgCluster } from "../../../api/kinds.ts";
import { bootstrapReportOf } from "../backups/bootstrap.ts";
import { repositoryStatuses } from "../backups/status.ts";
import { conditionsOf, sentence, timestamp } from "./conditions.ts";
import { stalledBy } from "./progress.ts";
import { longWork } from "./long-work.ts";
import { importStatusOf } from "../import/status.ts";
import { wantedJobs } from "../jobs/wanted.ts";
import { stall, type Stall } from "../finding.ts";
import { droppedWalStatus, secondWriter, standbyClusterStatus } from "../standby-cluster/status.ts";
import { slotStatuses } from "../members/slots.ts";
import { memberSelector } from "../objects/metadata.ts";
import { keptByUpgrade } from "../operations/former-version.ts";
import { dataVersion } from "../rollout/pins.ts";
import type { MemberReport } from "../../../wire/report.ts";
import type { State } from "../members/members.ts";
import type { Plan } from "../plan.ts";
import { onlineRollbackOf, upgradeStatusOf } from "../sides/status.ts";
import { bindingSecret, declaredIn } from "../sql/declared.ts";
import { tablespaceStatuses } from "../tablespaces/status.ts";
import { extensionStatuses } from "../extensions/reconcile.ts";
import { snapshotsStatusOf } from "../snapshots/status.ts";
import { cloneStatusOf } from "../clones/clone.ts";
import { verdictsOf } from "./verdicts.ts";
import { pendingChanges } from "./pending.ts";

/** Each entry of a spec can stall by itself, and a status must stay small enough to be stored. */
const MOST_STALLS = 20;

const stallStatus = ({ reason, cause, remedy }: Stall): StallStatus => ({
  reason,
  cause: sentence(cause),
  remedy: sentence(remedy),
});

/** `refusals` are the writes of this plan that the API server turned down. */
export function statusOf(plan: Plan, refusals: Stall[] = []): ClusterStatus {
  const { view } = plan;
  const { cluster, members, now } = view;
  const wait = plan.waits.find(({ deadline }) => deadline <= now) ?? plan.waits[0];
  const { upgrade } = view.state;
  const pending = pendingChanges(view);
  const binding = bindingSecret(declaredIn(cluster));
  const { roles } = view.credentials ?? cluster.status ?? {};
  const work = longWork(view, wantedJobs(view));
  const following = standbyClusterStatus(view);
  const stalls = [...refusals, ...plan.stalls];
  return {
    observedGeneration: cluster.metadata.generation ?? -1,
    primary: view.spec.hibernate || following ? undefined : view.primary?.name,
    instances: members.length,
    readyInstances: members.filter(({ healthy }) => healthy).length,
    selector: Object.entries(memberSelector(view.name))
      .map((pair) => pair.join("="))
      .join(","),
    postgresVersion: dataVersion(members) ?? cluster.status?.postgresVersion,
    import: importStatusOf(view),
    following,
    secondWriter: secondWriter(view),
    droppedWal: droppedWalStatus(view),
    upgrade: upgradeStatusOf(view),
    side: view.side === "a" ? undefined : view.side,
    rollback: upgrade
      ? {
          version: upgrade.pins.version,
          since: timestamp(upgrade.since),
          claims: keptByUpgrade(view).map(({ metadata }) => metadata.name),
        }
      : onlineRollbackOf(view),
    durability: view.durability,
    members: view.everyone.map(({ name, pod, isPrimary, state, notes, report }) => ({
      name,
      node: pod?.spec?.nodeName,
      role: isPrimary && !following ? "primary" : "standby",
      state: notes.leaving
        ? "Leaving"
        : view.spec.hibernate && !pod
          ? "Hibernated"
          : shownState(state, report, following !== undefined),
      lagBytes: report?.replay?.lagBytes,
      replayLagBytes: report?.replay?.replayLagBytes,
      timeline: report?.timeline,
      syncState: isPrimary || !view.record ? undefined : view.record.sync.members.includes(name) ? "quorum" : "async",
      version: report?.release,
    })),
    extensions: extensionStatuses(view),
    slots: slotStatuses(view),
    tablespaces: tablespaceStatuses(view),
    progress: work.length > 0 ? work : undefined,
    waitingFor: wait && {
      what: wait.what,
      since: timestamp(wait.since),
      next: wait.next,
      deadline: timestamp(wait.deadline),
      remedy: wait.remedy,
    },
    stalls: stalls.length > 0 ? stalls.slice(0, MOST_STALLS).map(stallStatus) : undefined,
    pending: pending.length > 0 ? pending : undefined,
    clone: cloneStatusOf(view),
    restoredFrom: (bootstrapReportOf(view) ?? { source: cluster.status?.restoredFrom }).source,
    repositories: repositoryStatuses(view),
    snapshots: snapshotsStatusOf(view),
    lastRepair: view.serving?.sqlRepair ?? cluster.status?.lastRepair,
    roles: roles?.length ? roles : undefined,
    binding: binding === undefined ? undefined : { name: binding },
    conditions: conditionsOf(verdictsOf(plan, stalls), {
      before: cluster.status?.conditions,
      now,
      generation: cluster.metadata.generation,
    }),
  };
}

/** The leader of a standby cluster is a standby too. */
const shownState = (state: State, report: MemberReport | undefined, standsBy: boolean): State =>
  standsBy && state === "Serving" ? (report?.following?.streaming ? "Streaming" : "NotStreaming") : state;

/** For a cluster that could not be planned at all. The rest of its status is left as it last was. */
export function statusAfterFault({ metadata, status }: PgCluster, error: Error, now: number): ClusterStatus {
  const cause = `the operator cannot work out what this cluster needs, so it changes and repairs nothing: ${error.message}`;
  const remedy = "revert the last change of the spec, and report this with the output of `howdah report`";
  const before = status?.conditions ?? [];
  const fault = stall("OperatorFault", cause, remedy);
  const verdicts = stalledBy([fault]);
  const fresh = conditionsOf(verdicts, { before, now, generation: metadata.generation });
  return {
    ...status,
    observedGeneration: metadata.generation ?? -1,
    stalls: [stallStatus(fault)],
    conditions: [...before.filter(({ type }) => !(type in verdicts)), ...fresh],
  };
}
