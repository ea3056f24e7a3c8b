import type { Condition } from "../../../api/fields.ts";

export type Verdict = [holds: boolean, reason: string, message: string];

const LATEST = Date.parse("9999-12-31T23:59:59Z");

/** To the second, as Kubernetes writes times. An agent may report one that cannot be written so. */
export function timestamp(time: number): string {
  return new Date(Math.min(time, LATEST)).toISOString().replace(/\.\d+Z$/, "Z");
}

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
