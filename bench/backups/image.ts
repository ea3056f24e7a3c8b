import { mkdir, symlink } from "node:fs/promises";
import { assemble, layer, type Image } from "../../src/cli/image/oci.ts";
import { DEBIAN_RUNTIME, debianPostgresLayer } from "../../src/cli/image/postgres.ts";
import { paths } from "../../src/wire/pod.ts";
import { pythonLayer } from "../python.ts";

const PACKAGES = ["barman-cli-cloud", "python3-boto3", "python3-zstandard", "python3-lz4"];

/** Debian forky's barman-cloud, beside the very PostgreSQL that the others back up. In trixie's, snappy crashes. */
export async function barmanImage(): Promise<Image> {
  const barman = await pythonLayer("barman", { suite: "forky", packages: PACKAGES, omit: ["dpkg", "debconf"] });
  // It loads the system's authorities even for plain HTTP, and only installing would have bundled those.
  const roots = await layer("roots", paths.toolkit, async (root) => {
    await mkdir(`${root}/etc/ssl/certs`, { recursive: true });
    await symlink(`${paths.toolkit}/etc/ca-certificates.crt`, `${root}/etc/ssl/certs/ca-certificates.crt`);
  });
  return assemble("sandbox.local/barman:17", [await debianPostgresLayer(), barman, roots], DEBIAN_RUNTIME);
}
