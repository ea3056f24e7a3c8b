import { cached } from "../../../src/cli/image/cache.ts";
import { unpackDebian } from "../../../src/cli/image/debian.ts";
import { SUITE } from "../../../src/cli/image/base.ts";

/** A directory with these packages of Debian in it. Nothing is installed. */
export function debianRoot(name: string, packages: string[]) {
  const wanted = { suite: SUITE, packages };
  return cached(name, wanted, async (path) => void (await unpackDebian(path, wanted)));
}
