// The roles and databases that a spec asks for, with its defaults filled in and its bad entries set aside.
import type { PgCluster } from "../../../api/kinds.ts";
import { roleSecretName, rotatingLogins } from "../../../api/names.ts";
import type { DatabaseSpec, RoleSpec } from "../../../api/sql-objects.ts";
import { SUPERUSER } from "../../../wire/pod.ts";
import { entryName } from "../../../wire/sql.ts";
import { stall, type Stall } from "../finding.ts";

/** The role of a spec that names none, and the database that it owns. */
const APPLICATION = "app";

/** PostgreSQL would cut a longer name short, and it would then never be found. */
const LONGEST_NAME_BYTES = 63;

export interface Role extends RoleSpec {
  attributes: string[];
  secretName: string;
  logsIn: boolean;
  /** No entry names it: it is there to own a database. */
  implied: boolean;
}

export interface Database extends DatabaseSpec {
  owner: string;
  implied: boolean;
}

export interface Declared {
  roles: Role[];
  databases: Database[];
  refusals: Stall[];
}

export function declaredIn({ metadata, spec }: PgCluster): Declared {
  const { roles: givenRoles = [], databases: givenDatabases = [] } = spec;
  const refusals: Stall[] = [];
  const accepts = (entry: string, fault: string | undefined): boolean => {
    if (fault) refusals.push(stall("InvalidSqlObject", `${entry} is left out: ${fault}`, "correct or remove it"));
    return !fault;
  };

  const usual = givenDatabases.length === 0 && (givenRoles.length === 0 || has(givenRoles, APPLICATION));
  const entries: DatabaseSpec[] = usual ? [{ name: APPLICATION }] : givenDatabases;
  const accepted = entries.filter((each) => accepts(entryName("database", each.name), databaseFault(each)));
  const databases = accepted.map((each) => ({ ...each, owner: each.owner ?? each.name, implied: usual }));

  // Beside a list of roles, an owner that is not in it is more likely a slip, or a role that was made by hand.
  const owners = accepted.flatMap(({ name, owner }) => (owner && givenRoles.length > 0 ? [] : [owner ?? name]));
  const implied = [...new Set(owners)].filter((name) => name !== SUPERUSER && !has(givenRoles, name));

  const logins = new Set(givenRoles.flatMap(({ name, rotation }) => (rotation ? rotatingLogins(name) : [])));
  const roles: Role[] = [];
  for (const entry of [...givenRoles, ...implied.map((name): RoleSpec => ({ name }))]) {
    const attributes = (entry.attributes ?? []).map((word) => word.toLowerCase());
    const role = {
      ...entry,
      attributes,
      secretName: entry.secretName ?? roleSecretName(metadata.name, entry.name),
      logsIn: !attributes.includes("nologin"),
      implied: implied.includes(entry.name),
    };
    const fault = logins.has(role.name)
      ? "a role with rotation needs that name for a login"
      : roleFault(role, roles, metadata.name);
    if (accepts(entryName("role", role.name), fault)) roles.push(role);
  }
  return { roles, databases, refusals };
}

const has = (entries: { name: string }[], name: string): boolean => entries.some((entry) => entry.name === name);

function nameFault(names: (string | undefined)[]): string | undefined {
  const long = names.find((name = "") => Buffer.byteLength(name) > LONGEST_NAME_BYTES);
  if (long) return `${JSON.stringify(long)} is longer than the ${LONGEST_NAME_BYTES} bytes that PostgreSQL allows`;
  return names.some((name) => name?.includes("\0")) ? "a name has a null character in it" : undefined;
}

/** `schema.table`, where only the table's name may have further dots. */
export function tableOf(text: string): { schema: string; name: string } {
  const dot = text.indexOf(".");
  return dot < 0 ? { schema: "public", name: text } : { schema: text.slice(0, dot), name: text.slice(dot + 1) };
}

function replicatedNames({ publications = [], subscriptions = [] }: DatabaseSpec): string[] {
  const published = publications.flatMap(({ name, schemas = [], tables = [] }) => [
    ...[name, ...schemas],
    ...tables.flatMap((table) => Object.values(tableOf(table))),
  ]);
  return [...published, ...subscriptions.flatMap((each) => [each.name, ...each.publications])];
}

function databaseFault(database: DatabaseSpec): string | undefined {
  const { name, owner, schemas = [], readers = [], writers = [] } = database;
  if (name === "template0") return "PostgreSQL keeps that database unchanged";
  if (name === "postgres" && (database.connectionLimit ?? -1) !== -1)
    return "members need it to have no connectionLimit";
  const roles = [owner, ...schemas.map((schema) => schema.owner), ...readers, ...writers];
  return nameFault([name, ...schemas.map((schema) => schema.name), ...roles, ...replicatedNames(database)]);
}

function roleFault(role: Role, earlier: Role[], cluster: string): string | undefined {
  const { name, attributes, secretName } = role;
  if (/^(pg_|public$|none$)/.test(name)) return "PostgreSQL reserves that name";
  if (/^howdah-(member|pooler|monitor|upgrade)$/.test(name)) return "Howdah reserves that name";
  if (name === SUPERUSER && attributes.some((word) => word.startsWith("no"))) {
    return "Howdah needs the superuser as it is, so no attribute can be taken from it";
  }
  const disputed = attributes.find((word) => attributes.includes(`no${word}`));
  if (disputed) return `it has both ${disputed} and no${disputed}`;
  if (secretName.startsWith(`${cluster}.`)) return `names that begin with "${cluster}." are for Howdah's own Secrets`;
  const rival = earlier.find((other) => other.secretName === secretName);
  if (rival) return `Secret ${secretName} is that of ${entryName("role", rival.name)}`;
  return nameFault([name, ...(role.memberOf ?? [])]);
}

/** The database that a role has most to do with. */
export function databaseOf({ databases }: Declared, role: string): string | undefined {
  const uses = ({ readers = [], writers = [] }: Database): boolean => [...readers, ...writers].includes(role);
  return (databases.find(({ owner }) => owner === role) ?? databases.find(uses))?.name;
}

export const firstDatabase = ({ databases }: Declared): string => databases[0]?.name ?? "postgres";

/** The Secret of the first database's owner, or else of the first role that has one. */
export function bindingSecret({ roles, databases }: Declared): string | undefined {
  const able = roles.filter(({ logsIn }) => logsIn);
  return (able.find(({ name }) => name === databases[0]?.owner) ?? able[0])?.secretName;
}
