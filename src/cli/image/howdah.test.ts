import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HOWDAH_RUNTIME } from "./howdah.ts";

test("the Containerfile's image runs as the builder's does", () => {
  const stage = readFileSync("Containerfile", "utf8").split("FROM scratch")[1]!.split("\n");
  const given = (word: string) =>
    stage.flatMap((line) => (line.startsWith(`${word} `) ? line.slice(word.length + 1) : []));
  expect({ Cmd: JSON.parse(given("CMD").join()), Env: given("ENV"), User: given("USER").join() }).toEqual(
    HOWDAH_RUNTIME,
  );
});
