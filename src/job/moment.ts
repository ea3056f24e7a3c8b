// Restores a past moment, and serves it to one clone as a base backup. So the clone needs no key of the repository.
import { setTimeout as sleep } from "node:timers/promises";
import { restoreFrom } from "../drivers/pgbackrest/restore.ts";
import { PrivateServer } from "../drivers/postgres/process/private-server.ts";
import { messageOf, warn } from "../drivers/system/log.ts";
import { backoff } from "../drivers/system/worker.ts";
import { remedyForLateWal, sighted, type ArchiveSighting } from "../rules/backups/late-wal.ts";
import { NotArchivedYet, Refusal } from "../rules/backups/refusal.ts";
import type { JobInput } from "../wire/job.ts";
import { MEMBER_IDENTITY } from "../wire/pod.ts";
import type { Problem } from "../wire/report.ts";
import type { Work } from "./restore.ts";
import { listen, type Listener } from "./serving.ts";

type MomentJob = Pick<JobInput & { kind: "moment" }, "source" | "version" | "reader">;

const pauseAfter = backoff(1000, 60_000);

export async function restoreMoment(work: Work, job: MomentJob, listener: Listener): Promise<PrivateServer> {
  const { source, version, reader: identity } = job;
  const server = new PrivateServer(work.installation);
  await restoreFrom({ ...work, version, onStopped: warn }, source);
  await listen({ ...work, version }, server, listener, { identity, role: MEMBER_IDENTITY, databases: "replication" });
  return server;
}

/** No operation stands behind the job that could fail and be asked for again, so it tries for as long as the clone waits. */
export async function persevere(
  { onProgress }: Work,
  attempt: () => Promise<never>,
  onProblem: (problem: Problem) => void,
): Promise<never> {
  let archive: ArchiveSighting | undefined;
  const remedyFor = (error: unknown): string | undefined => {
    if (error instanceof NotArchivedYet) {
      archive = sighted(archive, error.archivedThrough, Date.now());
      return remedyForLateWal(error, archive, Date.now());
    }
    return error instanceof Refusal
      ? "correct bootstrap.clone or postgres.version; Howdah retries"
      : "correct the source's repository or its keys, or bring it back; Howdah retries";
  };
  for (let failures = 1; ; await sleep(pauseAfter(failures))) {
    await attempt().catch((error: unknown) => {
      const remedy = remedyFor(error);
      if (remedy === undefined) return onProgress("survey", "The archive has yet to reach that moment");
      failures++;
      onProblem({ cause: messageOf(error).slice(0, 2000), remedy });
    });
  }
}
