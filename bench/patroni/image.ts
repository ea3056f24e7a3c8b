import { SUITE } from "../../src/image/base.ts";
import { fromRoot, unpackDebian } from "../../src/image/debian.ts";
import { assemble, layer, type Image } from "../../src/image/oci.ts";
import { DEBIAN_RUNTIME, debianPostgresLayer } from "../../src/image/postgres.ts";
import { exec } from "../../src/image/programs.ts";
import { step } from "../../src/image/progress.ts";

const PACKAGES = { suite: SUITE, packages: ["patroni", "python3-kubernetes"], omit: ["dpkg", "debconf"] };

/** Debian's Patroni, on the very layer of PostgreSQL that Howdah runs. */
export async function patroniImage(): Promise<Image> {
  const patroni = await layer("patroni", PACKAGES, (root) =>
    step("Building Patroni from Debian", async () => {
      await unpackDebian(root, PACKAGES);
      // Installing would have compiled it, and Patroni starts Python anew for each start of Postgres.
      const compile = ["-m", "compileall", "-qq", "-f", "--invalidation-mode=unchecked-hash"];
      const libraries = ["python3", "python3.13"].map((name) => `${root}/usr/lib/${name}`);
      await exec([...fromRoot(root, "usr/bin/python3"), ...compile, ...libraries], {
        env: { PYTHONHOME: `${root}/usr` },
      });
    }),
  );
  return assemble("sandbox.local/patroni:4", [await debianPostgresLayer(), patroni], {
    ...DEBIAN_RUNTIME,
    Cmd: ["patroni"],
    StopSignal: "SIGTERM",
  });
}
