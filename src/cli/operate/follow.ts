import { setTimeout as sleep } from "node:timers/promises";
import { pgOperations, type PgOperation } from "../../api/kinds.ts";
import type { KubeClient } from "../../kube/client.ts";
import { ApiError } from "../../kube/errors.ts";
import { CHECK_THE_OPERATOR, hasEnded } from "../inspect/text.ts";
import { progressSince } from "./progress.ts";

const WATCH_SECONDS = 5;
const RETRY_MS = 1000;
const OUTAGE_LIMIT_MS = 120_000;

/** Tells an operation's progress on standard error, and returns it once it has ended. */
export async function follow(client: KubeClient, created: PgOperation): Promise<PgOperation> {
  const { name, uid } = created.metadata;
  const started = Date.now();
  let last: PgOperation | undefined;
  let warned = false;
  for await (const operation of versions(client, created)) {
    if (!operation || operation.metadata.uid !== uid) throw new Error(`${name} was deleted, which cancels it.`);
    for (const line of progressSince(last?.status, operation.status)) console.error(line);
    last = operation;
    if (hasEnded(operation)) break;
    if (!warned && operation.status?.observedGeneration === -1 && Date.now() - started >= WATCH_SECONDS * 1000) {
      console.error(`The operator has not taken it up yet. ${CHECK_THE_OPERATOR}`);
      warned = true;
    }
  }
  return last ?? created;
}

/** The operation after each change and every few seconds, across a short outage of the API server. */
async function* versions(client: KubeClient, { metadata }: PgOperation): AsyncGenerator<PgOperation | undefined> {
  const selection = { namespace: metadata.namespace, fieldSelector: `metadata.name=${metadata.name}` };
  let lostAt: number | undefined;
  for (;;) {
    try {
      const { items, resourceVersion } = await client.list(pgOperations, selection);
      lostAt = undefined;
      yield items[0];
      const changes = client.watch(pgOperations, selection, { resourceVersion, seconds: WATCH_SECONDS });
      for await (const { type, object } of changes)
        yield* type === "BOOKMARK" ? [] : [type === "DELETED" ? undefined : object];
    } catch (error) {
      if (lostAt === undefined) console.error(`Lost sight of it, and trying again: ${(error as Error).message}`);
      lostAt ??= Date.now();
      if ((error instanceof ApiError && error.status === 401) || Date.now() - lostAt > OUTAGE_LIMIT_MS) throw error;
      await sleep(RETRY_MS);
    }
  }
}
