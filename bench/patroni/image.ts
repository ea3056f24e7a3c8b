import { SUITE } from "../../src/cli/image/base.ts";
import { assemble, type Image } from "../../src/cli/image/oci.ts";
import { DEBIAN_RUNTIME, debianPostgresLayer } from "../../src/cli/image/postgres.ts";
import { pythonLayer } from "../python.ts";

const PACKAGES = { suite: SUITE, packages: ["patroni", "python3-kubernetes"], omit: ["dpkg", "debconf"] };

/** Debian's Patroni, on the very layer of PostgreSQL that Howdah runs. */
export async function patroniImage(): Promise<Image> {
  return assemble("sandbox.local/patroni:4", [await debianPostgresLayer(), await pythonLayer("patroni", PACKAGES)], {
    ...DEBIAN_RUNTIME,
    Cmd: ["patroni"],
    StopSignal: "SIGTERM",
  });
}
