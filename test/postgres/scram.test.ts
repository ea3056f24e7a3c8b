// Howdah's verifiers, against those that PostgreSQL makes with the SASLprep that it shares with libpq.
import type pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { saltOf, scramVerifier } from "../../src/operator/scram.ts";
import { LocalPostgres } from "./local.ts";

let local: LocalPostgres;
let admin: pg.Client;

beforeAll(async () => {
  local = await LocalPostgres.create("18");
  admin = await local.start({});
  await admin.query("create role app");
});
afterAll(() => local.remove());

// Each password that SASLprep refuses also has a character that it would change, so that the two ways differ.
test.each([
  ["ASCII", "p@ss/'word"],
  ["an ASCII control character", "pass\tword\n"],
  ["a combining accent", "cafe\u0301"],
  ["a no-break space and a soft hyphen", "pass\u00a0wo\u00adrd"],
  ["a zero-width space, which is in both of SASLprep's maps", "pass\u200bword"],
  ["compatibility characters", "\u2168\ufb01\uff21"],
  ["right-to-left letters", "\u05d0\u00a0\u05d1"],
  ["nothing but what is mapped to nothing", "\u00ad\ufeff"],
  ["a prohibited character", "cafe\u0301\n"],
  ["a private character", "\ufb01\ue000"],
  ["an emoji, which Unicode 3.2 lacks", "\u2764\ufe0f\u{1f418}"],
  ["both directions", "\u05d0\uff21\u05d1"],
  ["a digit after right-to-left letters", "\u0627\uff11"],
  ["a character newer than Unicode 3.2 that normalises to an older one", "pass\u1d2c"],
  ["a prohibited character that normalises to an allowed one", "cafe\u0341"],
  ["a sign among right-to-left letters that normalises to Latin ones", "\u05d0\u2122\u05d1"],
  ["a right-to-left letter that normalises to end in a mark", "\u05d0\ufb2a"],
  ["a left-to-right sign that normalises to a right-to-left letter", "a\u2135"],
  ["a noncharacter", "\ufb01\u{ffffe}"],
])("a password with %s gets the verifier that PostgreSQL gives it", async (_, password) => {
  await admin.query(`alter role app password ${admin.escapeLiteral(password)}`);
  const { rows } = await admin.query("select rolpassword from pg_authid where rolname = 'app'");
  expect(await scramVerifier(password, saltOf(rows[0].rolpassword)!)).toBe(rows[0].rolpassword);
});
