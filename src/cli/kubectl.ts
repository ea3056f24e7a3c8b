// Runs programs in a member's pod through kubectl, which knows terminals and every way to log in.
import { hasCode } from "../drivers/system/files.ts";
import type { ConnectionOptions } from "./session.ts";

/** An image may lack a pager, and psql then shows no result at all. Nor has the pod a home for a history. */
export const PSQL = ["psql", "--username=postgres", "--pset=pager=off", "--set=HISTFILE=/dev/null"];

/** kubectl's arguments, up to the program. */
export function execIn(member: string, { namespace, kubeconfig, context }: ConnectionOptions, tty = false): string[] {
  const options = Object.entries({ namespace, kubeconfig, context, container: "postgres" });
  const given = options.flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  return ["exec", member, ...given, ...(tty ? ["--tty"] : []), "--stdin", "--"];
}

/** Words a failure to start kubectl, be that the system's own error or its cause. */
export const needsKubectl =
  (command: string) =>
  (cause: Error): never => {
    if (!hasCode(cause.cause ?? cause, "ENOENT")) throw cause;
    throw new Error(`\`howdah ${command}\` needs kubectl, which is not on the PATH. Install it.`, { cause });
  };
