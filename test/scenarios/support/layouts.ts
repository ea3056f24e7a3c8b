// Images laid out as other operators' are. They have the paths, accounts and environment of those, and not their builds.
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { assemble, layer } from "../../../src/cli/image/oci.ts";
import { condaPostgresLayer, debianPostgresLayer, SYSTEM_PATH } from "../../../src/cli/image/postgres.ts";

/** The account `postgres`, and a psql for whoever has no version on their PATH. */
function accounts(uid: number, gid: number, home: string) {
  return layer("accounts", [uid, gid, home], async (root) => {
    for (const directory of ["etc", "usr/bin"]) await mkdir(join(root, directory), { recursive: true });
    await writeFile(
      join(root, "etc/passwd"),
      `root:x:0:0::/root:/bin/sh\npostgres:x:${uid}:${gid}::/home/postgres:/bin/sh\n`,
    );
    await writeFile(join(root, "etc/group"), `root:x:0:\npostgres:x:${gid}:\n`);
    await symlink(`${home}/bin/psql`, join(root, "usr/bin/psql"));
  });
}

/** Debian's PostgreSQL 17, as uid 26. */
export async function likeCloudNativePg(name: string) {
  const home = "/usr/lib/postgresql/17";
  const layers = [await debianPostgresLayer(), await accounts(26, 102, home)];
  return assemble(name, layers, { Cmd: ["bash"], Env: [`PATH=${SYSTEM_PATH}:${home}/bin`], User: "26" });
}

/** PostgreSQL 16 and 17 side by side, with the newer on the PATH. It starts as root, and sets a locale and a PGDATA. */
export async function likeSpilo(name: string) {
  const homeOf = (major: string) => `/usr/lib/postgresql/${major}`;
  const layers = [
    await condaPostgresLayer("16", homeOf("16")),
    await condaPostgresLayer("17", homeOf("17")),
    await accounts(101, 103, homeOf("17")),
  ];
  return assemble(name, layers, {
    Cmd: ["/bin/sh", "/launch.sh", "init"],
    Env: [`PATH=${SYSTEM_PATH}:${homeOf("17")}/bin`, "LC_ALL=en_US.utf-8", "PGDATA=/home/postgres/pgdata/pgroot/data"],
  });
}

/** PostgreSQL 16 where the RPM packages put it, which is not on the PATH, as uid 26. */
export async function likeCrunchy(name: string) {
  const home = "/usr/pgsql-16";
  const layers = [await condaPostgresLayer("16", home), await accounts(26, 26, home)];
  return assemble(name, layers, { Cmd: ["/bin/sh"], Env: [`PATH=${SYSTEM_PATH}`], User: "26" });
}
