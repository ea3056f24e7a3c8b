import type { Command } from "commander";
import { kubeCommand, outputOption, repeated } from "../options.ts";
import type { PlanOptions } from "./plan/plan-files.ts";

export function planCommand(): Command {
  return kubeCommand("plan", "say what applying a file would reload, restart or switch over, and change nothing")
    .requiredOption("-f, --filename <path>", "a file, a directory, or - for standard input; may be repeated", repeated)
    .addOption(outputOption())
    .action(async (options: PlanOptions) => (await import("./plan/plan-files.ts")).planFiles(options));
}
