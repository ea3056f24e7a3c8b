import type { Command } from "commander";
import { clusterCommand } from "../options.ts";
import type { PsqlOptions } from "../psql.ts";

export function psqlCommand(): Command {
  return clusterCommand("psql", "open psql on the primary, as the superuser")
    .usage("[options] <name> [-- <psql arguments...>]")
    .argument("[arguments...]", "passed on to psql")
    .option("--member <name>", "on this member instead")
    .allowUnknownOption()
    .action(async (name: string, rest: string[], options: PsqlOptions) =>
      (await import("../psql.ts")).psql(name, rest, options),
    );
}
