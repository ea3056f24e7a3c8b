import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { compileWithCache } from "./code-cache.ts";

const folder = mkdtempSync(join(tmpdir(), "howdah-code-"));
afterAll(() => rmSync(folder, { recursive: true }));

let runs = 0;

/** Each run has another file name, or V8 would answer from its memory. */
function run(answer: number, file: string) {
  const { script, save } = compileWithCache(`// ${answer}\n(() => ${answer})()`, `${runs++}.js`, file);
  const result = script.runInThisContext() as number;
  save();
  return { result, cached: script.cachedDataRejected === false };
}

test("a second run uses the cache, and leaves it as it is", () => {
  const file = join(folder, "new", "second");
  expect(run(1, file)).toEqual({ result: 1, cached: false });
  const { ino } = statSync(file);
  expect(run(1, file)).toEqual({ result: 1, cached: true });
  expect(statSync(file).ino).toBe(ino);
});

test("another source of the same length does not run the old code", () => {
  const file = join(folder, "changed");
  run(1, file);
  expect(run(2, file)).toEqual({ result: 2, cached: false });
  expect(run(2, file)).toEqual({ result: 2, cached: true });
});

test.each<[string, (bytes: Buffer) => Buffer]>([
  ["empty", () => Buffer.alloc(0)],
  ["cut short", (bytes) => bytes.subarray(0, -8)],
  ["overwritten", (bytes) => bytes.fill(0xff, bytes.length - 64)],
])("a cache that is %s is replaced", (name, damage) => {
  const file = join(folder, name);
  run(1, file);
  writeFileSync(file, damage(readFileSync(file)));
  expect(run(1, file)).toEqual({ result: 1, cached: false });
  expect(run(1, file)).toEqual({ result: 1, cached: true });
});

test("the program runs where no cache can be written", () => {
  writeFileSync(join(folder, "plain"), "");
  expect(run(1, join(folder, "plain", "cache"))).toEqual({ result: 1, cached: false });
});
