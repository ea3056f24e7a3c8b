// test/postgres/scram.test.ts compares these with what PostgreSQL itself does.
import { expect, test } from "vitest";
import { saslprep } from "./saslprep.ts";

test.each([
  ["pass\u00a0wo\u00adrd\ufb01", "pass wordfi"],
  ["\u05d0\u2122\u05d1", "\u05d0TM\u05d1"],
  ["a\u2135", "a\u05d0"],
])("%j is allowed before it is normalised, and becomes %j", (password, prepared) => {
  expect(saslprep(password)).toBe(prepared);
});

test.each(["pass\u1d2c", "cafe\u0341", "\ufb01\u{ffffe}", "\u0627\uff11", "\u00ad"])(
  "%j is taken as it is",
  (password) => {
    expect(saslprep(password)).toBe(password);
  },
);
