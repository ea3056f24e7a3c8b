// What a cluster needs next. The operator carries this out, and the CLI shows it.
import { checkBootstrap, refuseInheritance } from "./backups/bootstrap.ts";
import { reconcileCopies } from "./backups/copies.ts";
import { reconcileDrill } from "./backups/drills.ts";
import { backupStalls } from "./backups/status.ts";
import { dated, type DatedWait } from "./dated.ts";
import { reconcileSizes } from "./lifecycle/sizes.ts";
import { checkArchitecture } from "./members/architecture.ts";
import { nextDisruption } from "./members/disruption.ts";
import { stall, type Act, type Finding, type Stall } from "./finding.ts";
import { migrateStandbyCluster } from "./standby-cluster/migration.ts";
import { awaitSource } from "./standby-cluster/plan.ts";
import { clearLeftOvers, ensureRecord } from "./bootstrap.ts";
import { diagnose } from "./members/health.ts";
import { importFindings } from "./import/status.ts";
import { reconcileJobs } from "./jobs/job.ts";
import { wantedJobs } from "./jobs/wanted.ts";
import { openOperatorState, type OperatorState } from "./operator-state.ts";
import { checkMetadata } from "./objects/metadata.ts";
import { NO_OPERATIONS, planOperations, type OperationsPlan } from "./operations/queue.ts";
import { isChangingVersion } from "./operations/table.ts";
import { awaitOrder } from "./members/orders.ts";
import { checkVersion } from "./rollout/pins.ts";
import { poolerRefusals } from "./pooler/input.ts";
import { reconcilePooler } from "./pooler/rollout.ts";
import { reconcileMembers } from "./members/policy.ts";
import { dismiss, dropOrphanedVolumes } from "./members/roster.ts";
import { planReplicas, sweepReplicas, type ReplicaPlan } from "./replicas/plan.ts";
import { isProbing } from "./routes/probe.ts";
import { awaitRoute } from "./routes/write-route.ts";
import { settleBothSides } from "./settle.ts";
import { reconcileOtherSide } from "./sides/other-side.ts";
import { upgradeStalls } from "./sides/status.ts";
import type { Snapshot } from "./snapshot.ts";
import { credentialRefusals } from "./sql/credential-problems.ts";
import { declaredIn } from "./sql/declared.ts";
import { sqlProblems } from "./sql/problems.ts";
import { commitCutover, isHalted, reconcileOldMembers } from "./cutover.ts";
import { foundations, saveOperatorState, surroundings } from "./supporting-objects.ts";
import { viewOf, type View } from "./view.ts";
import { checkWindows } from "./rollout/windows.ts";
import { readWaits } from "./waits.ts";
import { holdsFirstPods, reconcileExtensions } from "./extensions/reconcile.ts";
import { reconcileNewVolumes } from "./snapshots/new-volumes.ts";
import { reconcileSnapshots } from "./snapshots/reconcile.ts";
import { awaitAccess } from "./clones/clone.ts";

export interface Plan {
  view: View;
  /** As the first act stores it. */
  state: OperatorState;
  /** In the order in which to do them. */
  acts: Act[];
  /** The most telling first. */
  waits: DatedWait[];
  stalls: Stall[];
  operations: OperationsPlan;
  /** Carried out after `acts`. */
  replicas?: ReplicaPlan[];
}

export function plan(snapshot: Snapshot): Plan {
  const { state: stored, unreadable } = openOperatorState(snapshot);
  const view = viewOf(snapshot, settleBothSides(snapshot, stored));
  if (unreadable)
    return { view, state: view.state, acts: [], waits: [], stalls: [unreadable], operations: NO_OPERATIONS };

  const leftOvers = clearLeftOvers(view);
  const operations = planOperations(view);
  const findings = leftOvers.length > 0 ? leftOvers : findingsOf(view, operations);
  const { waits, stalls, began } = dated(view, findings);
  const decided = findings.filter((finding) => finding.kind === "act");
  const replicas = leftOvers.length > 0 ? [] : planReplicas(view);
  for (const replica of replicas) Object.assign(began, replica.began);
  const verdict = { waits, stalls, operations, replicas };

  const observed: OperatorState = { ...view.state, operations: operations.runs, waits: began };
  const state = decided.reduce((sofar, { remember }) => remember?.(sofar) ?? sofar, observed);
  const after = viewOf(snapshot, state);
  const work =
    leftOvers.length > 0
      ? decided
      : [...foundations(after), ...decided, ...surroundings(after), ...sweepReplicas(view)];
  if (!view.spec.paused) return { view, state: after.state, acts: [...saveOperatorState(after), ...work], ...verdict };

  // Only what was observed is written down, so that waits and steps keep their dates.
  const acts = saveOperatorState({ ...view, state: observed });
  const withheld = work.find(({ quiet }) => !quiet) ?? work[0];
  const cause = `the cluster is paused, which holds back: ${withheld?.message}`;
  const paused = withheld ? [stall("Paused", cause, "set spec.paused to false")] : [];
  return { view, state: observed, acts, ...verdict, stalls: [...paused, ...stalls] };
}

