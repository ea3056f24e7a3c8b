// The annotation that shortens a cluster's waits, as in `podTrouble=5s,absentStandby=4s`.
import { DURATION_PATTERN, formatDuration, parseDuration } from "../../api/duration.ts";
import { annotations } from "../../api/names.ts";
import type { Metadata } from "../../api/resources.ts";
import { DEFAULT_WAIT_MS, type ShortenedWaits, type WaitName } from "../../wire/waits.ts";
import { SECOND, stall, type Stall } from "./finding.ts";

const isWaitName = (name: string): name is WaitName => Object.hasOwn(DEFAULT_WAIT_MS, name);

function readEntry(entry: string): { name: WaitName; ms: number } | { fault: string } {
  const [name = "", ...rest] = entry.split("=").map((part) => part.trim());
  if (!isWaitName(name)) return { fault: `"${name}" is none of ${Object.keys(DEFAULT_WAIT_MS).join(", ")}` };
  const text = rest.join("=");
  const ms = new RegExp(DURATION_PATTERN).test(text) ? parseDuration(text) : 0;
  if (ms >= SECOND && ms <= DEFAULT_WAIT_MS[name]) return { name, ms };
  return { fault: `${name} must be a duration from 1s to ${formatDuration(DEFAULT_WAIT_MS[name])}, not "${text}"` };
}

/** One bad entry leaves every wait at its default. */
export function readWaits(metadata: Metadata): { waits?: ShortenedWaits; refusal?: Stall } {
  const text = metadata.annotations?.[annotations.waits]?.trim();
  if (!text) return {};
  const waits: ShortenedWaits = {};
  for (const entry of text.split(",").map(readEntry)) {
    if ("fault" in entry) {
      const cause = `the annotation ${annotations.waits} cannot be used: ${entry.fault}`;
      return { refusal: stall("InvalidWaits", cause, "remove it, or write it as NAME=DURATION,NAME=DURATION") };
    }
    waits[entry.name] = entry.ms;
  }
  return { waits };
}
