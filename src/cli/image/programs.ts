import type { Argv } from "../../drivers/system/programs.ts";

export { attempt, exec, type Argv, type ExecOptions, type Exit } from "../../drivers/system/programs.ts";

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