function findingsOf(view: View, operations: OperationsPlan): Finding[] {
  const live = compact([awaitRoute(view), ...decide(view, operations), ...besideMembers(view, operations)]);
  return [...live, ...upgradeStalls(view), ...reconcileOtherSide(view, live)];
}

function decide(view: View, { act: forOperation, obstacles, ending }: OperationsPlan): Finding[] {
  const recordFinding = ensureRecord(view);
  // With every present volume lost, those from before an upgrade can still take over.
  const rescue = view.everyone.length === 0 && view.state.upgrade ? (commitCutover(view) ?? forOperation) : undefined;
  if (recordFinding) return [rescue ?? recordFinding];
  const otherData = refuseInheritance(view);
  if (otherData) return [otherData];

  const { group, members, everyone, state } = view;
  const access = awaitAccess(view);
  const refusals = compact([...refusalsOf(view), access, ...reconcileExtensions(view)]);
  const volumes = members.flatMap((member) => reconcileSizes(view, member));
  const commit = commitCutover(view);
  if (commit) return [commit];
  if (!group.running) return compact([...refusals, ...volumes, ...reconcileMembers(view), ...reconcilePooler(view)]);
  if (holdsFirstPods(view) || (access && everyone.length === 0)) return refusals;
  const migration = migrateStandbyCluster(view);
  if (migration) return [...refusals, ...reconcileMembers(view), migration];
  if (isHalted(view)) return compact([forOperation, ...obstacles]);

  // An operation may be taking the next name for a volume of its own.
  const { lastOrdinal } = forOperation?.remember?.(state) ?? state;
  const repairs = reconcileMembers({ ...view, state: { ...state, lastOrdinal } });
  const departures = everyone.filter(({ notes }) => notes.leaving).map((member) => dismiss(view, member));
  // What these do shows only in the next snapshot, so nothing is stopped on the strength of this one.
  const busy = ending === true || [...repairs, ...departures].some(({ kind }) => kind === "act");
  const disruption = forOperation ? [forOperation] : busy || obstacles.some(isProbing) ? [] : nextDisruption(view);
  return compact([
    ...refusals,
    ...credentialRefusals(view),
    state.order && awaitOrder(view, state.order),
    ...repairs,
    ...diagnose(view),
    awaitSource(view),
    ...sqlProblems(view),
    ...(view.credentials?.problems ?? []),
    ...departures,
    ...dropOrphanedVolumes(view),
    ...volumes,
    ...disruption,
    ...obstacles,
    ...reconcilePooler(view),
    ...importFindings(view),
  ]);
}

/** None of this waits for the members, or holds them up. */
function besideMembers(view: View, { taken }: OperationsPlan): Finding[] {
  if (view.everyone.length === 0) return [];
  return compact([
    ...reconcileOldMembers(view),
    ...reconcileCopies(view),
    ...reconcileJobs(view, wantedJobs(view)),
    reconcileDrill(view, { isAskedFor: taken.includes("drill") }),
    ...backupStalls(view),
    ...reconcileSnapshots(view),
    reconcileNewVolumes(view),
  ]);
}

/** What is wrong with the spec that the CRD cannot see. */
export function refusalsOf(view: View): Stall[] {
  const windows = checkWindows(view.spec.updates.windows ?? [], view.now);
  return [
    view.configuration.refusal,
    isChangingVersion(view) ? undefined : checkVersion(view),
    checkArchitecture(view),
    checkBootstrap(view),
    windows,
    checkMetadata(view),
    readWaits(view.cluster.metadata).refusal,
    ...poolerRefusals(view),
    ...declaredIn(view.cluster).refusals,
  ].filter((each) => each !== undefined);
}

const compact = (findings: (Finding | undefined)[]): Finding[] => findings.filter((finding) => finding !== undefined);
