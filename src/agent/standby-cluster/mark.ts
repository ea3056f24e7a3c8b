// Says that the data on this volume is another server's, and how far the copy is.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { textOf } from "../../drivers/system/files.ts";
import { decode } from "../../wire/codec.ts";
import { paths } from "../../wire/pod.ts";
import { save } from "../volume/files.ts";

const FILE = join(paths.volume, "agent/following.json");

const mark = z.object({
  format: z.literal(1),
  /** Half a clone never starts. */
  whole: z.boolean(),
  /** How to log in to it. This is known once it has run, and has been found fit for this image. */
  login: z.optional(z.object({ user: z.string(), database: z.string() })),
});
export type Mark = z.infer<typeof mark>;

export async function loadMark(): Promise<Mark | undefined> {
  const text = await textOf(FILE);
  const decoded = text === undefined ? undefined : decode(mark, text);
  if (decoded?.ok === false) throw new Error(`${FILE} cannot be used, because ${decoded.error}`);
  return decoded?.value;
}

export const saveMark = (next: Mark): Promise<void> => save(FILE, next);
export const removeMark = (): Promise<void> => rm(FILE, { force: true });
