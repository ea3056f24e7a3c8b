import type { Command } from "commander";
import type { InspectOptions, ListOptions } from "../inspect/inspect.ts";
import { clusterCommand, kubeCommand, outputOption } from "../options.ts";

export function listCommand(): Command {
  return kubeCommand("list", "list the clusters")
    .option("-A, --all-namespaces", "in every namespace")
    .option("-l, --selector <labels>", "only those with these labels, as in team=sales")
    .addOption(outputOption())
    .action(async (options: ListOptions) => (await import("../inspect/inspect.ts")).list(options));
}

export function statusCommand(): Command {
  return clusterCommand("status", "show a cluster's members, conditions and operations")
    .addOption(outputOption())
    .action(async (name: string, options: InspectOptions) =>
      (await import("../inspect/inspect.ts")).status(name, options),
    );
}

export function explainCommand(): Command {
  return clusterCommand("explain", "say what a cluster waits for, what happens next and what you can do")
    .addOption(outputOption())
    .action(async (name: string, options: InspectOptions) =>
      (await import("../explain/explain.ts")).explain(name, options),
    );
}
