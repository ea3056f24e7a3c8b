// Objects as plain files, so that the volume is also an ordinary pgBackRest repository.
import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir, rename, rm, rmdir, stat, statfs } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { flush, hasCode } from "../drivers/system/files.ts";

export type Content = AsyncIterable<Buffer>;

/** A folder has no size. */
export interface Entry {
  key: string;
  size?: number;
  modified?: Date;
}

export class InvalidKey extends Error {}

const UPLOAD_LIFE_MS = 86_400_000;
const SMALL_BYTES = 2 ** 19;
const RESERVE_BYTES = 2 ** 25;
const CHUNK = { highWaterMark: 2 ** 20 };

const isMissing = (error: unknown): boolean => hasCode(error, "ENOENT", "ENOTDIR");
const orNothing = (error: unknown): undefined => {
  if (isMissing(error)) return undefined;
  throw error;
};

export class Bucket {
  readonly volume: string;
  readonly #root: string;
  readonly #drafts: string;

  private constructor(volume: string) {
    this.volume = volume;
    this.#root = join(volume, "repository");
    this.#drafts = join(volume, "drafts");
  }

  static async open(volume: string): Promise<Bucket> {
    const bucket = new Bucket(volume);
    await rm(bucket.#drafts, { recursive: true, force: true });
    for (const path of [bucket.#root, bucket.#drafts]) await mkdir(path, { recursive: true });
    return bucket;
  }

  /** Folders do not count. */
  async isEmpty(): Promise<boolean> {
    return (await this.list("", { deep: true }).next()).done === true;
  }

  async clear(): Promise<void> {
    await rm(this.#root, { recursive: true });
    await mkdir(this.#root);
  }

  /** Moves in all that `other` has, in one step. That fails unless this one is empty, and both are on one volume. */
  async takeOver(other: Bucket): Promise<void> {
    await removeFolders(this.#root);
    await rename(other.#root, this.#root);
    await flush(this.volume);
  }

  async describe(key: string): Promise<Required<Entry> | undefined> {
    const file = await stat(this.#pathOf(key)).catch(orNothing);
    return file?.isFile() ? { key, size: file.size, modified: file.mtime } : undefined;
  }

  read(key: string, range?: { start: number; end: number }): Content {
    return createReadStream(this.#pathOf(key), { ...CHUNK, ...range });
  }

  /** The last of the volume is left to small files, without which nothing could expire to make room again. */
  async requireRoom(bytes: number): Promise<void> {
    if (bytes < SMALL_BYTES) return;
    const { bavail, bsize } = await statfs(this.volume);
    if (bavail * bsize < bytes + RESERVE_BYTES) throw Object.assign(new Error("no space is left"), { code: "ENOSPC" });
  }

  /** Once this returns, the object survives a power cut. Until then it does not show. */
  async write(key: string, content: Content): Promise<void> {
    const path = this.#pathOf(key);
    const draft = join(this.#drafts, randomUUID());
    try {
      await pipeline(content, createWriteStream(draft, { ...CHUNK, flush: true }));
      const created = await this.#place(draft, path);
      const top = created === undefined ? dirname(path) : this.#root;
      for (let folder = dirname(path); folder.length >= top.length; folder = dirname(folder)) await flush(folder);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async remove(key: string): Promise<void> {
    const path = this.#pathOf(key);
    if (await this.describe(key)) await rm(path, { force: true });
    // In an object store a folder exists only while something is in it.
    for (let folder = dirname(path); folder !== this.#root; folder = dirname(folder)) {
      if (await rmdir(folder).catch((error: unknown) => !isMissing(error))) break;
    }
  }

  /** In the order of their keys, from after `after`. Unless `deep`, a folder stands for all that is in it. */
  async *list(prefix: string, { deep, after = "" }: { deep: boolean; after?: string }): AsyncGenerator<Entry> {
    const folder = prefix.slice(0, prefix.lastIndexOf("/") + 1);
    const path = folder === "" ? this.#root : this.#pathOf(folder.slice(0, -1));
    const entries = (await readdir(path, { withFileTypes: true }).catch(orNothing)) ?? [];
    const keys = entries.map((entry) => `${folder}${entry.name}${entry.isDirectory() ? "/" : ""}`).sort();
    for (const key of keys.filter((each) => each.startsWith(prefix))) {
      const isFolder = key.endsWith("/");
      if (isFolder && deep && (key > after || after.startsWith(key))) yield* this.list(key, { deep, after });
      else if (key <= after) continue;
      else if (isFolder) yield { key };
      else yield* [await this.describe(key)].filter((entry) => entry !== undefined);
    }
  }

  async beginUpload(): Promise<string> {
    for (const name of await readdir(this.#drafts)) {
      const { mtimeMs = Infinity } = (await stat(join(this.#drafts, name)).catch(orNothing)) ?? {};
      if (Date.now() - mtimeMs > UPLOAD_LIFE_MS) await rm(join(this.#drafts, name), { recursive: true, force: true });
    }
    const id = randomUUID();
    await mkdir(this.#uploadOf(id));
    return id;
  }

  async writePart(upload: string, part: number, content: Content): Promise<void> {
    await this.#partsOf(upload);
    await pipeline(content, createWriteStream(join(this.#uploadOf(upload), String(part)), CHUNK));
  }

  async finishUpload(upload: string, key: string, parts: number[]): Promise<void> {
    const [folder, present] = [this.#uploadOf(upload), await this.#partsOf(upload)];
    // With none, an empty object would take the place of what is there.
    if (parts.length === 0 || !parts.every((part) => present.has(String(part)))) {
      throw new InvalidKey(`upload ${upload} does not have those parts`);
    }
    async function* joined(): Content {
      for (const part of parts) yield* createReadStream(join(folder, String(part)), CHUNK);
    }
    await this.write(key, joined()).finally(() => rm(folder, { recursive: true, force: true }));
  }

  /** Answers with the first folder that had to be made. */
  async #place(draft: string, path: string): Promise<string | undefined> {
    for (;;) {
      const created = await mkdir(dirname(path), { recursive: true });
      // A removal beside it may take the empty folder away again.
      if (await rename(draft, path).then(() => true, orNothing)) return created;
      await stat(draft);
    }
  }

  async #partsOf(upload: string): Promise<Set<string>> {
    const names = await readdir(this.#uploadOf(upload)).catch(orNothing);
    if (!names) throw new InvalidKey(`there is no upload ${upload}`);
    return new Set(names);
  }

  #uploadOf(id: string): string {
    if (!/^[0-9a-f-]{36}$/.test(id)) throw new InvalidKey(`there is no upload ${id}`);
    return join(this.#drafts, `upload-${id}`);
  }

  #pathOf(key: string): string {
    const parts = key.split("/");
    if (parts.some((part) => ["", ".", ".."].includes(part) || part.includes("\0"))) {
      throw new InvalidKey(`"${key}" cannot name a file`);
    }
    return join(this.#root, ...parts);
  }
}

/** Unlike `rm`, it fails at the first file. */
async function removeFolders(folder: string): Promise<void> {
  for (const name of await readdir(folder)) await removeFolders(join(folder, name));
  await rmdir(folder);
}
