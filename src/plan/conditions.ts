import type { Condition } from "../api/fields.ts";

export type Verdict = [holds: boolean, reason: string, message: string];

/** To the second, as Kubernetes writes times. */
export const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, "Z");

export const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

/** A condition keeps its date for as long as it keeps its status. */
export function conditionsOf(
  verdicts: Record<string, Verdict>,
  { before = [], now, generation }: { before?: Condition[]; now: number; generation?: number },
): Condition[] {
  return Object.entries(verdicts).map(([type, [holds, reason, message]]) => {
    const status = holds ? "True" : "False";
    const same = before.find((condition) => condition.type === type && condition.status === status);
    const lastTransitionTime = same?.lastTransitionTime ?? timestamp(now);
    return { type, status, reason, message, lastTransitionTime, observedGeneration: generation };
  });
}
