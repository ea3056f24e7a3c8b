import { expect, test } from "vitest";
import { commandFirst, kubeCommand, withWaitOption } from "./options.ts";
import { buildProgram } from "./program.ts";

test.each([
  ["-n sales status shop", "status -n sales shop"],
  ["--context=eu -nsales --kubeconfig k psql shop -- -n", "psql --context=eu -nsales --kubeconfig k shop -- -n"],
  ["sandbox run -- kubectl -n sales", "sandbox run -- kubectl -n sales"],
  ["-n sales replica resume late", "replica resume -n sales late"],
  ["--help", "--help"],
])("`%s` means `%s`", (typed, meant) =>
  expect(commandFirst(buildProgram("howdah"), typed.split(" ")).join(" ")).toBe(meant),
);

test.each([
  ["shop", true],
  ["--wait shop", true],
  ["--wait=false shop", false],
  ["--no-wait shop", false],
])("`restart %s` waits: %s", (typed, wait) => {
  const command = withWaitOption(kubeCommand("restart", "").argument("<name>"), "", true);
  command.parse(typed.split(" "), { from: "user" });
  expect([command.args, command.opts().wait]).toEqual([["shop"], wait]);
});

test("an argument may be any word", () => {
  const command = withWaitOption(kubeCommand("restart", "").argument("<name>"), "", true);
  expect(command.parse(["constructor"], { from: "user" }).args).toEqual(["constructor"]);
});
