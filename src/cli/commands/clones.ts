import { Option, type Command } from "commander";
import { clusterCommand, objectName, outputOption, repeated, repositoryOption, withWaitOption } from "../options.ts";
import type { CloneOptions } from "./clones/clone.ts";
import type { DeleteOptions } from "./clones/delete.ts";
import { duration, time } from "./operation-options.ts";

export function cloneCommand(): Command {
  const command = clusterCommand("clone", "make a throw-away copy, with one member, no backups and new passwords")
    .argument("<copy>", "the name of the new cluster", objectName)
    .option("--to-namespace <name>", "where the copy goes; the source must list it in clones.namespaces")
    .addOption(new Option("--time <time>", "a past moment, from a repository (default: now)").argParser(time))
    .addOption(repositoryOption())
    .option("--script <file>", "SQL that runs before any client is admitted; may be repeated", repeated)
    .option("--database <name>", "where the scripts run (default: the first database)")
    .option("--expire-after <duration>", "delete the copy with its data after this long, as in 48h", duration)
    .addOption(outputOption());
  return withWaitOption(command, "wait until the copy serves", true).action(
    async (name: string, copy: string, options: CloneOptions) =>
      (await import("./clones/clone.ts")).clone(name, copy, options),
  );
}

export function deleteCommand(): Command {
  return clusterCommand("delete", "delete a cluster, and if asked its data and its backups")
    .option("--data", "also delete its volumes, its read replicas and its passwords")
    .option("--backups", "also delete its backups, dumps and snapshots, on volumes and in object stores")
    .option("--yes", "do not ask for confirmation")
    .action(async (name: string, options: DeleteOptions) =>
      (await import("./clones/delete.ts")).deleteCluster(name, options),
    );
}
