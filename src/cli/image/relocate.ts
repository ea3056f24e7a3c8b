import { existsSync } from "node:fs";
import { chmod, copyFile, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { cached } from "./cache.ts";
import { installConda } from "./conda.ts";
import { LIBRARY_DIRECTORY, LOADER } from "./debian.ts";
import { exec } from "../../drivers/system/programs.ts";

const PATCHELF = ["patchelf=0.19"];

export interface Relocation {
  /** An unpacked Debian root, for the loader and for every library that a program does not find by itself. */
  debianRoot: string;
  /** Receives bin/ and lib/. */
  into: string;
  /** Where `into` will be when the programs run. */
  runsAt: string;
}

/**
 * Copies programs together with their loader and libraries. The libc around them then does not matter,
 * and there is no LD_LIBRARY_PATH to leak into the programs that they start.
 */
export async function relocate(programs: readonly string[], { debianRoot, into, runsAt }: Relocation): Promise<void> {
  const tools = await cached("patchelf", PATCHELF, (path) => installConda(join(path, "conda"), PATCHELF));
  const patchelf = join(tools, "conda/bin/patchelf");
  const libraries = join(debianRoot, LIBRARY_DIRECTORY);
  const loader = join(libraries, LOADER);

  await mkdir(join(into, "bin"), { recursive: true });
  await mkdir(join(into, "lib"), { recursive: true });
  await copyOnce(loader, join(into, "lib", LOADER));

  for (const program of programs) {
    const listing = await exec([loader, "--inhibit-cache", "--library-path", libraries, "--list", program]);
    for (const [, name = "", path = ""] of listing.matchAll(/^\s*([^/\s]+) => (\/.*) \(0x/gm)) {
      await copyOnce(path, join(into, "lib", name));
    }
    const copy = join(into, "bin", basename(program));
    await copyOnce(program, copy);
    await exec([patchelf, "--set-interpreter", join(runsAt, "lib", LOADER), copy]);
    // Unlike RUNPATH, RPATH also applies to the libraries' own dependencies.
    await exec([patchelf, "--force-rpath", "--set-rpath", join(runsAt, "lib"), copy]);
  }
}

async function copyOnce(from: string, to: string): Promise<void> {
  if (existsSync(to)) return;
  await copyFile(from, to);
  await chmod(to, 0o755);
}
