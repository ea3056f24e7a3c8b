import { mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { download } from "./download.ts";

async function scratch() {
  const folder = await mkdtemp(join(tmpdir(), "download-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return { folder, path: join(folder, "dump") };
}

test.each([
  ["file", 0o600],
  ["folder", 0o700],
] as const)("a %s appears whole and private, or not at all", async (kind, mode) => {
  const { folder, path } = await scratch();
  await expect(download(kind, path, () => Promise.reject(new Error("cut short")))).rejects.toThrow("cut short");
  expect(await readdir(folder)).toEqual([]);
  expect(await download(kind, path, () => readdir(folder))).not.toContain("dump");
  expect([await readdir(folder), (await stat(path)).mode & 0o777]).toEqual([["dump"], mode]);
});

test("a file that appears meanwhile is not overwritten", async () => {
  const { path } = await scratch();
  await expect(download("file", path, () => writeFile(path, "another's"))).rejects.toThrow("is not overwritten");
  expect(await readFile(path, "utf8")).toBe("another's");
});
