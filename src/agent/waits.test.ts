import { expect, test } from "vitest";
import { rest, step, waitFor } from "../rules/ha/decision.ts";
import { Waits } from "./waits.ts";

const retry = waitFor("another try", { next: "it is tried again", patienceMs: 60_000, remedy: "read the log" });
const note = (waits: Waits, decision = retry, now = 0) => waits.note(decision, now, new Date(now));

test("a wait is told of once it has lasted, and until the member is at rest", () => {
  const waits = new Waits();
  note(waits, retry, 0);
  expect(note(waits, retry, 1000)).toBe(1000);
  expect(waits.noteworthy).toBeUndefined();
  note(waits, retry, 2000);
  expect(waits.noteworthy).toMatchObject({ what: "another try", since: new Date(0) });
  note(waits, rest("it serves"), 3000);
  expect(waits.noteworthy).toBeUndefined();
});

test("a failed try in between does not renew the patience", () => {
  const waits = new Waits();
  note(waits, retry, 0);
  note(waits, step({ kind: "kill" }, "a try"), 1000);
  note(waits, retry, 1001);
  note(waits, retry, 5000);
  expect(waits.noteworthy?.since).toEqual(new Date(0));
});
