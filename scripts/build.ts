// Bundles each program into dist/. What ships in the image is self-contained; the CLI keeps its dependencies.
import { existsSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";

const shared: BuildOptions = { bundle: true, platform: "node", outdir: "dist", logLevel: "warning" };
const present = (entries: Record<string, string>): Record<string, string> =>
  Object.fromEntries(Object.entries(entries).filter(([, path]) => existsSync(path)));

await Promise.all([
  build({
    ...shared,
    entryPoints: present({ howdah: "src/cli/main.ts", "sandbox-provisioner": "src/sandbox/provisioner/main.ts" }),
    format: "esm",
    target: "node20",
    packages: "external",
  }),
  build({
    ...shared,
    entryPoints: present({ agent: "src/agent/main.ts", operator: "src/operator/main.ts" }),
    format: "cjs",
    target: "node24",
    outExtension: { ".js": ".cjs" },
    external: ["pg-native"],
  }),
]);
