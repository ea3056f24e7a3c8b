import { spawn } from "node:child_process";
import { execIn, needsKubectl, PSQL } from "./kubectl.ts";
import { attend } from "./sandbox/run.ts";
import { chooseMember } from "./routing.ts";
import { withSession, type ConnectionOptions } from "./session.ts";

export interface PsqlOptions extends ConnectionOptions {
  member?: string;
}

/** Runs the pod's own psql. */
export async function psql(name: string, psqlArguments: string[], options: PsqlOptions): Promise<void> {
  const target = await withSession(options, async (session) => {
    const member = await chooseMember(session, name, options.member);
    return execIn(member, { ...options, namespace: session.namespace }, process.stdin.isTTY && process.stdout.isTTY);
  });
  const argv = [...target, ...PSQL, ...psqlArguments];
  process.exitCode = await attend(spawn("kubectl", argv, { stdio: "inherit" })).catch(needsKubectl("psql"));
}
