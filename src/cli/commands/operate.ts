// The commands that create a PgOperation. Each option is the field of the same name.
import type { Command } from "commander";
import type { UpdateMethod } from "../../api/fields.ts";
import type { Request } from "../model/manifests.ts";
import { clusterCommand, kubeCommand, objectName, repeated, wholeNumber } from "../options.ts";
import type { ConnectionOptions } from "../session.ts";
import { creating, duration, methodOption } from "./operation-options.ts";
import { promoteCommand } from "./promote.ts";
import { switchoverCommand } from "./switchover.ts";
import { upgradeCommand } from "./upgrade.ts";

export function operationCommands(): Command[] {
  return [
    switchoverCommand(),
    creating(
      clusterCommand("failover", "force a failover to a member that may lack acknowledged commits")
        .requiredOption("--to <member>", "the member to promote")
        .option("--accept-data-loss", "required: commits that the member lacks are lost"),
      failover,
    ),
    creating(
      clusterCommand("restart", "restart every member once, standbys first").addOption(methodOption()),
      ({ method }: { method?: UpdateMethod }) => ({ restart: { method } }),
    ),
    upgradeCommand(),
    creating(
      clusterCommand("rebuild", "discard a standby's data and clone it again").requiredOption(
        "--member <member>",
        "the standby",
      ),
      ({ member }: { member: string }) => ({ rebuild: { member } }),
    ),
    creating(
      clusterCommand("rotate-password", "give a role a new generated password")
        .requiredOption("--role <name>", "the role")
        .option("--revoke", "end the role's former logins at once, whatever its rotation.overlap"),
      ({ role, revoke }: { role: string; revoke?: true }) => ({ rotatePassword: { role, revoke } }),
    ),
    creating(
      clusterCommand("vacuum", "vacuum and analyze databases on the primary")
        .option("--database <name>", "a database; may be repeated (default: all)", repeated)
        .option("--no-analyze", "gather no statistics")
        .option("--full", "rewrite each table, which locks it meanwhile"),
      ({ database, analyze, full }: { database?: string[]; analyze: boolean; full?: true }) => ({
        vacuum: { databases: database, analyze, full },
      }),
    ),
    creating(
      clusterCommand("repack", "remove bloat from tables and indexes with no long lock, by pg_repack")
        .option("--database <name>", "a database; may be repeated (default: all)", repeated)
        .option("--table <schema.table>", "a table; may be repeated (default: all of 1 MiB or more)", repeated),
      ({ database, table }: { database?: string[]; table?: string[] }) => ({
        repack: { databases: database, tables: table },
      }),
    ),
    creating(
      clusterCommand("benchmark", "run pgbench beside the primary, in a database of its own")
        .option("--duration <duration>", "how long to run (default: 30s)", duration)
        .option("--clients <count>", "how many connections (default: 4)", wholeNumber(1, 1000))
        .option("--scale <factor>", "pgbench's scale factor, 16 MB for each (default: 10)", wholeNumber(1, 100_000)),
      ({ duration, clients, scale }: NonNullable<Request["benchmark"]>) => ({
        benchmark: { duration, clients, scale },
      }),
    ),
    promoteCommand(),
    creating(
      clusterCommand(
        "cutover",
        "end an import or an online upgrade: close the old side to clients, and open the new one",
      ),
      () => ({
        cutover: {},
      }),
    ),
  ];
}

export function cancelCommand(): Command {
  return kubeCommand("cancel", "stop an operation or a backup")
    .argument("<operation>", "the PgOperation or the PgBackup", objectName)
    .action(async (name: string, options: ConnectionOptions) =>
      (await import("./operate/operate.ts")).cancel(name, options),
    );
}

function failover({ to, acceptDataLoss }: { to: string; acceptDataLoss?: true }): Request {
  if (acceptDataLoss) return { failover: { to, acceptDataLoss } };
  throw new Error(
    `A forced failover loses the commits that ${to} lacks. Add --accept-data-loss, or use \`howdah switchover\`, which loses none.`,
  );
}
