import { spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";

export type Argv = readonly string[];

export interface ExecOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Readable;
  /** An open file, which the program gets as descriptor 3. */
  descriptor?: number;
}

export interface Outcome {
  /** The exit status, or null if a signal ended the program. */
  status: number | null;
  stdout: string;
  stderr: string;
}

/** Runs a program to its end and captures its output, whatever its exit status. */
export async function attempt([program = "", ...args]: Argv, options: ExecOptions = {}): Promise<Outcome> {
  const { cwd, env, input, descriptor } = options;
  const stdio: StdioOptions = [input === undefined ? "ignore" : "pipe", "pipe", "pipe", descriptor ?? "ignore"];
  const child = spawn(program, args, { cwd, env, stdio });

  // A program may exit without reading its input; its status says whether that matters.
  child.stdin?.on("error", () => undefined);
  if (typeof input === "string") child.stdin?.end(input);
  else if (child.stdin) input?.pipe(child.stdin);

  const [stdout, stderr] = await Promise.all([
    child.stdout ? text(child.stdout) : "",
    child.stderr ? text(child.stderr) : "",
    once(child, "close"),
  ]).catch((cause: Error) => {
    throw new Error(`Cannot start ${program}: ${cause.message}`, { cause });
  });
  return { status: child.exitCode, stdout, stderr };
}

/** Runs a program that must succeed, and returns its standard output. */
export async function exec(argv: Argv, options: ExecOptions = {}): Promise<string> {
  const { status, stdout, stderr } = await attempt(argv, options);
  if (status === 0) return stdout;
  const command = argv.map((word) => (word.includes("/bin/") ? basename(word) : word)).join(" ");
  const ending = status === null ? "was killed" : `exited with status ${status}`;
  throw new Error(`\`${command}\` ${ending}: ${(stderr || stdout).trim()}`);
}

export function lines(output: string): string[] {
  return output.split("\n").filter((line) => line !== "");
}

/** Set by `howdah sandbox run` to a process that stayed outside the sandbox. */
export const HOST_PID_VARIABLE = "HOWDAH_HOST_PID";

/** Gives a download the machine's own network and resolver: a sandbox has no route out. */
export function online(argv: Argv, cwd = "/"): Argv {
  const host = process.env[HOST_PID_VARIABLE];
  return [...(host ? ["nsenter", "--target", host, "--net", "--mount"] : []), "env", "--chdir", cwd, ...argv];
}
