import { spawn } from "node:child_process";
import { attend } from "./sandbox/run.ts";
import { routedMember } from "./routing.ts";
import { requireCluster, requireMember, withSession, type ConnectionOptions, type Session } from "./session.ts";

export interface PsqlOptions extends ConnectionOptions {
  member?: string;
}

/** An image may lack a pager, and psql then shows no result at all. Nor has the pod a home for a history. */
const PSQL = ["psql", "--username=postgres", "--pset=pager=off", "--set=HISTFILE=/dev/null"];

/** Runs the pod's own psql through kubectl, which knows terminals and every way to log in. */
export async function psql(name: string, psqlArguments: string[], options: PsqlOptions): Promise<void> {
  const target = await withSession(options, async (session) => [
    `--namespace=${session.namespace}`,
    await chooseMember(session, name, options.member),
  ]);
  const argv = [
    "exec",
    ...target,
    ...(options.kubeconfig ? [`--kubeconfig=${options.kubeconfig}`] : []),
    ...(options.context ? [`--context=${options.context}`] : []),
    ...(process.stdin.isTTY && process.stdout.isTTY ? ["--tty"] : []),
    ...["--stdin", "--container=postgres", "--", ...PSQL, ...psqlArguments],
  ];
  try {
    process.exitCode = await attend(spawn("kubectl", argv, { stdio: "inherit" }));
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ENOENT") throw cause;
    throw new Error("`howdah psql` needs kubectl, which is not on the PATH. Install it.", { cause });
  }
}

async function chooseMember(session: Session, name: string, wanted: string | undefined): Promise<string> {
  const cluster = await requireCluster(session, name);
  if (cluster.spec.hibernate) throw new Error(`${name} hibernates. Set spec.hibernate to false to wake it.`);
  if (wanted) requireMember(cluster, wanted);
  const member = wanted ?? (await routedMember(session, name));
  if (!member) throw new Error(`${name} has no primary yet. See \`howdah explain ${name}\`.`);
  return member;
}
