import type { Argv } from "../../drivers/system/programs.ts";

/** Set by `howdah sandbox run` to a process that stayed outside the sandbox. */
export const HOST_PID_VARIABLE = "HOWDAH_HOST_PID";

/** Gives a download the machine's own network and resolver: a sandbox has no route out. */
export function online(argv: Argv, cwd = "/"): Argv {
  const host = process.env[HOST_PID_VARIABLE];
  return [...(host ? ["nsenter", "--target", host, "--net", "--mount"] : []), "env", "--chdir", cwd, ...argv];
}
