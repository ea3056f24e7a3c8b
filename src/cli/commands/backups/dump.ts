// A logical dump, into a repository or to a local file. The pod's own pg_dump makes it, so its version is the server's.
import { spawn } from "node:child_process";
import { open, type FileHandle } from "node:fs/promises";
import type { PgCluster } from "../../../api/kinds.ts";
import { connectionString } from "../../../drivers/postgres/quote.ts";
import { asOptions, superuserSettings } from "../../../drivers/postgres/session-settings.ts";
import { attempt } from "../../../drivers/system/programs.ts";
import { SLIGHT_LAG_BYTES } from "../../../rules/ha/replay.ts";
import { declaredIn, firstDatabase } from "../../../rules/plan/sql/declared.ts";
import { paths, SUPERUSER } from "../../../wire/pod.ts";
import { execIn, needsKubectl, PSQL } from "../../kubectl.ts";
import { requirePrimary } from "../../routing.ts";
import { attend } from "../../sandbox/run.ts";
import { requireCluster, requireMember, withSession, type ConnectionOptions } from "../../session.ts";
import { operate, type OperateOptions } from "../operate/operate.ts";
import { download, requireNew } from "./download.ts";

export interface DumpOptions extends OperateOptions {
  database?: string[];
  repository?: string;
  fetch?: string;
  file?: string;
  member?: string;
}

/** kubectl may exit with 0 when its stream breaks, and a dump has no end mark of its own. This one is cut off again. */
const END = "end of the dump";
const DUMP_AND_MARK = [`${paths.toolkit}/bin/busybox`, "sh", "-c", `pg_dump "$@" && printf '${END}'`, "pg_dump"];

/** At its usual level, gzip would take most of the time. Not every pg_restore has a quicker method. */
const FORMAT = ["--format=custom", "--compress=1"];

/** On a standby, pg_dump leaves out their rows without a word. */
const HAS_UNLOGGED = "select exists (select from pg_class where relpersistence = 'u')";

export function dump(name: string, options: DumpOptions): Promise<void> {
  const { file, member, repository, database: databases } = options;
  if (file === undefined) {
    if (member !== undefined) throw new Error("--member is for a dump to a file. Give --file, or leave it out.");
    return operate(name, { dump: { repository, databases } }, options);
  }
  if (repository !== undefined) throw new Error("Give --repository or --file, and not both.");
  if (databases && databases.length > 1) throw new Error("A file takes one database. Give --database once.");
  return dumpToFile(name, file, options);
}

export function servingCluster(
  name: string,
  options: ConnectionOptions,
): Promise<{ cluster: PgCluster; primary: string; namespace: string }> {
  return withSession(options, async (session) => {
    const cluster = await requireCluster(session, name);
    return { cluster, primary: await requirePrimary(session, cluster), namespace: session.namespace };
  });
}

async function dumpToFile(name: string, file: string, options: DumpOptions): Promise<void> {
  const { cluster, primary, namespace } = await servingCluster(name, options);
  if (options.member) requireMember(cluster, options.member);
  const [database = firstDatabase(declaredIn(cluster))] = options.database ?? [];
  requireNew("file", file);

  const settings = superuserSettings(cluster.status?.postgresVersion ?? cluster.spec.postgres.version);
  const login = `--dbname=${connectionString({ dbname: database, user: SUPERUSER, options: asOptions(settings) })}`;
  const on = (member: string): string[] => execIn(member, { ...options, namespace });
  const hasUnlogged = await ask([...on(primary), ...PSQL, login, "-XAtc", HAS_UNLOGGED], database);
  const member = options.member ?? (hasUnlogged ? undefined : currentStandby(cluster, primary)) ?? primary;
  if (hasUnlogged && member !== primary)
    throw new Error(`Database ${database} has unlogged tables, whose rows no standby has. Leave out --member.`);

  console.error(
    `Dumping database ${database} on ${member}${hasUnlogged ? ", as only it has the unlogged tables" : ""}`,
  );
  const bytes = await download("file", file, async (partial) => {
    const written = await save([...on(member), ...DUMP_AND_MARK, ...FORMAT, login], partial);
    if (written !== undefined) return written;
    const remedy = member === primary ? "" : ` If replay has cancelled it, give --member ${primary}.`;
    throw new Error(`The dump of database ${database} is incomplete, so ${file} is not written.${remedy}`);
  });
  console.log(`Wrote ${bytes} bytes to ${file}, which pg_restore reads.`);
}

const currentStandby = ({ status }: PgCluster, primary: string): string | undefined =>
  status?.members?.find(
    ({ name, state, lagBytes = 0, replayLagBytes = 0 }) =>
      name !== primary && state === "Streaming" && Math.max(lagBytes, replayLagBytes) < SLIGHT_LAG_BYTES,
  )?.name;

async function ask(argv: string[], database: string): Promise<boolean> {
  const { status, stdout, stderr } = await attempt(["kubectl", ...argv]).catch(needsKubectl("dump"));
  if (status !== 0) throw new Error(`Database ${database} cannot be read: ${stderr.trim().split("\n")[0]}`);
  return stdout.trim() !== "f";
}

/** Answers with the size of the dump, if that is whole. */
async function save(argv: string[], file: string): Promise<number | undefined> {
  const handle = await open(file, "r+");
  try {
    const status = await attend(spawn("kubectl", argv, { stdio: ["ignore", handle.fd, "inherit"] }));
    const bytes = status === 0 ? await sizeBeforeEnd(handle) : undefined;
    if (bytes === undefined) return undefined;
    await handle.truncate(bytes);
    await handle.sync();
    return bytes;
  } finally {
    await handle.close();
  }
}

async function sizeBeforeEnd(handle: FileHandle): Promise<number | undefined> {
  const position = (await handle.stat()).size - END.length;
  if (position <= 0) return undefined;
  const { buffer } = await handle.read({ buffer: Buffer.alloc(END.length), position });
  return buffer.toString() === END ? position : undefined;
}
