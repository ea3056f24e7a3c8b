import { readFileSync } from "node:fs";
import { Argument, Command } from "commander";
import { assetPath } from "../image/shipped.ts";

export function completionCommand(): Command {
  return new Command("completion")
    .description("print a script that completes commands, options and names in your shell")
    .addArgument(new Argument("<shell>", "which shell").choices(["bash", "zsh", "fish"]))
    .action((shell: string) => void process.stdout.write(readFileSync(assetPath(`completion/${shell}`))));
}
