import { trueCondition, type PgBackup, type PgOperation } from "../../../api/kinds.ts";
import { verbs, type OperationStatus, type OperationStep } from "../../../api/operation.ts";
import { conditionsOf, sentence, timestamp } from "../status/conditions.ts";
import type { Finding } from "../finding.ts";

export interface Step {
  name: string;
  done: boolean;
}

/** How far an operation is. `reason` is the word for its last condition. */
export interface Progress {
  phase: NonNullable<OperationStatus["phase"]>;
  reason?: string;
  message: string;
  steps?: Step[];
  since?: number;
  results?: Pick<OperationStatus, "drill" | "findings" | "benchmark">;
}

export interface Turn extends Progress {
  finding?: Finding;
}

/** All steps before `current` are done. */
export function stepsUpTo<Key extends string>(steps: Record<Key, string>, current: Key): Step[] {
  return Object.values<string>(steps).map((name, index) => ({
    name,
    done: index < Object.keys(steps).indexOf(current),
  }));
}

export const failed = (reason: string, message: string): Progress => ({ phase: "Failed", reason, message });

export function isFinished(operation: PgOperation | PgBackup): boolean {
  return trueCondition(operation, "Complete") !== undefined || trueCondition(operation, "Failed") !== undefined;
}

export function operationStatusOf(
  { metadata, spec, status }: PgOperation,
  progress: Progress,
  now: number,
): OperationStatus {
  const { phase, reason = phase, since } = progress;
  const message = sentence(progress.message);
  const ended = phase === "Complete" || phase === "Failed";
  const context = { before: status?.conditions, now, generation: metadata.generation };
  return {
    observedGeneration: metadata.generation ?? -1,
    verb: verbs.find((verb) => spec[verb] !== undefined),
    phase,
    message,
    startTime: since === undefined ? status?.startTime : timestamp(since),
    completionTime: ended ? timestamp(now) : undefined,
    steps: progress.steps && stepsOf(progress, status?.steps ?? [], now),
    ...progress.results,
    conditions: conditionsOf(
      ended ? { [phase]: [true, reason, message] } : { Reconciling: [true, phase, message] },
      context,
    ),
  };
}

/** The times come from the earlier status. They are for people, and no decision reads them. */
function stepsOf({ steps = [], phase, message }: Progress, before: OperationStep[], now: number): OperationStep[] {
  const current = steps.find(({ done }) => !done);
  return steps.map((step): OperationStep => {
    const { name } = step;
    const { startTime = timestamp(now), completionTime = timestamp(now) } =
      before.find((old) => old.name === name) ?? {};
    if (step.done || phase === "Complete") return { name, state: "Done", startTime, completionTime };
    if (step !== current) return { name, state: "Pending" };
    return { name, state: phase === "Failed" ? "Failed" : "Running", message, startTime };
  });
}

/** For an operation whose cluster does not exist. */
export function statusWithoutCluster(operation: PgOperation, now: number): OperationStatus {
  const { cluster } = operation.spec;
  const message = `There is no PgCluster ${cluster} in namespace ${operation.metadata.namespace}. Correct spec.cluster in a new operation`;
  return operationStatusOf(operation, failed("NoSuchCluster", message), now);
}
