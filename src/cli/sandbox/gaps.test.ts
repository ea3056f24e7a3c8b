import { expect, test } from "vitest";
import { gapsBetween, outagesAmong, pauseBeforeDialing } from "./gaps.ts";

test("gaps come longest first", () => {
  expect(gapsBetween([100, 110, 500, 510, 2000], 0, 50)).toEqual([
    { from: 510, ms: 1490 },
    { from: 110, ms: 390 },
  ]);
});

test("a gap that began before the window counts in full, and one that ended before it does not count", () => {
  expect(gapsBetween([0, 900, 1000, 1400], 1200, 0)).toEqual([{ from: 1000, ms: 400 }]);
});

test.each([60, 400, 4000, 30_000, 600_000])("a gap of %i ms is overstated by at most 25 ms or 1%%", (quietMs) => {
  expect(pauseBeforeDialing(quietMs)).toBeLessThanOrEqual(Math.max(25, quietMs / 100));
});

const failing = (of: "commit" | "login", ...times: number[]) => times.map((time) => ({ time, of }));

test("a gap is an outage if a write failed in it, or if it is very long", () => {
  const [slow, failed, blink, stalled] = [
    { from: 0, ms: 900 },
    { from: 5000, ms: 300 },
    { from: 8000, ms: 20 },
    { from: 20_000, ms: 10_000 },
  ];
  expect(outagesAmong([stalled, slow, failed, blink], failing("commit", 3000, 5100, 8010))).toEqual([failed, stalled]);
});

test("a late acknowledgement does not make two outages of one", () => {
  expect(outagesAmong(gapsBetween([0, 2000, 3000], 0, 0), failing("commit", 1000, 2500))).toEqual([
    { from: 0, ms: 3000 },
  ]);
});

test("a refused login makes an outage only of a gap in which nothing got through for seconds", () => {
  const gaps = gapsBetween([0, 400, 5000], 0, 0);
  expect(outagesAmong(gaps, failing("login", 200, 1000))).toEqual([{ from: 400, ms: 4600 }]);
});
