import * as z from "zod/mini";

/** A byte offset in WAL. A number is exact up to 8 PiB of WAL, and `parseLsn` refuses anything beyond. */
export type Lsn = number;

export const count = z.int().check(z.nonnegative());

export const position = z.object({ timeline: count, lsn: count });

/** The timeline and end of a complete WAL record. */
export type Position = z.infer<typeof position>;

export function parseLsn(text: string): Lsn {
  const [, high = "", low = ""] = /^([0-9A-F]{1,8})\/([0-9A-F]{1,8})$/i.exec(text) ?? [];
  const lsn = Number.parseInt(high, 16) * 2 ** 32 + Number.parseInt(low, 16);
  if (!Number.isSafeInteger(lsn)) throw new Error(`"${text}" is not a WAL location below 8 PiB`);
  return lsn;
}

export function formatLsn(lsn: Lsn): string {
  return `${Math.floor(lsn / 2 ** 32).toString(16)}/${(lsn % 2 ** 32).toString(16)}`.toUpperCase();
}

export function formatPosition({ timeline, lsn }: Position): string {
  return `${formatLsn(lsn)} on timeline ${timeline}`;
}
