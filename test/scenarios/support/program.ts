// The entry point of a program that runs trials: the chaos run and the benchmarks.
import { InvalidArgumentError, type Command } from "commander";
import { Sandbox } from "../../../src/cli/sandbox/sandbox.ts";
import { workInside } from "../../../src/cli/sandbox/session.ts";

/** Parses the command line, and does `work` inside the sandbox. A sandbox that it had to start is taken down again. */
export async function runProgram<Options>(command: Command, work: (options: Options) => Promise<void>) {
  const options = command.parse().opts() as Options;
  const sandbox = new Sandbox();
  const wasUp = sandbox.isUp();
  try {
    await workInside(sandbox, () => work(options));
  } catch (error) {
    console.error(`error: ${(error as Error).message}`);
    process.exitCode = 1;
  }
  if (!wasUp && sandbox.isUp()) await sandbox.down();
  // Work that has timed out may still hold connections.
  process.exit();
}

export function positiveInteger(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}
