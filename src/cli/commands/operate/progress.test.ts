import { expect, test } from "vitest";
import { progressSince } from "./progress.ts";

const running = (...states) => ({
  phase: "Running",
  steps: states.map((state, index) => ({ name: `restart shop-${index + 1}`, state })),
});

test("each change of a step is told once, and steps to come are not", () => {
  expect(progressSince(undefined, running("Running", "Pending"))).toEqual(["  Running restart shop-1"]);
  expect(progressSince(running("Running", "Pending"), running("Running", "Pending"))).toEqual([]);
  expect(progressSince(running("Running", "Pending"), running("Done", "Running"))).toEqual([
    "  Done    restart shop-1",
    "  Running restart shop-2",
  ]);
});

test("an operation that has not begun says why", () => {
  expect(progressSince(undefined, { phase: "Pending", message: "another is running" })).toEqual([
    "  Pending another is running",
  ]);
});
