// The commit guard, compiled for each major version of PostgreSQL.
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { commitGuardFile } from "../../wire/pod.ts";
import { cached, sha256 } from "./cache.ts";
import { installConda } from "./conda.ts";
import { layer, type Descriptor } from "./oci.ts";
import { exec } from "../../drivers/system/programs.ts";
import { step } from "./progress.ts";
import { assetPath } from "./shipped.ts";

export const GUARDED_MAJORS = [13, 14, 15, 16, 17, 18];

/** The headers were configured against this C library, and 18's need a file that later ones lack. */
const COMPILER = ["gcc_impl_linux-64=14", "sysroot_linux-64=2.17"];

/** The module names no C library, so it loads beside glibc and musl alike. */
const FLAGS = [
  "-shared",
  "-fPIC",
  "-nostdlib",
  "-fno-stack-protector",
  "-D_GNU_SOURCE",
  "-O2",
  "-s",
  "-Wall",
  "-Werror",
];

export async function commitGuardLayer(): Promise<Descriptor> {
  const source = sha256(await readFile(sourceFile()));
  return layer("commit-guard", { source, GUARDED_MAJORS, COMPILER, FLAGS }, (root) =>
    step("Building the commit guard", async () => {
      for (const major of GUARDED_MAJORS) await compileCommitGuard(major, join(root, commitGuardFile(major)));
    }),
  );
}

export async function compileCommitGuard(major: number, to: string): Promise<void> {
  const gcc = join(await installed("compiler", COMPILER), "bin/x86_64-conda-linux-gnu-gcc");
  // conda-forge ships the server's headers with libpq. The releases of one major version share their ABI.
  const headers = join(await installed("headers", [`libpq=${major}`]), "include/server");
  await mkdir(dirname(to), { recursive: true });
  await exec([gcc, ...FLAGS, "-isystem", headers, "-o", to, sourceFile()]);
}

const sourceFile = (): string => assetPath("commit-guard/guard.c");

async function installed(name: string, specs: string[]): Promise<string> {
  return join(await cached(name, specs, (path) => installConda(join(path, "conda"), specs)), "conda");
}
