const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** The durations that both `parseDuration` and CEL's `duration()` read. Neither has days. */
export const DURATION_PATTERN = "^([0-9]{1,5}([.][0-9]+)?(ms|s|m|h))+$";
const DURATION = new RegExp(DURATION_PATTERN);

/** In milliseconds, from a text such as `3s`, `1.5h` or `1h30m`. */
export function parseDuration(text: string): number {
  if (!DURATION.test(text)) {
    throw new Error(`"${text}" is not a duration. Write one such as 500ms, 30s, 5m or 1h30m.`);
  }
  const parts = [...text.matchAll(PART)].map(
    ([, count, unit]) => Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
  );
  return Math.round(parts.reduce((sum, part) => sum + part));
}

/** A duration that may begin with days, for what CEL need not compare. */
export const PERIOD_PATTERN = "^([1-9][0-9]{0,3}d|[0-9]{1,5}[smh])([0-9]{1,5}[smh])*$";

/** In milliseconds, from a text such as `30d` or `1d12h`. */
export function parsePeriod(text: string): number {
  const [, days = "0", rest = text] = /^(\d+)d(.*)$/.exec(text) ?? [];
  return Number(days) * 24 * UNIT_MS.h + parseDuration(rest || "0s");
}

/** For people: the two largest units, as in `45s`, `2m30s` or `3d4h`. */
export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "m"],
    [seconds % 60, "s"],
  ] as const;
  const first = parts.findIndex(([count]) => count > 0);
  if (first < 0) return "0s";
  return parts
    .slice(first, first + 2)
    .map(([count, unit]) => (count > 0 ? `${count}${unit}` : ""))
    .join("");
}
