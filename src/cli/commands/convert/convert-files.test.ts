import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cnpg, fixturePath, valuesIn } from "../../../../test/convert/support.ts";

function howdahConvert(args: string[], input = "") {
  const main = join(import.meta.dirname, "../../main.ts");
  return spawnSync(process.execPath, ["--import=tsx", main, "convert", ...args], { input, encoding: "utf8" });
}

test("manifests go to standard output and notes to standard error, and --strict minds only what is lost", () => {
  const whole = howdahConvert(["--strict", fixturePath("cnpg-exported.yaml")]);
  expect([whole.status, valuesIn(whole.stdout)]).toMatchObject([0, [{ kind: "PgCluster" }]]);
  expect(whole.stderr).toContain("spec.imageCatalogRef");

  const lossy = howdahConvert(["--strict", "-"], JSON.stringify(cnpg({ novel: 1 })));
  expect([lossy.status, valuesIn(lossy.stdout)]).toMatchObject([1, [{ kind: "PgCluster" }]]);
  expect(lossy.stderr).toMatch(/not supported +spec.novel/);
});

test.each([
  ["one of two versions is unknown", JSON.stringify([cnpg(), cnpg({ imageName: null }, "b")]), /--postgres-version/],
  ["there is no cluster", "apiVersion: v1\nkind: Secret\n", /no cluster to convert in standard input/],
  ["the input is too large", "#".repeat(5 * 2 ** 20), /too large: over 4 MiB/],
])("nothing is written if %s", (_, input, cause) => {
  expect(howdahConvert(["-"], input)).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(cause) });
});
