import type { Command } from "commander";
import { expect, test } from "vitest";
import { suggest } from "./commands/completion/suggest.ts";
import { EXAMPLES } from "./examples.ts";
import { buildProgram } from "./program.ts";

const everyCommand = (command: Command): Command[] => command.commands.flatMap((each) => [each, ...everyCommand(each)]);

test("every command's help has an example of it", () => {
  for (const command of everyCommand(buildProgram("kubectl howdah"))) {
    let help = "";
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    expect(help).toMatch(new RegExp(`Examples:[^]*\n  kubectl howdah (\\w+ )?${command.name()}`));
  }
});

test.each(EXAMPLES)("the example `%s` is a valid command line", (typed) => {
  const program = buildProgram("howdah");
  let ran = false;
  for (const command of everyCommand(program)) {
    command.exitOverride();
    if (command.commands.length === 0) command.action(() => void (ran = true));
  }
  program.exitOverride().parse(typed.split(" "), { from: "user" });
  expect(ran).toBe(true);
});

test.each<[string, unknown]>([
  ["", expect.arrayContaining(["status", "sandbox"])],
  ["sandbox ", expect.arrayContaining(["up", "down"])],
  ["sandbox fault ", expect.arrayContaining(["power-off"])],
  ["status shop --", expect.arrayContaining(["--watch", "--namespace"])],
  ["restart shop --method ", ["InPlace", "Surge"]],
  ["restart shop --method = ", ["InPlace", "Surge"]],
  ["status shop ", []],
  ["plan -f ", "files"],
  ["image build --unpack ", "files"],
  ["convert a.yaml ", "files"],
  ["-n sales status ", { of: "clusters", connection: { namespace: "sales" } }],
  ["status --context=eu -n ", { of: "namespaces", connection: { context: "eu" } }],
  ["switchover -n sales shop --to ", { of: "members", cluster: "shop", connection: { namespace: "sales" } }],
  ["-n sales replica stop ", { of: "replicas", connection: { namespace: "sales" } }],
  ["image extension ", []],
  ["cancel ", { of: "tasks", connection: {} }],
])("after `%s` comes %j", (line, expected) => {
  const words = line.split(" ");
  expect(suggest(buildProgram("howdah"), words.slice(0, -1), words.at(-1)!)).toEqual(expected);
});
