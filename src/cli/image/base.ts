import { copyFile, mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cached } from "./cache.ts";
import { unpackDebian } from "./debian.ts";
import { exec, lines } from "../../drivers/system/programs.ts";
import { step } from "./progress.ts";

export const SUITE = "trixie";

const BASE = { suite: SUITE, packages: ["libc6", "libc-bin", "busybox-static", "tini", "binutils", "util-linux"] };

export interface Base {
  root: string;
  busybox: string;
  tini: string;
  versions: Record<string, string>;
}

/** The few Debian packages that most images draw on: glibc, a static shell and init, `strip` and `flock`. */
export async function debianBase(): Promise<Base> {
  const entry = await cached("base", BASE, (path) =>
    step("Fetching glibc, BusyBox and tini", async () => {
      await writeFile(join(path, "versions.json"), JSON.stringify(await unpackDebian(join(path, "root"), BASE)));
    }),
  );
  const root = join(entry, "root");
  return {
    root,
    busybox: join(root, "usr/bin/busybox"),
    tini: join(root, "usr/bin/tini-static"),
    versions: JSON.parse(await readFile(join(entry, "versions.json"), "utf8")) as Record<string, string>,
  };
}

/** Puts a shell and the usual commands in `root`/bin. */
export async function addBusybox(root: string): Promise<void> {
  const { busybox } = await debianBase();
  await mkdir(join(root, "bin"), { recursive: true });
  await copyFile(busybox, join(root, "bin/busybox"));
  for (const applet of lines(await exec([busybox, "--list"]))) {
    if (applet !== "busybox") await symlink("busybox", join(root, "bin", applet));
  }
}
