// What data needs of an image, read from the data and never from a spec.
import type { Installation } from "../installation.ts";
import { localServer, namesOf, rowOf, rowsOf, withSession, type Session } from "../session.ts";

/** A server that runs on the data. */
export interface Reader {
  sql<T>(work: (session: Session) => Promise<T>, database?: string): Promise<T>;
}

export const readerOf = (installation: Installation): Reader => ({
  sql: (work, database) => withSession(localServer(installation, database), work),
});

export type Provider = "libc" | "icu" | "builtin";

export interface Locale {
  provider: Provider;
  name: string;
  /** Of the library that the indexes were built with. Null if that has no versions, and absent if nothing sorts by it. */
  version?: string | null;
  database: string;
}

export interface Facts {
  version: number;
  checksums: boolean;
  segmentMegabytes: number;
  template: { encoding: string; collate: string; ctype: string; provider: Provider; locale: string | null };
  extensions: { name: string; database: string }[];
  locales: Locale[];
  unlogged: string[];
  subscriptions: string[];
  maxConnections: number;
  /** Of all databases, without their large objects. */
  catalogBytes: number;
  /** For each database, how many of its own relations a session can lock by name. */
  relations: number[];
  indexes: number;
}

const provider = (code: string): string => `case ${code} when 'i' then 'icu' when 'b' then 'builtin' else 'libc' end`;

/** The C library takes en_US.UTF-8 and en_US.utf8 for the same. */
export const plainLocale = (name: string): string => `lower(replace(${name}, '-', ''))`;

/** The columns have had several names, and some versions lack them. */
const DATABASES = `
  select datname as name, datallowconn and datconnlimit <> -2 as open, pg_encoding_to_char(encoding) as encoding,
    datcollate::text as collate, datctype::text as ctype, ${provider("row->>'datlocprovider'")} as provider,
    coalesce(row->>'datlocale', row->>'daticulocale') as locale,
    coalesce(row->>'datcollversion', (
      select pg_collation_actual_version(min(c.oid)) from pg_collation c
      where c.collprovider = 'c' and ${plainLocale("c.collcollate")} = ${plainLocale("datcollate")}
        and coalesce(row->>'datlocprovider', 'c') = 'c')) as version
  from pg_database, to_jsonb(pg_database) as row`;

export const OPEN_DATABASES = `
  select datname as name from pg_database where datallowconn and datconnlimit <> -2 order by datname`;

/** Of pg_collation. No dependency on one that is built in, such as `unicode`, is recorded. */
export const COLLATIONS_IN_USE = `
  collprovider <> 'd' and oid in (
    select refobjid from pg_depend where refclassid = 'pg_collation'::regclass
    union select unnest(indcollation::oid[]) from pg_index
    union select unnest(partcollation::oid[]) from pg_partitioned_table)`;

const COLLATIONS = `
  select ${provider("collprovider")} as provider, collversion as version, current_database() as database,
    coalesce(row->>'colllocale', row->>'colliculocale', collcollate) as name
  from pg_collation, to_jsonb(pg_collation) as row
  where ${COLLATIONS_IN_USE}`;

const UNLOGGED = `
  select current_database() || '.' || oid::regclass as name from pg_class where relpersistence = 'u' and relkind = 'r'`;

/** Every database lists the shared catalogs too. */
const catalogBytes = (shared: boolean): string => `(
  select sum(pg_total_relation_size(oid))::float8 from pg_class
  where relnamespace = 'pg_catalog'::regnamespace and relkind = 'r' and relname <> 'pg_largeobject' and relisshared = ${shared})`;

const OBJECTS = `
  select ${catalogBytes(false)} as bytes, count(*) filter (where relkind = 'i')::int as indexes,
    count(*) filter (where relkind in ('r', 'p', 'S', 'v', 'm', 'f'))::int as relations
  from pg_class where oid >= 16384`;

const SETTINGS = `
  select current_setting('server_version_num')::int / 10000 as version,
    current_setting('data_checksums')::bool as checksums,
    current_setting('max_connections')::int as "maxConnections", ${catalogBytes(true)} as "catalogBytes",
    (pg_size_bytes(current_setting('wal_segment_size')) / 2 ^ 20)::int as "segmentMegabytes"`;

type Database = Facts["template"] & { name: string; open: boolean; version: string | null };

export async function readFacts(copy: Reader): Promise<Facts> {
  const [settings, databases, subscriptions] = await copy.sql(
    async (session) =>
      [
        await rowOf<Pick<Facts, "version" | "checksums" | "segmentMegabytes" | "maxConnections" | "catalogBytes">>(
          session,
          SETTINGS,
        ),
        await rowsOf<Database>(session, DATABASES),
        await namesOf(session, "select subname as name from pg_subscription"),
      ] as const,
  );
  const template = databases.find(({ name }) => name === "template0");
  if (!template) throw new Error("the data has no database template0");

  const facts: Facts = {
    ...settings,
    template,
    extensions: [],
    locales: [],
    unlogged: [],
    subscriptions,
    relations: [],
    indexes: 0,
  };
  for (const { name: database, collate, ctype, provider, locale, version } of databases.filter(({ open }) => open)) {
    const inLibc = provider === "libc" ? [ctype] : [collate, ctype];
    facts.locales.push({ provider, name: locale ?? collate, version, database });
    facts.locales.push(...inLibc.map((name): Locale => ({ provider: "libc", name, database })));
    await copy.sql(async (session) => {
      facts.locales.push(...(await rowsOf<Locale>(session, COLLATIONS)));
      const extensions = await namesOf(session, "select extname as name from pg_extension");
      facts.extensions.push(...extensions.map((name) => ({ name, database })));
      facts.unlogged = facts.unlogged.concat(await namesOf(session, UNLOGGED));
      const objects = await rowOf<Record<"bytes" | "indexes" | "relations", number>>(session, OBJECTS);
      facts.catalogBytes += objects.bytes;
      facts.indexes += objects.indexes;
      facts.relations.push(objects.relations);
    }, database);
  }
  return facts;
}

/** What makes a new data directory of `version` that pg_upgrade accepts for these. */
export function initdbOptionsFor({ template, checksums, segmentMegabytes }: Facts, version: number): string[] {
  const { encoding, collate, ctype, provider, locale } = template;
  return [
    `--encoding=${encoding}`,
    ...["--locale=C", `--lc-collate=${collate}`, `--lc-ctype=${ctype}`],
    ...(provider === "libc" ? [] : [`--locale-provider=${provider}`, `--${provider}-locale=${locale}`]),
    ...(checksums ? ["--data-checksums"] : version >= 18 ? ["--no-data-checksums"] : []),
    `--wal-segsize=${segmentMegabytes}`,
    ...(version >= 16 ? ["--set=huge_pages=off"] : []),
  ];
}
