// How the first member of a clone gets its data. It is one task, which begins again from nothing if it is cut short,
// and Postgres is started for clients only on the data of a task that has ended. So none sees what a script would mask.
import { setTimeout as sleep } from "node:timers/promises";
import { beginIncarnation } from "../drivers/pgbackrest/incarnation.ts";
import type { Restore } from "../drivers/pgbackrest/restore.ts";
import { copyStream } from "../drivers/postgres/clones/copy.ts";
import { prepareClone } from "../drivers/postgres/clones/prepare.ts";
import { readMajorVersion } from "../drivers/postgres/data/control.ts";
import { requireVersion } from "../drivers/postgres/data/data-directory.ts";
import { Obstacle } from "../drivers/postgres/objects/attempts.ts";
import { PrivateServer } from "../drivers/postgres/process/private-server.ts";
import { openSnapshot } from "../drivers/postgres/snapshots/volumes.ts";
import { messageOf, warn } from "../drivers/system/log.ts";
import type { CloneStream } from "../wire/cloning.ts";
import type { AgentInput } from "../wire/input.ts";
import type { Problem } from "../wire/report.ts";
import { isBrief } from "../wire/snapshots.ts";

const LOOK_EVERY_MS = 50;
/** The source's agents hear of a clone at about the time when it does. */
const ADMISSION_MS = 30_000;
const ADMISSION_RETRY_MS = 250;

const goalOf = ({ clone, sql, postgres }: AgentInput): string =>
  JSON.stringify([clone?.request, sql.scripts, sql.databases, sql.roles.map(({ name }) => name), postgres.version]);

export function cloneProblem(error: unknown): Problem {
  const cause = `no client is admitted, as the clone is not finished: ${messageOf(error)}`.slice(0, 2000);
  const remedy =
    error instanceof Obstacle
      ? "correct the script; all scripts then run on a new copy"
      : "check that the source is Ready and its agents are up to date, or correct bootstrap.clone; Howdah retries";
  return { cause, remedy };
}

export class CloneBootstrap {
  /** The source is not copied again for scripts that would fail again. */
  #failure: { goal: string; error: Obstacle } | undefined;

  /** `onCopied` tells the operator whether the member can do without the source. */
  async fill(restore: Restore, input: () => AgentInput, onCopied: (copied: boolean) => void): Promise<void> {
    const { installation, signal, onProgress } = restore;
    if (this.#failure?.goal === goalOf(input())) {
      onCopied(true);
      throw this.#failure.error;
    }

    onCopied(false);
    let stream;
    while (!(stream = input().clone?.stream)) {
      onProgress("access", `Waiting for access to ${input().clone?.source}`);
      await sleep(LOOK_EVERY_MS, undefined, { signal });
    }
    await copy(restore, input(), stream);
    onCopied(true);

    const present = input();
    onProgress("passwords", "Changing the passwords");
    const [goal, overtaken] = [goalOf(present), new AbortController()];
    const look = (): void => {
      if (goalOf(input()) !== goal) overtaken.abort(new Error("the scripts have changed while they ran"));
    };
    const either = AbortSignal.any([signal, overtaken.signal]);
    // A script runs as the superuser, who can read all that the pod can.
    const beforeScripts = async (): Promise<void> => {
      onProgress("access", "Waiting for the operator to revoke the clone's access to the source");
      while (input().clone?.stream) await sleep(LOOK_EVERY_MS, undefined, { signal: either });
      onProgress("scripts", "Running the scripts");
    };
    const timer = setInterval(look, LOOK_EVERY_MS);
    try {
      await prepareClone({ ...restore, signal: either, sql: present.sql, onStopped: warn, beforeScripts });
    } catch (error) {
      either.throwIfAborted();
      if (error instanceof Obstacle) this.#failure = { goal, error };
      throw error;
    } finally {
      clearInterval(timer);
    }
    look();
    either.throwIfAborted();
    await beginIncarnation(installation.data, `/${present.clone?.source}`);
  }
}

async function copy(restore: Restore, { clone }: AgentInput, stream: CloneStream): Promise<void> {
  const { installation, version, signal, onProgress, onChoice, onBytes } = restore;
  const { source, time } = clone ?? {};
  await requireVersion(installation, version);
  await new PrivateServer(installation).kill();
  // The request may have changed since the volumes were made.
  const snapshot = time === undefined && (await openSnapshot(installation));
  if (snapshot && isBrief(snapshot.id) && source?.endsWith(`/${snapshot.cluster}`) && snapshot.version === version)
    return onChoice?.(`snapshot ${snapshot.id} of ${source}`);
  const origin = time === undefined ? `the primary of ${source}` : `${source} as of ${time}`;
  onChoice?.(origin);
  onProgress("files", `Copying ${origin}`);
  await onceAdmitted(() => copyStream(installation, stream, (bytes) => onBytes?.("clone", bytes), signal), signal);
  const found = await readMajorVersion(installation.data);
  if (found !== version) throw new Error(`${origin} has PostgreSQL ${found}, but postgres.version is ${version}`);
}

async function onceAdmitted(work: () => Promise<void>, signal: AbortSignal): Promise<void> {
  for (const deadline = performance.now() + ADMISSION_MS; ; await sleep(ADMISSION_RETRY_MS, undefined, { signal })) {
    try {
      return await work();
    } catch (error) {
      if (!/authentication failed/.test((error as Error).message) || performance.now() > deadline) throw error;
    }
  }
}
