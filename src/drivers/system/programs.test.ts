import { expect, test } from "vitest";
import { attempt, exec } from "./programs.ts";

const sh = (script: string) => ["sh", "-c", script];

test("a program gets its input, and its status and both streams come back", async () => {
  const exit = await attempt(sh("cat; echo oops >&2; exit 3"), { input: "hello" });
  expect(exit).toEqual({ status: 3, stdout: "hello", stderr: "oops\n" });
  await expect(exec(sh("echo oops >&2; exit 3"))).rejects.toThrow(/exited with status 3: oops$/);
});

test("output that is taken as it comes is not kept", async () => {
  const lines: string[] = [];
  const { stdout } = await attempt(sh("printf 'a\\nb'"), { onLine: (line) => lines.push(line) });
  expect([lines, stdout]).toEqual([["a", "b"], ""]);
});

test("a program that is not there is named, with the system's error as the cause", async () => {
  await expect(attempt(["/no/such/program"])).rejects.toMatchObject({
    message: expect.stringContaining("Cannot start /no/such/program") as string,
    cause: { code: "ENOENT" },
  });
});

// The child holds the pipes open, so neither call returns while it lives.
test("in a group of its own, no child outlives the program or an abort", async () => {
  expect(await attempt(sh("sleep 600 &"), { ownGroup: true })).toMatchObject({ status: 0 });

  const controller = new AbortController();
  const options = { ownGroup: true, signal: controller.signal, onLine: () => controller.abort(new Error("enough")) };
  await expect(attempt(sh("sleep 600 & echo begun; wait"), options)).rejects.toThrow("enough");
});
