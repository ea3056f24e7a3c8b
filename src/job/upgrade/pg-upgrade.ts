import { constants, copyFile, link, readdir, readFile, realpath, rm } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { busybox, configurationFile, toolDirectory, type Installation } from "../../drivers/postgres/installation.ts";
import { clientEnvironment } from "../../drivers/postgres/session-settings.ts";
import { attempt } from "../../drivers/postgres/process/tools.ts";
import type { OldCluster } from "./old-cluster.ts";

export type Mode = "clone" | "link" | "copy";

/** The cheapest that the file system has. Linking spoils only the copy. */
export async function modeFor(from: string, to: string): Promise<Mode> {
  const [source, probe] = [join(from, "PG_VERSION"), join(to, "probe")];
  const works = (work: Promise<void>): Promise<boolean> =>
    work
      .then(
        () => true,
        () => false,
      )
      .finally(() => rm(probe, { force: true }));
  if (await works(copyFile(source, probe, constants.COPYFILE_FICLONE_FORCE))) return "clone";
  return (await works(link(source, probe))) ? "link" : "copy";
}

export interface Upgrade {
  copy: OldCluster;
  /** The new data directory, as a private server has it. */
  target: Installation;
  version: number;
  mode: Mode;
}

/** Answers with what pg_upgrade objects to, if anything. */
export async function pgUpgrade(
  { copy, target, version, mode }: Upgrade,
  checkOnly: boolean,
): Promise<string | undefined> {
  const old = copy.installation;
  const { output: bindir } = await attempt(target, [busybox(target), "which", "pg_upgrade"]);
  const command = [
    "pg_upgrade",
    ...[
      `--old-bindir=${old.programs}`,
      `--old-datadir=${old.data}`,
      `--old-port=${old.port}`,
      // Before 17, even a server that pg_upgrade starts runs its subscriptions, and would read the cluster's slots.
      `--old-options=${copy.options} -c max_worker_processes=0`,
    ],
    `--new-bindir=${join(await realpath(bindir.trim()), "..")}`,
    ...[
      `--new-datadir=${target.data}`,
      `--new-port=${old.port + 1}`,
      `--new-options=-c config_file=${configurationFile(target)}`,
    ],
    ...["--username=postgres", `--socketdir=${old.run}`, `--jobs=${Math.min(availableParallelism(), 4)}`],
    ...(mode === "copy" ? [] : [`--${mode}`]),
    ...(checkOnly ? ["--check"] : version >= 15 ? ["--no-sync"] : []),
  ];
  const { ok, output } = await attempt(target, command, { environment: clientEnvironment(old) });
  if (ok) return undefined;
  const details = await detailsIn(version >= 15 ? join(target.data, "pg_upgrade_output.d") : toolDirectory(target));
  return `pg_upgrade: ${complaintIn(output)}${details && ` ${details}`}`.slice(0, 1500);
}

/** All after the last step that went well, on one line, without the paths of files that nobody will get to see. */
function complaintIn(output: string): string {
  const lines = output.split("\n");
  const rest = lines.slice(lines.findLastIndex((line) => / ok$/.test(line)) + 1).join(" ");
  return rest
    .replace(/(A list of|Consult the last)[^/]*\/\S+( for\s+the probable cause of the failure\.)?/g, "")
    .replace(/Failure, exiting|\*failure\*|\bfatal\b/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** What its lists name, and the errors in its logs. */
async function detailsIn(directory: string): Promise<string> {
  const names = await readdir(directory, { recursive: true }).catch(() => []);
  const details: string[] = [];
  for (const name of names.filter((each) => /\.(txt|log)$/.test(each) && !each.includes("internal"))) {
    const lines = (await readFile(join(directory, name), "utf8")).split("\n").filter(Boolean);
    // It finds out that the old server runs by trying to start another.
    const telling = name.endsWith(".txt")
      ? lines
      : lines.filter((line) => /(ERROR|FATAL): /.test(line) && !line.includes("lock file"));
    details.push(...telling.slice(0, 10).map((line) => line.trim()));
  }
  return [...new Set(details)].join("; ");
}
