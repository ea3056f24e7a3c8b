import { basename } from "node:path";
import { COMPLETE, complete } from "./commands/completion/complete.ts";
import { commandFirst } from "./options.ts";
import { buildProgram } from "./program.ts";
import { printable } from "./terminal.ts";

const calledAs = basename(process.argv[1] ?? "");
const words = process.argv.slice(2);
const program = buildProgram(calledAs === "kubectl-howdah" ? "kubectl howdah" : "howdah");

// A reader such as `head` may leave early, which is no failure of ours. A command that must clean up listens too.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  if (process.stdout.listenerCount("error") === 1) process.exit();
});

async function run(): Promise<void> {
  if (calledAs === "kubectl_complete-howdah") await complete(program, words);
  else if (words[0] === COMPLETE) await complete(program, words.slice(1));
  else await program.parseAsync(commandFirst(program, words), { from: "user" });
}

run().catch((error: unknown) => {
  console.error(process.env.HOWDAH_DEBUG || !(error instanceof Error) ? error : `error: ${printable(error.message)}`);
  process.exit(1);
});
