// Which relation a file of the data directory belongs to.
import type { Installation } from "../installation.ts";
import { localServer, rowsOf, withSession } from "../session.ts";

export interface RelationFile {
  tablespace: number;
  /** Absent for a shared catalog. */
  database?: number;
  node: number;
}

const SHARED_TABLESPACE = 1664;
const DEFAULT_TABLESPACE = 1663;

/** https://www.postgresql.org/docs/current/storage-file-layout.html */
export function parseRelationFile(path: string): RelationFile | undefined {
  const fields = /^(?:global|(?:base|pg_tblspc\/(\d+)\/[^/]+)\/(\d+))\/(\d+)(?:_[a-z]+)?(?:\.\d+)?$/.exec(path);
  if (!fields) return undefined;
  const [, tablespace = DEFAULT_TABLESPACE, database, node] = fields;
  if (database === undefined) return { tablespace: SHARED_TABLESPACE, node: Number(node) };
  return { tablespace: Number(tablespace), database: Number(database), node: Number(node) };
}

/** TOAST goes by the name of its table. */
const RELATION = `select case when c.relkind in ('i', 'I') then 'index' else 'table' end as kind,
    coalesce(owner.oid, c.oid)::regclass::text as name
  from pg_class c left join pg_class owner on owner.reltoastrelid = c.oid
  where c.oid = pg_filenode_relation($1, $2)`;

async function relationOf(installation: Installation, file: RelationFile): Promise<string | undefined> {
  const ask = <T extends object>(database: string | undefined, sql: string, values: unknown[]): Promise<T[]> =>
    withSession(localServer(installation, database), (session) => rowsOf<T>(session, sql, values));
  const [database] = await ask<{ name: string }>(undefined, "select datname as name from pg_database where oid = $1", [
    file.database,
  ]);
  if (file.database !== undefined && !database) return undefined;
  const [found] = await ask<{ kind: string; name: string }>(database?.name, RELATION, [file.tablespace, file.node]);
  return found && `${found.kind} ${found.name}${database ? ` in database ${database.name}` : ""}`;
}

/** As in "table public.orders in database app". The path stands in if the catalogs have no answer, or are damaged. */
export async function describeFile(installation: Installation, path: string): Promise<string> {
  const file = parseRelationFile(path);
  return (file && (await relationOf(installation, file).catch(() => undefined))) ?? `file ${path}`;
}
