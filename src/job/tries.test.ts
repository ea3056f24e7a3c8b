import { expect, test } from "vitest";
import { withTries } from "./tries.ts";

const STUCK = "pg_basebackup failed: error: it made no progress for 300s";

function failing(...messages: string[]) {
  return withTries(() => (messages.length > 0 ? Promise.reject(new Error(messages.shift())) : Promise.resolve("done")));
}

test("only work that made no progress is tried again, and only twice", async () => {
  expect(await failing(STUCK, STUCK)).toBe("done");
  await expect(failing(STUCK, STUCK, STUCK)).rejects.toThrow("for 300s, in the last of 3 tries");
  await expect(failing("WAL is damaged")).rejects.toThrow("WAL is damaged");
});
