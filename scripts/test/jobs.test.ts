import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scenarioJobs } from "./jobs.ts";
import { Journal } from "./journal.ts";

const scenario = (file: string, name: string, alone = false) => ({ id: name, project: "core", file, name, alone });

test("what runs alone is a job of its own, and a job's pattern matches its scenarios and no others", () => {
  const names = ["a (b) c?", "a (b) c? and more", "a node dies", "x"];
  const jobs = scenarioJobs([
    scenario("one", names[0]!),
    scenario("one", names[2]!, true),
    scenario("two", names[1]!),
    scenario("two", names[3]!),
  ]);
  const matched = jobs.map(({ name, sandbox, args }) => {
    const pattern = new RegExp(args.at(-1)!.replace("--testNamePattern=", ""));
    return [name, sandbox, names.filter((each) => pattern.test(each))];
  });
  expect(matched).toEqual([
    ["one (alone)", "own", [names[2]]],
    ["two", "shared", [names[1], names[3]]],
    ["one", "shared", [names[0]]],
  ]);
});

test("a journal keeps the latest result, and ignores a line that a crash cut short", () => {
  const folder = mkdtempSync(join(tmpdir(), "journal-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const journal = new Journal(join(folder, "journal"));
  journal.note("7_1", "failed");
  journal.note("7_2", "failed");
  appendFileSync(journal.path, "\npassed 7_1");
  journal.note("7_2", "passed");
  expect(Object.fromEntries(journal.read())).toEqual({ "7_1": "failed", "7_2": "passed" });
});
