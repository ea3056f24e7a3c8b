import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Vitest runs scenarios one at a time, on one sandbox. It is scripts/test.ts that runs them side by side. */
const scenarios = (name: string) => ({
  test: {
    name,
    include: [`test/scenarios/${name}/**/*.test.ts`],
    fileParallelism: false,
    isolate: false,
    tags: [{ name: "alone", description: "needs a sandbox to itself" }],
    experimental: { fsModuleCache: true },
    expect: { poll: { timeout: 60_000, interval: 200 } },
  },
});

export default defineConfig({
  test: {
    // By default one core is left to the main process, which has little to do.
    maxWorkers: availableParallelism(),
    projects: [
      {
        test: {
          name: "unit",
          include: ["{src,scripts}/**/*.test.ts", "test/{chaos,compatibility,scenarios/support}/*.test.ts"],
          testTimeout: 120_000,
          // No test mocks a module, so a worker loads each one once for all of its files.
          isolate: false,
          pool: "threads",
        },
      },
      { test: { name: "simulator", include: ["test/simulator/**/*.test.ts"], testTimeout: 300_000 } },
      { test: { name: "postgres", include: ["test/postgres/*.test.ts"], testTimeout: 300_000, hookTimeout: 300_000 } },
      scenarios("core"),
      scenarios("extended"),
    ],
  },
});
