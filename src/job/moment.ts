// Restores a past moment, and serves it to one clone as a base backup. So the clone needs no key of the repository.
import { setTimeout as sleep } from "node:timers/promises";
import { restoreFrom } from "../drivers/pgbackrest/restore.ts";
import { PrivateServer } from "../drivers/postgres/process/private-server.ts";
import { warn } from "../drivers/system/log.ts";
import { backoff } from "../drivers/system/worker.ts";
import { remedyForLateWal, sighted, type ArchiveSighting } from "../rules/backups/late-wal.ts";
import { NotArchivedYet, Refusal } from "../rules/backups/refusal.ts";
import { SERVING_STEP, type JobInput } from "../wire/job.ts";
import { MEMBER_IDENTITY } from "../wire/pod.ts";
import type { Problem } from "../wire/report.ts";
import type { Work } from "./restore.ts";
import { listen, type Listener } from "./serving.ts";

type MomentJob = Pick<JobInput & { kind: "moment" }, "source" | "version" | "reader">;

const STEPS = ["survey", "files", "replay", SERVING_STEP];
const pauseAfter = backoff(1000, 60_000);

export async function restoreMoment(work: Work, job: MomentJob, listener: Listener): Promise<PrivateServer> {
  const { source, version, reader: identity } = job;
  const server = new PrivateServer(work.installation);
  await restoreFrom({ ...work, version, onStopped: warn }, source);
  await listen({ ...work, version }, server, listener, { identity, role: MEMBER_IDENTITY, databases: "replication" });
  return server;
}

/** The clone's status shows this, perhaps in another namespace. A store's own errors may quote its keys. */
export function problemOf(error: unknown, pod: string): Problem {
  if (error instanceof Refusal)
    return { cause: error.message.slice(0, 2000), remedy: "correct bootstrap.clone or postgres.version" };
  return {
    cause: "its backups cannot be read or restored",
    remedy: `see the error by \`kubectl logs ${pod}\` in its namespace, and correct that; Howdah retries`,
  };
}

/**
 * No operation stands behind the job that could fail and be asked for again, so it tries for as long as the clone waits.
 * A problem stands until a try has come further than the one that met it.
 */
export async function persevere(
  work: Work,
  attempt: (work: Work) => Promise<never>,
  { pod, onProblem }: { pod: string; onProblem: (problem: Problem | undefined) => void },
): Promise<never> {
  let archive: ArchiveSighting | undefined;
  let [reached, failedAt, failures] = [0, 0, 0];
  const onProgress = (step: string, message: string): void => {
    reached = STEPS.indexOf(step);
    if (reached > failedAt || step === SERVING_STEP) onProblem(undefined);
    work.onProgress(step, message);
  };
  for (;;) {
    const began = performance.now();
    reached = 0;
    const error: unknown = await attempt({ ...work, onProgress }).catch((thrown: unknown) => thrown);
    let problem: Problem | undefined = problemOf(error, pod);
    if (error instanceof NotArchivedYet) {
      archive = sighted(archive, error.archivedThrough, Date.now());
      const remedy = remedyForLateWal(error, archive, Date.now());
      problem = remedy === undefined ? undefined : { ...problem, remedy };
    }
    failedAt = reached;
    failures = problem ? failures + 1 : 1;
    onProblem(problem);
    if (problem) warn("the moment is not restored", error);
    work.onProgress("survey", problem ? "Waiting to try again" : "The archive has yet to reach that moment");
    // A restore that fails at its end would otherwise keep the store busy for good.
    await sleep(Math.max(pauseAfter(failures), reached === STEPS.length - 1 ? 0 : performance.now() - began));
  }
}
