// Users, databases and prepared databases: https://postgres-operator.readthedocs.io/en/latest/user/
import { SUPERUSER } from "../../../wire/pod.ts";
import { some, type ClusterDraft } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import type { Context } from "../core/source.ts";
import { Declarations, identifier, inOrder, isRoleWord } from "../core/sql.ts";
import { replaceOutside } from "../core/variables.ts";

const ELSEWHERE = "Howdah writes a role's Secret beside the cluster. Copy it to the other namespace yourself.";

export const oldSecretName = (role: string, cluster: string): string =>
  `${replaceOutside(role, "_", "-")}.${cluster}.credentials.postgresql.acid.zalan.do`;

export function declarations(spec: Field, { object }: Context): Pick<ClusterDraft, "roles" | "databases" | "scripts"> {
  const declared = new Declarations();
  const login: Login = (name, memberOf) =>
    void declared.role(name, { memberOf, secretName: oldSecretName(name, object.name) });

  for (const [name, flags] of spec.at("users").entries()) {
    const words = flags.items().flatMap((flag) => {
      const word = flag.text()?.toLowerCase() ?? "";
      return isRoleWord(word) ? [word] : (flag.unsupported("This is not a role's attribute. Correct it.") ?? []);
    });
    if (name.includes(".")) flags.remark("check", `If the part before the dot is a namespace: ${ELSEWHERE}`);
    login(name);
    if (name === SUPERUSER) flags.omitted("The role postgres has every attribute.");
    else declared.role(name, { attributes: inOrder(words) });
  }
  for (const [name, field] of spec.at("databases").entries()) {
    const owner = field.text() ?? SUPERUSER;
    if (name === "postgres") field.decline(["The database postgres stays the superuser's.", SUPERUSER]);
    else declared.database(name, { owner });
    if (declared.findRole(owner) || owner === SUPERUSER) continue;
    login(owner);
    field.changed(`The manifest does not declare the role ${owner}, so it is added to roles.`);
  }

  const prepared = spec.at("preparedDatabases");
  const entries = prepared.entries();
  if (prepared.is({})) {
    prepared.remark("changed", "When it is empty, it stands for one database with the cluster's name.");
    entries.push([replaceOutside(object.name, "-", "_"), prepared.key("")]);
  }
  for (const [name, field] of entries) preparedDatabase(name, field, declared, login);
  login(SUPERUSER);
  return declared.spec;
}

type Login = (name: string, memberOf?: string[]) => void;

/** An owner, a reader and a writer that cannot log in, and on request a user for each. Returns the users. */
function roleSet(prefix: string, withUsers: boolean, declared: Declarations, login: Login): string[] {
  const [owner, reader, writer] = [`${prefix}_owner`, `${prefix}_reader`, `${prefix}_writer`];
  const group = (name: string, memberOf?: string[]): void => {
    // One that is among the users too may log in.
    declared.role(name, { attributes: declared.findRole(name) ? undefined : ["nologin"], memberOf });
  };
  group(reader);
  group(writer, [reader]);
  group(owner, [reader, writer]);
  if (!withUsers) return [];
  for (const name of [owner, reader, writer]) login(`${name}_user`, [name]);
  return [owner, reader, writer].map((name) => `${name}_user`);
}

function preparedDatabase(name: string, field: Field, declared: Declarations, login: Login): void {
  field.at("secretNamespace").decline(ELSEWHERE);
  const users = roleSet(name, field.at("defaultUsers").flag() === true, declared, login);
  const schemas = some(field.at("schemas").entries()) ?? [["data", field.at("schemas").key("data")] as const];
  const searchPath = (user: string, names: string[]): string =>
    `alter role ${identifier(user)} set search_path to "$user", ${names.map(identifier).join(", ")}`;

  const statements = users.map((user) =>
    searchPath(user, [...new Set([...schemas.map(([schema]) => schema), "public"])]),
  );
  const creators = [`${name}_owner`, ...users.slice(0, 1)];
  statements.push(...creators.flatMap((creator) => defaultPrivileges(creator, name)));
  const owned = schemas.map(([schema, options]) => {
    if (options.at("defaultRoles").flag() === false) {
      options.at("defaultUsers").decline(["Without defaultRoles there is nothing for them to be members of.", false]);
      return { name: schema };
    }
    const prefix = `${name}_${schema}`;
    const own = roleSet(prefix, options.at("defaultUsers").flag() === true, declared, login);
    const owner = declared.role(`${name}_owner`);
    owner.memberOf = [...(Array.isArray(owner.memberOf) ? owner.memberOf : []), `${prefix}_owner`];
    statements.push(
      `grant usage on schema ${identifier(schema)} to ${identifier(`${prefix}_reader`)}`,
      ...own.map((user) => searchPath(user, [schema])),
      ...[`${prefix}_owner`, ...own.slice(0, 1)].flatMap((creator) => [
        ...defaultPrivileges(creator, name, schema),
        ...defaultPrivileges(creator, prefix, schema),
      ]),
      ...creators.flatMap((creator) => defaultPrivileges(creator, prefix, schema)),
    );
    return { name: schema, owner: `${prefix}_owner` };
  });

  const extensions = field
    .at("extensions")
    .entries()
    .map(([extension, schema]) => ({ name: extension, schema: schema.text() }));
  declared.database(name, {
    owner: declared.findDatabase(name)?.owner ?? `${name}_owner`,
    extensions: some(extensions),
    schemas: owned,
    readers: [`${name}_reader`],
    writers: [`${name}_writer`],
  });
  declared.statements(`${name}-privileges`, name, statements);
  field.remark(
    "changed",
    "Its roles are written out in roles, and a script sets their default privileges and search paths.",
  );
}

/** Lets the reader and the writer of `prefix` at what `creator` makes later. */
function defaultPrivileges(creator: string, prefix: string, schema?: string): string[] {
  const alter = `alter default privileges for role ${identifier(creator)}${schema ? ` in schema ${identifier(schema)}` : ""}`;
  const [reader, writer] = [identifier(`${prefix}_reader`), identifier(`${prefix}_writer`)];
  return [
    `${alter} grant select on tables to ${reader}`,
    `${alter} grant select on sequences to ${reader}`,
    `${alter} grant insert, update, delete on tables to ${writer}`,
    `${alter} grant usage, update on sequences to ${writer}`,
  ];
}
