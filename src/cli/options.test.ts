import { expect, test } from "vitest";
import { commandFirst, kubeCommand, withWaitOption } from "./options.ts";

test.each([
  ["-n sales status shop", "status -n sales shop"],
  ["--context=eu -nsales --kubeconfig k psql shop -- -n", "psql --context=eu -nsales --kubeconfig k shop -- -n"],
  ["sandbox run -- kubectl -n sales", "sandbox run -- kubectl -n sales"],
  ["--help", "--help"],
])("`%s` means `%s`", (typed, meant) => expect(commandFirst(typed.split(" ")).join(" ")).toBe(meant));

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
