import { readdir } from "node:fs/promises";
import { fromRoot, unpackDebian, type DebianPackages } from "../src/cli/image/debian.ts";
import { layer } from "../src/cli/image/oci.ts";
import { exec } from "../src/drivers/system/programs.ts";
import { step } from "../src/cli/image/progress.ts";

/** A peer that is written in Python, from Debian's packages. */
export function pythonLayer(name: string, packages: DebianPackages) {
  return layer(name, packages, (root) =>
    step(`Building ${name} from Debian`, async () => {
      await unpackDebian(root, packages);
      // Installing would have compiled it, and the peers start Python anew for much of their work.
      const compile = ["-m", "compileall", "-qq", "-f", "--invalidation-mode=unchecked-hash"];
      const libraries = (await readdir(`${root}/usr/lib`))
        .filter((each) => each.startsWith("python3"))
        .map((each) => `${root}/usr/lib/${each}`);
      await exec([...fromRoot(root, "usr/bin/python3"), ...compile, ...libraries], {
        env: { PYTHONHOME: `${root}/usr` },
      });
    }),
  );
}
