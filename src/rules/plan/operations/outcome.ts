import type { PgOperation } from "../../../api/kinds.ts";
import type { OperationStatus } from "../../../api/operation.ts";
import type { Stall } from "../finding.ts";
import type { Plan } from "../plan.ts";
import { describeStall } from "../status/status.ts";
import { operationStatusOf } from "./status.ts";

/** The status of each unfinished operation. One that is running tells what the cluster is doing for it. */
export function operationStatuses(plan: Plan, refusals: Stall[] = []): [PgOperation, OperationStatus][] {
  const [stall] = [...refusals, ...plan.stalls];
  const [wait] = plan.waits;
  const doing = plan.acts.find(({ quiet }) => !quiet)?.message ?? (wait ? `Waiting for ${wait.what}` : "Under way");
  const activity = stall ? `Stalled: ${describeStall(stall)}` : doing;
  return plan.operations.progress.map(({ operation, progress }) => [
    operation,
    operationStatusOf(operation, { ...progress, message: progress.message || activity }, plan.view.now),
  ]);
}
