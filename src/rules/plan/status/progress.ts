// The three conditions by which tools such as Flux and Argo CD tell how far an object is.
import type { Stall } from "../stall.ts";
import { sentence, type Verdict } from "./conditions.ts";
import { type Act } from "../finding.ts";

export const describeStall = ({ cause, remedy }: Stall): string => `${sentence(cause)} Remedy: ${sentence(remedy)}`;

export type Progress = Record<"Ready" | "Reconciling" | "Stalled", Verdict>;

export function stalledBy(stalls: [Stall, ...Stall[]]): Progress {
  const [{ reason }] = stalls;
  const message = stalls.slice(0, 3).map(describeStall).join(" ");
  return {
    Ready: [false, reason, message],
    Reconciling: [false, "Stalled", "Manual action is needed."],
    Stalled: [true, reason, message],
  };
}

/** `reason` is the word for the work that is under way. It is asked only if there is some, and `atRest` only if not. */
export function progressOf(
  { acts, waits, stalls: [first, ...others] }: { acts: Act[]; waits: { what: string }[]; stalls: Stall[] },
  words: { reason: () => string; atRest: () => Verdict },
): Progress {
  if (first) return stalledBy([first, ...others]);
  const Stalled: Verdict = [false, "NoneNeeded", "No manual action is needed."];
  // Quiet acts are done by the time that this status is written.
  const message = acts.find(({ quiet }) => !quiet)?.message ?? (waits[0] && `Waiting for ${waits[0].what}`);
  if (!message) return { Ready: words.atRest(), Reconciling: [false, "Settled", "There is nothing to do."], Stalled };
  const reason = words.reason();
  return { Ready: [false, reason, sentence(message)], Reconciling: [true, reason, sentence(message)], Stalled };
}
