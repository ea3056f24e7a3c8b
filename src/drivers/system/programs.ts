// Runs a program to its end.
import { spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { signal as send } from "./processes.ts";

export type Argv = readonly string[];

export interface ExecOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  input?: string | Readable;
  /** An open file, which the program gets as descriptor 3. */
  descriptor?: number;
  /** Kills the program, and rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Gives the program a process group of its own, so that none of its children outlives it. */
  ownGroup?: boolean;
  /** Takes standard output line by line, which is then not kept. */
  onLine?: (line: string) => void;
  /** Takes both streams in the order in which they come, which are then not kept. */
  onOutput?: (text: string) => void;
}

export interface Exit {
  /** Null if a signal ended the program. */
  status: number | null;
  stdout: string;
  /** Only its end, if the program complains without measure. */
  stderr: string;
}

const KEPT_STDERR = 2 ** 17;

/** Captures the program's output, whatever its exit status. If it cannot start, the error's `cause` is the system's. */
export async function attempt([program = "", ...args]: Argv, options: ExecOptions = {}): Promise<Exit> {
  const { cwd, env, input, descriptor, signal, ownGroup, onLine, onOutput } = options;
  signal?.throwIfAborted();
  const stdio: StdioOptions = [input === undefined ? "ignore" : "pipe", "pipe", "pipe", descriptor ?? "ignore"];
  const child = spawn(program, args, { cwd, env, stdio, detached: ownGroup });
  const kill = (): void => void (child.pid && send(ownGroup ? -child.pid : child.pid, "SIGKILL"));
  signal?.addEventListener("abort", kill);
  if (ownGroup) child.once("exit", kill);

  // A program may exit without reading its input; its status says whether that matters.
  child.stdin?.on("error", () => undefined);
  if (typeof input === "string") child.stdin?.end(input);
  else if (child.stdin) input?.pipe(child.stdin);

  let [stdout, stderr] = ["", ""];
  if (onLine && child.stdout) createInterface({ input: child.stdout }).on("line", onLine);
  else child.stdout?.setEncoding("utf8").on("data", onOutput ?? ((text: string) => (stdout += text)));
  const keepEnd = (text: string): void => void (stderr = (stderr + text).slice(-KEPT_STDERR));
  child.stderr?.setEncoding("utf8").on("data", onOutput ?? keepEnd);

  try {
    await once(child, "close");
  } catch (cause) {
    throw new Error(`Cannot start ${program}: ${(cause as Error).message}`, { cause });
  } finally {
    signal?.removeEventListener("abort", kill);
  }
  signal?.throwIfAborted();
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
