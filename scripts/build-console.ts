// Builds the console's page into dist/console. Vite takes seconds, so it runs only if something that it reads has changed.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";

const ROOT = "src/cli/console/page";
const OUT = "dist/console";
const STAMP = join(OUT, "inputs.json");

interface Stamp {
  /** The modules outside of the page's folder that went into it. */
  shared: string[];
  digest: string;
}

function digestOf(shared: string[]): string {
  const own = readdirSync(ROOT, { recursive: true, encoding: "utf8" }).map((name) => join(ROOT, name));
  const hash = createHash("sha256");
  for (const path of [...own.sort(), ...shared, "package-lock.json", "scripts/build-console.ts"]) {
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(path).update(readFileSync(path));
  }
  return hash.digest("hex");
}

export async function buildConsole(): Promise<void> {
  const last = existsSync(STAMP) ? (JSON.parse(readFileSync(STAMP, "utf8")) as Stamp) : undefined;
  if (last && last.digest === digestOf(last.shared)) return;

  // Under a test runner it is "test", which would ship React's slow build.
  process.env.NODE_ENV = "production";
  const { build } = await import("vite");
  let shared: string[] = [];
  await build({
    configFile: false,
    root: ROOT,
    logLevel: "warn",
    // The content security policy admits no data: URL.
    build: { outDir: resolve(OUT), emptyOutDir: true, assetsInlineLimit: 0, license: { fileName: "licenses.md" } },
    plugins: [
      {
        name: "inputs",
        buildEnd() {
          const paths = [...this.getModuleIds()].map((id) => relative(".", id));
          shared = paths.filter((path) => /^src.(?!console)/.test(path)).sort();
        },
      },
    ],
  });
  writeFileSync(STAMP, JSON.stringify({ shared, digest: digestOf(shared) } satisfies Stamp));
}
