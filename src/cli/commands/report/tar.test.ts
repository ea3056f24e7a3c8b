import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { archiveOf } from "./tar.ts";

test("tar reads every file whole, however long its name or its text", async () => {
  const files = { "README.txt": "größer\n", "empty.txt": "", [`${"n".repeat(120)}.log`]: "line\n".repeat(100_000) };
  const input = await archiveOf("shop-report", files, new Date());
  const tar = (flags: string) => execFileSync("tar", [flags, "-"], { input, encoding: "utf8" });
  expect(tar("-tzf").trim().split("\n")).toEqual(Object.keys(files).map((name) => `shop-report/${name}`));
  expect(tar("-xzOf")).toBe(Object.values(files).join(""));
});
