import { expect, test } from "vitest";
import { World } from "../../test/planner/world.ts";
import { preview } from "../rules/plan/preview/preview.ts";
import { explanationText } from "./commands/explain/explanation.ts";
import { planText } from "./commands/plan/text.ts";
import { toJson } from "./output.ts";
import { table } from "./table.ts";
import { printable, wantsColour } from "./terminal.ts";
import { toYaml } from "./yaml.ts";

test("only a terminal gets colour, and only if its user has not declined", () => {
  expect(wantsColour(true, {})).toBe(true);
  expect(wantsColour(undefined, {})).toBe(false);
  expect(wantsColour(true, { NO_COLOR: "1" })).toBe(false);
  expect(wantsColour(true, { TERM: "dumb" })).toBe(false);
});

test("text from outside cannot steer the terminal", () => {
  expect(printable("a\x1b[2J\r\x9b\tb\né")).toBe("a\\x1b[2J\\x0d\\x9b\tb\né");
  expect(
    table([
      ["\x07", "x"],
      [undefined, 1],
    ]),
  ).toBe("\\x07   x\n-      1");
});

test("nor can a name that a database's user chose, in an explanation, a plan or JSON", () => {
  const name = "cache\x1b[2J\x9b2J";
  const none = { next: [], waits: [], pending: [], operations: [], blocked: [] };
  const explanation = { ...none, name: "shop", health: "Stalled", warnings: [name], stalls: [name] };
  const world = World.ready();
  const plan = {
    ...preview({ ...world }, world.cluster),
    name: "shop",
    namespace: "sales",
    exists: true,
    differences: [],
  };
  const losses = [{ member: "shop-1", what: name }];
  for (const text of [explanationText(explanation, 0), planText({ ...plan, losses }), toJson(name)]) {
    expect(text).toContain("cache");
    expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
  }
});

test("nor can it in YAML", () => {
  expect(toYaml({ table: "a\x9b2J" })).toBe('table: "a\\u009b2J"\n');
});
