// Bundles the simulator with the production rules. A test runner's module wrappers would make it several times slower.
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { compileFunction } from "node:vm";
import { build, type Plugin } from "esbuild";

export type Simulator = typeof import("./run.ts");

/** Replaces text that occurs exactly once in a file of src/rules/ha. */
export interface Edit {
  file: string;
  find: string;
  replace: string;
}

function editing(edits: Edit[], applied: Set<Edit>): Plugin {
  return {
    name: "edit",
    setup(bundler) {
      bundler.onLoad({ filter: /rules[\\/]ha[\\/]/ }, async ({ path }) => {
        let contents = await readFile(path, "utf8");
        for (const edit of edits.filter(({ file }) => file === basename(path))) {
          const parts = contents.split(edit.find);
          if (parts.length === 2) applied.add(edit);
          contents = parts.join(edit.replace);
        }
        return { contents, loader: "ts" };
      });
    },
  };
}

export async function load(edits: Edit[] = []): Promise<Simulator> {
  const applied = new Set<Edit>();
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(new URL("run.ts", import.meta.url))],
    bundle: true,
    write: false,
    format: "cjs",
    platform: "node",
    plugins: [editing(edits, applied)],
  });
  const stale = edits.find((edit) => !applied.has(edit));
  if (stale)
    throw new Error(`src/rules/ha/${stale.file} no longer has "${stale.find}" exactly once: update mutations.ts`);

  const module = { exports: {} };
  compileFunction(outputFiles[0]!.text, ["module"], { filename: "simulator.js" })(module);
  return module.exports as Simulator;
}
