// What a rule of the planner can conclude: act, wait, or ask for a person. There is no fourth answer.
import type { KubeObject, Metadata, Pod } from "../../api/resources.ts";
import type { OperatorState } from "./operator-state.ts";
import type { WrittenKind } from "./snapshot.ts";
import type { Stall } from "./stall.ts";
import type { Wait } from "./wait.ts";

export { stall, type Stall } from "./stall.ts";
export { waitFor, type Wait } from "./wait.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const DAY = 24 * 60 * MINUTE;

export type Write =
  | { verb: "create"; kind: WrittenKind; object: KubeObject }
  | { verb: "patch"; kind: WrittenKind; target: Metadata; patch: Record<string, unknown> }
  /** With a `successor`, only if the API server would accept that pod in its place. */
  | { verb: "delete"; kind: WrittenKind; target: Metadata; graceSeconds?: number; successor?: Pod };

export interface Act {
  kind: "act";
  /** One word, and a sentence that says why. They become the event. */
  reason: string;
  message: string;
  writes: Write[];
  remember?: (state: OperatorState) => OperatorState;
  /** The member whose Postgres this stops on purpose. */
  stops?: string;
  /** Routine work, which is logged but is no event. */
  quiet?: boolean;
  /** If it fails, the acts after it are not tried. */
  vital?: boolean;
  /** Its refusal is no stall, because its rule does without. */
  dispensable?: boolean;
  /** It is done only if an uncached list shows that the cluster has no PVC. */
  onlyWithoutClaims?: boolean;
}

export type Finding = Act | Wait | Stall;

export function act(reason: string, message: string, how: Partial<Omit<Act, "kind" | "reason" | "message">>): Act {
  return { kind: "act", reason, message, writes: [], ...how };
}

/** The next step of a wait that the operator can do nothing more about. */
export const THEN_STALLED = "the cluster is marked Stalled";

export const readTheLog = (member: string): string =>
  `see \`kubectl describe pod ${member}\` and \`kubectl logs ${member} -c postgres\``;

export const listed = (items: { name: string }[]): string => items.map(({ name }) => name).join(", ");
