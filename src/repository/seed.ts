// A new copy begins with all that another has, so that losing one node after another loses no history.
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { repositoryPod } from "../wire/repository.ts";
import { Bucket } from "./bucket.ts";
import { elementsIn } from "./xml.ts";

const SILENCE_MS = 15_000;
const RETRY_MS = 2000;
const PATIENCE_MS = 60_000;

export interface Clock {
  now: () => number;
  sleep: (ms: number) => Promise<void>;
}

export interface Sibling {
  host: string;
  port: number;
  token: string;
  ca: string;
}

/** The files that say what the others are. Read first, they name nothing that is then not found. */
const isIndex = (key: string): boolean => /\.info(\.copy)?$|\/howdah-\d+\.json$/.test(key);

/**
 * A volume that holds anything of its own is left as it is, whoever filled it. A sibling's files are gathered beside
 * the repository and moved in at once, so a copy that was cut short is never taken for one that holds backups.
 */
export async function seed(
  bucket: Bucket,
  siblings: Sibling[],
  say: (message: string) => void,
  clock: Clock = { now: Date.now, sleep },
): Promise<void> {
  const [done, staging] = [join(bucket.volume, "seeded"), join(bucket.volume, "seeding")];
  if (existsSync(done)) return;
  if (await bucket.isEmpty()) {
    const copy = await copyFromAny(siblings, staging, say, clock);
    if (copy) await bucket.takeOver(copy);
    else say("This copy begins empty");
  } else {
    const source = await partOfWhich(bucket, siblings, clock);
    if (source) {
      const copy = await copyFromAny([source], staging, say, clock);
      if (!copy) throw new Error(`This copy has only part of the backups of ${source.host}, and cannot get the rest`);
      await bucket.clear();
      await bucket.takeOver(copy);
    } else say("This copy begins with the files that are on its volume");
  }
  await rm(staging, { recursive: true, force: true });
  await writeFile(done, "", { flush: true });
}

/**
 * The sibling that has every file of this volume, and more of backups. Earlier releases copied in place, the indexes
 * first, so one that was cut short would claim backups that cannot be restored.
 */
async function partOfWhich(bucket: Bucket, siblings: Sibling[], clock: Clock): Promise<Sibling | undefined> {
  for (const began = clock.now(); ; await clock.sleep(RETRY_MS)) {
    const answers = await Promise.all(siblings.map((sibling) => isPartOf(bucket, sibling).catch(() => undefined)));
    if (answers.includes(true)) return siblings[answers.indexOf(true)];
    if (!answers.includes(undefined) || clock.now() - began > PATIENCE_MS) return undefined;
  }
}

async function isPartOf(bucket: Bucket, sibling: Sibling): Promise<boolean> {
  const unmatched = new Set<string>();
  for await (const { key } of bucket.list("", { deep: true })) unmatched.add(key);
  let lacksBackup = false;
  for await (const key of keysOf(sibling)) if (!unmatched.delete(key) && key.includes("/backup/")) lacksBackup = true;
  return lacksBackup && unmatched.size === 0;
}

/**
 * Nothing, if no sibling can be read for `PATIENCE_MS`: a copy with no past is better than none. To fail at the same
 * file as last time is no progress, however many came before it.
 */
async function copyFromAny(
  siblings: Sibling[],
  staging: string,
  say: (message: string) => void,
  clock: Clock,
): Promise<Bucket | undefined> {
  let progressAt = clock.now();
  const stoppedAt = new Map<Sibling, string>();
  for (let turn = 0; ; turn++) {
    const sibling = siblings[turn % siblings.length];
    if (!sibling || clock.now() - progressAt > PATIENCE_MS) return undefined;
    let reached: string | undefined;
    try {
      // Two copies have different files under the same names, so no part of one is of use with another.
      await rm(staging, { recursive: true, force: true });
      const copy = await Bucket.open(staging);
      const files = await copyFrom(sibling, copy, (key) => (reached = key));
      say(`This copy begins with ${files} files from ${sibling.host}`);
      return copy;
    } catch (error) {
      if (reached !== undefined && reached !== stoppedAt.get(sibling)) {
        stoppedAt.set(sibling, reached);
        progressAt = clock.now();
      }
      say(`${sibling.host} cannot be copied: ${(error as Error).message}`);
      await clock.sleep(RETRY_MS);
    }
  }
}

async function copyFrom(sibling: Sibling, bucket: Bucket, onCopied: (key: string) => void): Promise<number> {
  let files = 0;
  for await (const key of keysOf(sibling)) {
    const response = isIndex(key) ? await fetchFrom(sibling, key) : undefined;
    if (response) await bucket.write(key, response);
  }
  for await (const key of keysOf(sibling)) {
    const response = isIndex(key) ? undefined : await fetchFrom(sibling, key);
    if (!response) continue;
    await bucket.write(key, response);
    onCopied(key);
    files++;
  }
  return files;
}

async function* keysOf(sibling: Sibling): AsyncGenerator<string> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const response = await fetchFrom(sibling, "", `?continuation-token=${encodeURIComponent(after)}`);
    if (!response) throw new Error("it has no bucket");
    const page = await text(response);
    yield* elementsIn(page, "Key");
    [after] = elementsIn(page, "NextContinuationToken");
  }
}

/** Nothing, if it has expired meanwhile. */
function fetchFrom({ host, port, token, ca }: Sibling, key: string, query = ""): Promise<IncomingMessage | undefined> {
  const path = `/${repositoryPod.bucket}/${key.split("/").map(encodeURIComponent).join("/")}${query}`;
  const headers = { authorization: `Credential=${token}/` };
  return new Promise((resolve, reject) => {
    const request = get({ host, port, path, headers, ca, timeout: SILENCE_MS }, (response) => {
      if (response.statusCode === 200) return resolve(response);
      response.resume();
      return response.statusCode === 404 ? resolve(undefined) : reject(new Error(`it answers ${response.statusCode}`));
    });
    request.on("error", reject).on("timeout", () => request.destroy(new Error("it does not answer")));
  });
}
