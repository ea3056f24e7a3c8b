// An incarnation is one unbroken history of a cluster's data. Each is backed up in a folder of its own.
import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import * as z from "zod/mini";
import { textOf, writeDurably } from "../system/files.ts";
import { decode } from "../../wire/codec.ts";

/** In the data directory, so that clones have it and it cannot be parted from the data. */
const FILE = "howdah.incarnation.json";

const incarnation = z.object({
  format: z.literal(1),
  id: z.string(),
  began: z.number(),
  /** The folder of the incarnation whose data this began with. */
  parent: z.optional(z.string()),
});
export type Incarnation = z.infer<typeof incarnation>;

export const isIncarnationId = (name: string): boolean => /^\d{8}T\d{6}Z-[0-9a-f]+$/.test(name);

const idOf = (time: number, suffix: string): string =>
  `${new Date(time).toISOString().replace(/[-:]|\.\d+/g, "")}-${suffix}`;

/** To the second, by its id. */
export const beganAt = (id: string): number =>
  Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z-.*/, "$1-$2-$3T$4:$5:$6Z"));

/** Data that initdb made needs no file: the upper half of its system identifier is the time at which it was made. */
function firstIncarnation(systemId: string): Incarnation {
  const suffix = createHash("sha256").update(systemId).digest("hex").slice(0, 6);
  const began = Number(BigInt(systemId) >> 32n) * 1000;
  return { format: 1, id: idOf(began, suffix), began };
}

export async function readIncarnation(data: string, systemId: string): Promise<Incarnation> {
  const text = await textOf(join(data, FILE));
  if (text === undefined) return firstIncarnation(systemId);
  const decoded = decode(incarnation, text);
  if (decoded.ok) return decoded.value;
  throw new Error(`${FILE} in the data directory cannot be used, because ${decoded.error}`);
}

export function beginIncarnation(data: string, parent: string): Promise<void> {
  const began = Date.now();
  const next: Incarnation = { format: 1, id: idOf(began, randomBytes(3).toString("hex")), began, parent };
  return writeDurably(join(data, FILE), JSON.stringify(next));
}

/** For members that each have a copy of another server's data, and must come to the same name for it. */
export function adoptIncarnation(data: string, { id, at }: { id: string; at: number }): Promise<void> {
  const next: Incarnation = { format: 1, id: idOf(at, id.slice(0, 6)), began: at };
  return writeDurably(join(data, FILE), JSON.stringify(next));
}
