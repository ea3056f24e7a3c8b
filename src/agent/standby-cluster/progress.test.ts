import { expect, test } from "vitest";
import { progressAfter, type Look, type Progress } from "./progress.ts";

/** What is reported after this many seconds of looks that `change` describes. */
function after(seconds: number, change: (second: number) => Partial<Look>) {
  const usual = {
    streaming: true,
    received: 100,
    replayed: 100,
    position: { timeline: 1, lsn: 100 },
    lastCommit: "then",
    source: 100,
    endsWithShutdown: false,
  };
  let progress: Progress | undefined;
  for (let second = 0; second <= seconds; second++)
    progress = progressAfter(progress, { ...usual, now: second * 1000, ...change(second) });
  return progress!.report;
}

const GONE = { streaming: false, source: undefined };

test.each([
  ["is idle", () => ({}), true],
  ["has shut down", () => ({ ...GONE, endsWithShutdown: true }), true],
  ["commits now and then", (second: number) => ({ lastCommit: String(second >> 1) }), false],
  ["has WAL that is not here", () => ({ source: 200 }), false],
  ["has crashed", () => GONE, false],
  ["is cut off, which the receiver has not noticed", () => ({ source: undefined }), false],
  [
    "has only just shut down, perhaps to switch over",
    (second: number) => (second < 9 ? {} : { ...GONE, endsWithShutdown: true }),
    false,
  ],
])("with a source that %s, whether all is here", (_, change, complete) => {
  expect(after(10, change).complete).toBe(complete);
});

test("only a source that answers and sends nothing has outrun a member", () => {
  expect(after(40, () => ({ streaming: false, source: 900 }))).toMatchObject({ outrun: true, lagBytes: 800 });
  expect(after(40, () => GONE)).toMatchObject({ outrun: false, lagSeconds: 40 });
});
