import { expect, test } from "vitest";
import { afterLook, isRecheckDue, isRetryDue, type Look } from "./sql-looks.ts";

const look = (fields: Partial<Look> = {}): Look => ({
  ...{ goal: "a", lsn: 100, began: 0, ended: 10, problems: [], postponed: false, ...fields },
});
const problems = [{ entry: 'role "app"', cause: "it fails", remedy: "mend it" }];

test("an idle server is left alone for minutes, and one that writes is looked at soon", () => {
  const last = afterLook(undefined, look());
  expect(isRecheckDue(last, 3000, { now: 60_000, lsn: 100 })).toBe(false);
  expect(isRecheckDue(last, 3000, { now: 400_000, lsn: 100 })).toBe(true);
  expect(isRecheckDue(last, 3000, { now: 2000, lsn: 200 })).toBe(false);
  expect(isRecheckDue(last, 3000, { now: 4000, lsn: 200 })).toBe(true);
});

test("looks that take long come seldom, but one slow look delays nothing", () => {
  const first = afterLook(undefined, look({ ended: 4000 }));
  expect(isRecheckDue(first, 3000, { now: 8000, lsn: 200 })).toBe(true);
  const last = afterLook(first, look({ began: 8000, ended: 12_000 }));
  expect(isRecheckDue(last, 3000, { now: 60_000, lsn: 200 })).toBe(false);
  expect(isRecheckDue(last, 3000, { now: 120_000, lsn: 200 })).toBe(true);
});

test("a problem with a new spec is reported at once, and one of a later look only if it lasts", () => {
  expect(afterLook(afterLook(undefined, look()), look({ goal: "b", problems })).reported).toEqual(problems);
  const once = afterLook(afterLook(undefined, look()), look({ problems }));
  expect([once.reported, isRetryDue(once, 3000)]).toEqual([[], true]);
  expect(afterLook(once, look({ problems })).reported).toEqual(problems);
});

test("a look that was put off clears no problem, and comes again though nothing is written", () => {
  const failed = afterLook(undefined, look({ problems }));
  expect(afterLook(failed, look({ postponed: true })).reported).toEqual(problems);
  expect(isRecheckDue(afterLook(undefined, look({ postponed: true })), 3000, { now: 4000, lsn: 100 })).toBe(true);
});
