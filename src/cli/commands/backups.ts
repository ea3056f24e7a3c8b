import { Option, type Command } from "commander";
import type { Request } from "../model/manifests.ts";
import { backupTypes } from "../../wire/backups.ts";
import type { BackupOptions } from "./backups/backup.ts";
import type { DumpOptions } from "./backups/dump.ts";
import type { InspectOptions } from "./inspect/inspect.ts";
import type { OperateOptions } from "./operate/operate.ts";
import { clusterCommand, objectName, outputOption, repeated, repositoryOption, withWaitOption } from "../options.ts";
import { creating, time, withOperationOptions } from "./operation-options.ts";

export function backupCommands(): Command[] {
  return [
    withWaitOption(
      clusterCommand("backup", "take a backup, or a volume snapshot"),
      "follow the backup until it ends",
      true,
    )
      .addOption(repositoryOption())
      .addOption(
        new Option("--type <type>", "the type of backup").choices([...backupTypes, "snapshot"]).default("full"),
      )
      .option("--name <name>", "the PgBackup's name, by which a restore can ask for it")
      .addOption(outputOption())
      .action(async (name: string, options: BackupOptions) =>
        (await import("./backups/backup.ts")).backup(name, options),
      ),
    clusterCommand(
      "backups",
      "show each repository's backups, the time windows that it can restore to, and the snapshots",
    )
      .addOption(outputOption())
      .action(async (name: string, options: InspectOptions) =>
        (await import("./backups/list.ts")).backups(name, options),
      ),
    restoreCommand(),
    dumpCommand(),
    creating(
      clusterCommand("verify", "run a restore drill: restore a repository into a scratch pod, and check the data")
        .addOption(repositoryOption())
        .option("--query <sql>", "a query that must return a row whose first value is neither false nor null")
        .option("--database <name>", "where the query runs (default: the first database)"),
      ({ repository, query, database }: NonNullable<Request["verifyBackup"]>) => ({
        verifyBackup: { repository, query, database },
      }),
    ),
  ];
}

function dumpCommand(): Command {
  const command = clusterCommand(
    "dump",
    "take a logical dump on a standby, into a repository or a local file; or fetch one",
  )
    .addOption(
      new Option(
        "-d, --database <name>",
        "only this database; may be repeated (default: all, or for a file the first)",
      ).argParser(repeated),
    )
    .addOption(repositoryOption())
    .addOption(
      new Option(
        "-f, --file <path>",
        "a new local file, in place of a repository; with --fetch, a new folder",
      ).conflicts(["at", "timeout"]),
    )
    .option("--member <name>", "for a file: on this member (default: a standby that keeps up, or else the primary)")
    .addOption(
      new Option("--fetch <label>", "download this dump from a repository, and take none").conflicts([
        "database",
        "member",
        "at",
        "timeout",
      ]),
    );
  return withOperationOptions(command).action(async (name: string, options: DumpOptions) =>
    options.fetch === undefined
      ? (await import("./backups/dump.ts")).dump(name, options)
      : (await import("./backups/fetch-dump.ts")).fetch(name, options.fetch, options),
  );
}

interface RestoreOptions extends OperateOptions {
  into?: string;
  inPlace?: true;
  table?: string[];
  intoSchema?: string;
  image?: string;
  repository?: string;
  incarnation?: string;
  time?: string;
  lsn?: string;
  restorePoint?: string;
  backup?: string;
}

const NOT_FOR_TABLES = ["into", "inPlace", "image", "incarnation"];

function restoreCommand(): Command {
  const command = clusterCommand(
    "restore",
    "restore a cluster's backups, into a new cluster or in place, or single tables",
  )
    .addOption(
      new Option("--into <name>", "create a new cluster of this name, with no repository of its own")
        .argParser(objectName)
        .conflicts(["inPlace", "at", "timeout"]),
    )
    .addOption(
      new Option("--image <image>", "the new cluster's image (default: the one that ran at the target)").conflicts(
        "inPlace",
      ),
    )
    .option("--in-place", "replace the cluster's own data; commits after the target are dropped")
    .addOption(
      new Option("--table <database.schema.table>", "bring only this table back, beside the live ones; may be repeated")
        .argParser(repeated)
        .conflicts(NOT_FOR_TABLES),
    )
    .addOption(new Option("--into-schema <name>", "the new schema that gets the tables").conflicts(NOT_FOR_TABLES))
    .addOption(repositoryOption())
    .addOption(new Option("--time <time>", "recover to this time").argParser(time).conflicts(["lsn", "restorePoint"]))
    .addOption(new Option("--lsn <lsn>", "recover to just before this LSN").conflicts("restorePoint"))
    .option("--restore-point <name>", "stop at this restore point; needs --backup")
    .option("--backup <name>", "start from this PgBackup or label; alone, stop at its end")
    .option("--incarnation <id>", "which incarnation (default: the one that was live at the target)");
  return withOperationOptions(command).action(async (name: string, options: RestoreOptions) => {
    const { into, inPlace, repository, incarnation, time, lsn, restorePoint, backup } = options;
    const wish = { repository, incarnation, target: { time, lsn, name: restorePoint, backup } };
    if (options.table ?? options.intoSchema)
      return (await import("./backups/restore-tables.ts")).restoreTables(name, wish.target, options);
    if (into) return (await import("./backups/restore-into.ts")).restoreInto(name, into, wish, options);
    if (inPlace) return (await import("./operate/upgrade.ts")).restoreInPlace(name, wish, options);
    throw new Error(
      `Say where to: --into NAME makes a new cluster, --in-place replaces the data of ${name}, and --table brings one table back.`,
    );
  });
}
