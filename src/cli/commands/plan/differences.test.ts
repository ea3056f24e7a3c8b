import { expect, test } from "vitest";
import { differences } from "./differences.ts";

test("differences are listed by field, with a list as one value and false as a value", () => {
  const from = { instances: 3, postgres: { hba: ["a"], version: 17 }, fenced: ["shop-2"] };
  const to = { instances: 3, postgres: { hba: ["a", "b"], version: 17, parameters: { jit: false } } };
  expect(differences(from, to, "spec")).toEqual([
    { field: "spec.fenced", from: ["shop-2"] },
    { field: "spec.postgres.hba", from: ["a"], to: ["a", "b"] },
    { field: "spec.postgres.parameters.jit", to: false },
  ]);
});
