import { expect, test } from "vitest";
import { Unreachable } from "../rules/backups/refusal.ts";
import { persevere, problemOf } from "./moment.ts";
import type { Work } from "./restore.ts";

test("a clone hears why a moment is refused, and never what a store has said", () => {
  expect(problemOf(new Unreachable("no backup is that old"), "job").cause).toBe("no backup is that old");
  expect(JSON.stringify(problemOf(new Error("invalid type at: PRIVATE KEY"), "job"))).not.toContain("KEY");
});

test("a problem stands until a try has come further", async () => {
  const stood: string[] = [];
  let [problem, tries] = [false, 0];
  const attempt = ({ onProgress }: Work) => {
    for (const step of ["files", "replay", "serve"].slice(0, ++tries + 1)) {
      onProgress(step, "");
      if (problem) stood.push(step);
    }
    return tries === 1 ? Promise.reject(new Error("a segment is damaged")) : new Promise<never>(() => undefined);
  };
  const work = { onProgress: () => undefined } as unknown as Work;
  void persevere(work, attempt, { pod: "job", onProblem: (found) => (problem = found !== undefined) });
  await expect.poll(() => tries, { timeout: 4000 }).toBe(2);
  expect(stood).toEqual(["files", "replay"]);
});
