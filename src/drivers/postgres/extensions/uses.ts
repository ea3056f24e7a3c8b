// Which files of the extensions' images the server could not do without.
import { basename } from "node:path";
import type { ExtensionUse, MissingExtension } from "../../../wire/extensions.ts";
import type { Installation } from "../installation.ts";
import { databasesOf, inEachDatabase, localServer, namesOf, rowsOf, withSession } from "../session.ts";
import type { Merged } from "./merged.ts";

const IN_A_DATABASE = `
  select extname || '.control' as file, format('database %I', current_database()) as by from pg_extension
  union select probin, format('database %I', current_database()) from pg_proc where probin is not null`;

const IN_THE_SERVER = `
  select plugin as file, format('slot %s', slot_name) as by from pg_replication_slots where plugin is not null
  union select regexp_split_to_table(split_part(setting, '=', 2), ','), 'a setting of a role or a database'
    from pg_db_role_setting, unnest(setconfig) as setting where setting ~ '^\\w+_preload_libraries='`;

/** Only a session in a database sees its extensions. initdb puts none into template0. */
const CLOSED = `select format('database %I', datname) as name from pg_database
  where not datallowconn and datconnlimit <> -2 and datname <> 'template0' order by datname limit 1`;

/** A library may be written as `vector`, `vector.so` or `$libdir/vector`. */
function fileOf(text: string): string {
  const name = basename(text.trim().replaceAll('"', ""));
  return /\.(so|control)$/.test(name) ? name : `${name}.so`;
}

/** `parameters` are the user's. What the entries that are `staying` have too would not be missed. */
export async function usesOf(
  installation: Installation,
  { files }: Pick<Merged, "files">,
  { staying, parameters }: { staying: string[]; parameters: Record<string, string> },
): Promise<ExtensionUse[]> {
  const ask = (query: string, database?: string): Promise<Omit<ExtensionUse, "entry">[]> =>
    withSession(localServer(installation, database), (session) => rowsOf(session, query));
  const used = await ask(IN_THE_SERVER);
  for (const [name, value] of Object.entries(parameters)) {
    if (name.endsWith("_preload_libraries"))
      used.push(...value.split(",").map((file) => ({ file, by: `the parameter ${name}` })));
  }
  for (const database of await databasesOf(installation)) used.push(...(await ask(IN_A_DATABASE, database)));
  const [closed] = await withSession(localServer(installation), (session) => namesOf(session, CLOSED));

  const users = new Map(used.map(({ file, by }) => [fileOf(file), by]));
  const kept = new Set(staying.flatMap((entry) => files[entry] ?? []));
  return Object.entries(files).flatMap(([entry, brought]) =>
    brought.flatMap((file): ExtensionUse[] => {
      if (kept.has(file)) return [];
      const by = users.get(file);
      if (by !== undefined) return [{ entry, file, by }];
      return closed === undefined ? [] : [{ entry, file, by: closed, isPresumed: true }];
    }),
  );
}

const MOST_MISSING = 20;

const INSTALLED = `select extname as name, extname in (select name from pg_available_extensions) as "hasFiles"
  from pg_extension where extname <> 'plpgsql'`;

/** Also answers with the databases that have pg_repack, to spare a second visit to each. */
export async function missingExtensions(
  installation: Installation,
): Promise<{ missing: MissingExtension[]; withRepack: string[] }> {
  const [missing, withRepack]: [MissingExtension[], string[]] = [[], []];
  await inEachDatabase(installation, async (session, database) => {
    for (const { name, hasFiles } of await rowsOf<{ name: string; hasFiles: boolean }>(session, INSTALLED)) {
      if (!hasFiles) missing.push({ database, name });
      else if (name === "pg_repack") withRepack.push(database);
    }
  });
  return { missing: missing.slice(0, MOST_MISSING), withRepack };
}
