// What Howdah notes in a repository beyond what pgBackRest does. A restore by hand needs none of it.
import * as z from "zod/mini";
import { historyName, type Lineage } from "../postgres/wal/files.ts";
import { historyNotes, type HistoryNotes } from "../../wire/backups.ts";
import { decode } from "../../wire/codec.ts";
import { count, parseLsn, position, type Lsn } from "../../wire/position.ts";
import { STANZA } from "./configuration.ts";
import { IMPATIENT, type PgBackRest } from "./pgbackrest.ts";

const mark = z.object({ lsn: count, time: count });

/** Every commit up to `time` lies before `lsn`. */
export type Mark = z.infer<typeof mark>;

const catalog = z.object({
  format: z.literal(1),
  incarnation: z.string(),
  parent: z.optional(z.string()),
  /** Since when this incarnation has been the cluster's. */
  since: count,
  /** When a primary last wrote this. */
  seenAt: count,
  version: count,
  segmentSize: count,
  timeline: count,
  /** Each ancestor of `timeline`, and where it ends. */
  history: z.array(position),
  /** The end of each unbroken run of WAL, in order. */
  marks: z.array(mark),
  ...historyNotes,
});
export type Catalog = z.infer<typeof catalog>;

export const archiveFolder = (version: number): string => `archive/${STANZA}/${version}-1`;

/** Each timeline has its own, so that a deposed primary cannot overwrite its successor's. */
const fileName = (timeline: number): string => `howdah-${String(timeline).padStart(10, "0")}.json`;

const catalogsIn = (names: string[]): string[] => names.filter((name) => /^howdah-\d+\.json$/.test(name));

export const newestCatalogIn = (names: string[]): string | undefined => catalogsIn(names).at(-1);

export async function readCatalog(repo: PgBackRest, path: string, signal?: AbortSignal): Promise<Catalog> {
  const decoded = decode(catalog, await repo.run(["repo-get", IMPATIENT, path], { signal }));
  if (decoded.ok) return decoded.value;
  throw new Error(`${repo.folder}/${path} cannot be used, because ${decoded.error}`);
}

/** For a reader that does not know the version. An incarnation has none until a primary has first reached it. */
export async function findCatalog(repo: PgBackRest, signal?: AbortSignal): Promise<Catalog | undefined> {
  const version = (await repo.list(`archive/${STANZA}`, signal)).map((name) => Number.parseInt(name)).find(Boolean);
  const name = version && newestCatalogIn(await repo.list(archiveFolder(version), signal));
  return name ? readCatalog(repo, `${archiveFolder(version)}/${name}`, signal) : undefined;
}

export interface Fork {
  lsn: Lsn;
  /** Recovery stopped there because it had reached its target, and not because the WAL ended. */
  atTarget: boolean;
}

/** How the first timeline began that an incarnation has archived, by the last line of PostgreSQL's history file. */
export async function readFirstFork(
  repo: PgBackRest,
  { version }: Catalog,
  signal?: AbortSignal,
): Promise<Fork | undefined> {
  const folder = archiveFolder(version);
  const names = await repo.list(folder, signal);
  const name = historyName(Number(/\d+/.exec(catalogsIn(names)[0] ?? "")?.[0] ?? 0));
  if (!names.includes(name)) return undefined;
  const text = await repo.run(["repo-get", IMPATIENT, `${folder}/${name}`], { signal });
  const [, lsn, reason] = text.trim().split("\n").at(-1)?.split("\t") ?? [];
  return lsn ? { lsn: parseLsn(lsn), atTarget: reason !== "no recovery target specified" } : undefined;
}

/** The operator may have forgotten what an earlier primary noted. */
export function withNotes(own: Catalog, { bootstrap, absences = [] }: HistoryNotes): Catalog {
  const known = own.absences ?? [];
  const all = [...known, ...absences.filter(({ from }) => !known.some((each) => each.from === from))];
  return { ...own, bootstrap: bootstrap ?? own.bootstrap, absences: all.length > 0 ? all : undefined };
}

export function writeCatalog(repo: PgBackRest, next: Catalog, signal?: AbortSignal): Promise<void> {
  return repo.put(STANZA, fileName(next.timeline), JSON.stringify(next), signal);
}

/**
 * What a new primary can keep of the catalog that it finds: the marks, and where to go on archiving. Its predecessor
 * may have archived WAL that no standby had, and that the cluster has since abandoned.
 */
export function inherit(found: Catalog, own: Lineage): { marks: Mark[]; cursor: Lsn | undefined } {
  const ends = ({ timeline, history }: Lineage): Map<number, Lsn> =>
    new Map([...history.map((end) => [end.timeline, end.lsn] as const), [timeline, Infinity]]);
  const ours = ends(own);
  const shared = Math.max(0, ...[...ends(found)].map(([timeline, end]) => Math.min(end, ours.get(timeline) ?? 0)));
  const last = found.marks.at(-1);
  const cursor = last && Math.floor(Math.min(last.lsn, shared) / found.segmentSize) * found.segmentSize;
  return { marks: found.marks.filter(({ lsn }) => lsn <= shared), cursor };
}

/** `runStart` is where the unbroken run begins that `next` ends. */
export function withMark(marks: Mark[], next: Mark, runStart: Lsn): Mark[] {
  const MOST = 100;
  return [...marks.filter(({ lsn }) => lsn < runStart), next].slice(-MOST);
}
