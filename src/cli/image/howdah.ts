// The Howdah image: the operator, and the toolkit that is copied into every Postgres pod.
import { chmod, copyFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { debianBase, SUITE } from "./base.ts";
import { sha256, withScratch } from "./cache.ts";
import { commitGuardLayer } from "./commit-guard.ts";
import { condaVersions, installConda } from "./conda.ts";
import { fromRoot, LOADER } from "./debian.ts";
import { assemble, layer, type Descriptor, type Image } from "./oci.ts";
import { exec } from "../../drivers/system/programs.ts";
import { step } from "./progress.ts";
import { relocate } from "./relocate.ts";
import { assetPath, bundlePath, shippedPrograms } from "./shipped.ts";
import { toolsLayer } from "./tools.ts";

const HOME = "/howdah";

/** Raise `revision` with every change to how the layer is filled. */
const RUNTIME = { revision: 2, suite: SUITE, conda: ["nodejs=24", "ca-certificates"], programs: ["bin/node"] };

/** The Containerfile says the same. */
export const HOWDAH_RUNTIME = {
  Cmd: [`${HOME}/bin/node`, `${HOME}/operator.cjs`],
  Env: [`PATH=${HOME}/bin`, `SSL_CERT_FILE=${HOME}/etc/ca-certificates.crt`],
  User: "65532:65532",
};

/** Builds the image. With no reference given, its tag follows from its content. */
export async function howdahImage(reference?: string): Promise<Image> {
  const layers = [await runtimeLayer(), await toolsLayer(), await commitGuardLayer(), await codeLayer()];
  const tag = sha256(JSON.stringify(layers)).slice(0, 12);
  return assemble(reference ?? `sandbox.local/howdah:${tag}`, layers, HOWDAH_RUNTIME);
}

function runtimeLayer(): Promise<Descriptor> {
  return layer("runtime", RUNTIME, (root) =>
    step("Building the toolkit", () => withScratch((scratch) => fillRuntime(join(root, HOME), join(scratch, "conda")))),
  );
}

async function fillRuntime(home: string, conda: string): Promise<void> {
  const base = await debianBase();
  await installConda(conda, RUNTIME.conda, HOME);
  const programs = [...RUNTIME.programs.map((program) => join(conda, program)), join(base.root, "usr/bin/flock")];
  await relocate(programs, { debianRoot: base.root, into: home, runsAt: HOME });

  const libraries = (await readdir(join(home, "lib"))).filter((name) => name !== LOADER);
  await exec([...fromRoot(base.root, "usr/bin/strip"), "--strip-unneeded", ...libraries], { cwd: join(home, "lib") });

  await copyFile(base.tini, join(home, "bin/init"));
  await copyFile(base.busybox, join(home, "bin/busybox"));
  await mkdir(join(home, "etc"));
  await copyFile(join(conda, "ssl/cacert.pem"), join(home, "etc/ca-certificates.crt"));

  const debian = Object.fromEntries(
    ["libc6", "busybox-static", "tini", "util-linux"].map((name) => [name, base.versions[name]]),
  );
  const versions = { debian, "conda-forge": await condaVersions(conda) };
  await writeFile(join(home, "versions.json"), `${JSON.stringify(versions, null, 2)}\n`);
}

/** Howdah's own files, apart from the runtime so that a change of code moves only these. */
async function codeLayer(): Promise<Descriptor> {
  const sources = [
    ...shippedPrograms().map((name) => ({ from: bundlePath(name), to: ".", mode: 0o644 })),
    ...(await readdir(assetPath("toolkit")))
      .sort()
      .map((name) => ({ from: assetPath(`toolkit/${name}`), to: "bin", mode: 0o755 })),
  ];
  const files = await Promise.all(
    sources.map(async ({ from, to, mode }) => ({
      path: join(to, basename(from)),
      mode,
      content: await readFile(from),
    })),
  );
  const inputs = files.map(({ path, content }) => [path, sha256(content)]);

  return layer("code", inputs, async (root) => {
    await mkdir(join(root, HOME, "bin"), { recursive: true });
    for (const { path, mode, content } of files) {
      await writeFile(join(root, HOME, path), content);
      await chmod(join(root, HOME, path), mode);
    }
  });
}
