// surface.txt only grows. `npm run surface` adds what is new, and nothing takes a line out.
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { expect, test } from "vitest";
import { lines } from "../../src/drivers/system/programs.ts";
import { commandLines, fieldLines, surface } from "./surface.ts";

const FILE = new URL("surface.txt", import.meta.url);
const recorded = lines(readFileSync(FILE, "utf8"));
const present = await surface();

const lost = (before: string[], after: string[]) => before.filter((line) => !after.includes(line));

test("no field, command, flag, chart value or metric has disappeared", () => {
  expect(lost(recorded, present), "Users rely on these. Bring them back").toEqual([]);
});

test("all that is new is recorded, by `npm run surface`", async () => {
  const all = [...new Set([...recorded, ...present])].sort();
  await expect(`${all.join("\n")}\n`).toMatchFileSnapshot("surface.txt");
});

test("a field that is retyped, narrowed, given another default or made required counts as lost", () => {
  const field = { description: "A field.", type: "string", enum: ["a", "b"], default: "a" };
  const linesOf = (change: object, required: string[] = []) =>
    fieldLines("spec", { properties: { x: { ...field, ...change } }, required });
  const before = linesOf({});
  expect(lost(before, linesOf({ enum: ["a", "b", "c"] }))).toEqual([]);
  expect(lost(before, linesOf({ type: "integer" }))).toEqual(["spec.x: string"]);
  expect(lost(before, linesOf({ enum: ["a"] }))).toEqual(["spec.x can be b"]);
  expect(lost(before, linesOf({ default: "b" }))).toEqual(["spec.x defaults to a"]);
  expect(lost(before, linesOf({}, ["x"]))).toEqual(["spec.x is optional"]);
});

test("a flag that loses its short form, or begins to need a value, counts as lost", () => {
  const linesOf = (flags: string) => commandLines("howdah", new Command().option(flags));
  expect(lost(linesOf("-w, --watch"), linesOf("--watch"))).toEqual(["howdah -w"]);
  expect(lost(linesOf("--watch"), linesOf("--watch <how>"))).toEqual(["howdah --watch"]);
});
