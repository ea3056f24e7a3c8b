// How data sorts text. An index is in the order of the library that built it, and under another, lookups miss rows.
// https://www.postgresql.org/docs/17/sql-altercollation.html#SQL-ALTERCOLLATION-NOTES
import { join } from "node:path";
import * as z from "zod/mini";
import { decode } from "../../../wire/codec.ts";
import { textOf, writeDurably } from "../../system/files.ts";
import type { Installation } from "../installation.ts";
import { run } from "../process/tools.ts";

const sortOrder = z.object({
  provider: z.enum(["libc", "icu"]),
  name: z.string(),
  /** One of those that use it. */
  database: z.string(),
  /** Of the library. It is null if that has no versions, as musl has none, and absent if it could not be asked. */
  version: z.optional(z.nullable(z.string())),
  /** See `fingerprintOf`. */
  fingerprint: z.optional(z.string()),
});
export type SortOrder = z.infer<typeof sortOrder>;

const sorting = z.object({
  /** The PostgreSQL that last ran on the data and sorted so, as in `17.6 (Debian 17.6-1.pgdg13+1)`. */
  build: z.string(),
  orders: z.array(sortOrder),
});
export type Sorting = z.infer<typeof sorting>;

/** In the data directory, so that clones and backups have it. */
const fileOf = ({ data }: Installation): string => join(data, "howdah.collations.json");

export async function loadSorting(installation: Installation): Promise<Sorting | undefined> {
  const decoded = decode(z.extend(sorting, { format: z.literal(1) }), (await textOf(fileOf(installation))) ?? "");
  return decoded.ok ? { build: decoded.value.build, orders: decoded.value.orders } : undefined;
}

export const saveSorting = (installation: Installation, next: Sorting): Promise<void> =>
  writeDurably(fileOf(installation), JSON.stringify({ format: 1, ...next }));

export async function buildOf(installation: Installation): Promise<string> {
  return /\(PostgreSQL\) (.*)/.exec(await run(installation, ["postgres", "--version"]))?.[1] ?? "";
}

export const localeOf = ({ provider, name }: SortOrder): string => `the ${provider} locale ${name}`;

/** C.UTF-8 is meant to sort by code point under every version. It did not in glibc before 2.35. */
export const isByCodePoint = ({ provider, name }: SortOrder): boolean => provider === "libc" && /^C\./i.test(name);

const described = (version: string | null): string => (version === null ? "no version" : `version ${version}`);

/** Why indexes that were built by the one are of no use under the other. A sample cannot prove two versions alike. */
export function difference(built: SortOrder, actual: Pick<SortOrder, "version" | "fingerprint">): string | undefined {
  const subject = `database ${built.database} was built with`;
  const [was, is] = [built.version, actual.version];
  if (was !== undefined && is !== undefined && was !== is && !isByCodePoint(built))
    return `${subject} ${described(was)} of ${localeOf(built)}, and this image has ${described(is)}`;
  if (built.fingerprint && actual.fingerprint && built.fingerprint !== actual.fingerprint)
    return `${subject} another order of ${localeOf(built)} than this image has`;
  return undefined;
}
