import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "./duration.ts";

test("durations are read as Kubernetes reads them", () => {
  expect(["500ms", "3s", "1.5m", "1h30m", "1m5ms"].map(parseDuration)).toEqual([500, 3000, 90_000, 5_400_000, 60_005]);
});

test.each(["", "5", "1d", "-1s", "1h 30m", "s"])("%j is not a duration", (text) => {
  expect(() => parseDuration(text)).toThrow("is not a duration");
});

test("a duration is shown in its two largest units", () => {
  const seconds = [-1, 0.4, 45, 150, 3605, 273_600];
  expect(seconds.map((count) => formatDuration(count * 1000))).toEqual(["0s", "0s", "45s", "2m30s", "1h", "3d4h"]);
});
