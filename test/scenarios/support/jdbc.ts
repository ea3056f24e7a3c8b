import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "../../../src/cli/image/cache.ts";
import { installConda } from "../../../src/cli/image/conda.ts";
import { attempt, exec, lines } from "../../../src/drivers/system/programs.ts";
import { debianRoot } from "./debian.ts";

const PROGRAM = fileURLToPath(new URL("java/Connect.java", import.meta.url));

/** Running a source file takes a whole JDK. Debian's does not work unless it is installed. */
async function java() {
  const own = await attempt(["java", "--list-modules"]).catch(() => undefined);
  if (own?.stdout.includes("jdk.compiler")) return "java";
  const packages = ["openjdk=21"];
  return join(await cached("jdk", packages, (path) => installConda(path, packages, path)), "bin/java");
}

/** Who Debian's JDBC driver is at each URI. */
export async function askByJdbc(uris: string[]) {
  const shared = join(await debianRoot("jdbc", ["libpostgresql-jdbc-java"]), "usr/share/java");
  const jars = readdirSync(shared).filter((name) => name.endsWith(".jar"));
  const classPath = jars.map((name) => join(shared, name)).join(":");
  return lines(
    await exec([await java(), "-Dstdout.encoding=UTF-8", "-Dfile.encoding=UTF-8", "-cp", classPath, PROGRAM, ...uris]),
  );
}
