import type { UpdateWindow } from "../../../api/cluster.ts";
import { parseDuration } from "../../../api/duration.ts";
import { occurrencesOf } from "../cron.ts";
import { stall, waitFor, type Stall, type Wait } from "../finding.ts";

/** When the window that is open now opened, or else when the next one does. */
function opening({ start, duration, timeZone }: UpdateWindow, now: number): number {
  const { next } = occurrencesOf(start, timeZone, now - parseDuration(duration));
  if (next === undefined) throw new Error("it never opens");
  return next;
}

/** The CRD can check neither the ranges in a schedule nor the name of a zone. */
export function checkWindows(windows: UpdateWindow[], now: number): Stall | undefined {
  for (const window of windows) {
    try {
      opening(window, now);
    } catch (error) {
      const cause = `updates.windows: "${window.start}" in ${window.timeZone} cannot be used: ${(error as Error).message}`;
      return stall("InvalidWindow", cause, "correct the schedule or the time zone");
    }
  }
  return undefined;
}

/** Nothing, if there are no windows or one is open. */
export function awaitWindow(windows: UpdateWindow[], now: number, remedy: string): Wait | Stall | undefined {
  const invalid = checkWindows(windows, now);
  if (invalid || windows.length === 0) return invalid;
  const opens = Math.min(...windows.map((window) => opening(window, now)));
  if (opens <= now) return undefined;
  return waitFor("the next update window", { key: "window", until: opens, next: "the rollout begins", remedy });
}
