// Bundles each program into dist/. What ships in the image is self-contained; the CLI keeps its dependencies.
import { readdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { build, type BuildOptions } from "esbuild";
import { buildConsole } from "./build-console.ts";

const CHUNKS = "dist/chunks";

/** The folders of the programs that run in pods. */
const PROGRAMS = ["operator", "agent", "pooler", "job", "job/relay", "repository"];

const shared: BuildOptions = { bundle: true, platform: "node", outdir: "dist", logLevel: "warning" };
const local: BuildOptions = { ...shared, format: "esm", target: "node20", packages: "external" };

/** In one file, every command would pay for the imports of those that are loaded lazily. */
async function buildCli(): Promise<void> {
  const splitting = { splitting: true, chunkNames: "chunks/[name]-[hash]" };
  const { metafile } = await build({
    ...local,
    ...splitting,
    entryPoints: { howdah: "src/cli/main.ts" },
    metafile: true,
  });
  const stale = readdirSync(CHUNKS).filter((name) => !metafile.outputs[`${CHUNKS}/${name}`]);
  for (const name of stale) rmSync(`${CHUNKS}/${name}`, { force: true });
}

await Promise.all([
  buildCli(),
  buildConsole(),
  build({ ...local, entryPoints: { "sandbox-provisioner": "src/cli/sandbox/provisioner/main.ts" } }),
  build({
    ...shared,
    entryPoints: Object.fromEntries(PROGRAMS.map((folder) => [basename(folder), `src/${folder}/main.ts`])),
    format: "cjs",
    target: "node24",
    outExtension: { ".js": ".cjs" },
    external: ["pg-native"],
  }),
]);
