// The superuser's password, and scripts.
import { SUPERUSER } from "../../../wire/pod.ts";
import type { ClusterDraft, Script } from "../core/draft.ts";
import type { Field } from "../core/field.ts";
import { keyReference } from "../core/metadata.ts";
import type { Context } from "../core/source.ts";
import { Declarations } from "../core/sql.ts";

const IN_ORDER = "A script that fails is tried again, and holds up the later ones of its database.";

export function declarations(
  spec: Field,
  { input, object }: Context,
): Pick<ClusterDraft, "roles" | "databases" | "scripts"> {
  const declared = new Declarations();
  const credentials = spec.at("configurations.credentials");
  for (const path of ["patroni", "users.replication", "users.authenticator"]) {
    credentials.at(path).omitted("Howdah's members and poolers know each other by certificates.");
  }
  credentials
    .at("users.superuser.username")
    .changed("The superuser is postgres. If this Secret names another, add that to roles.");
  declared.role(SUPERUSER, { passwordFrom: keyReference(credentials.at("users.superuser.password")) });

  for (const entry of spec.at("initialData.scripts").items()) addScript(entry, "initial", declared);
  spec.at("managedSql.continueOnSGScriptError").decline([IN_ORDER, false]);
  for (const item of spec.at("managedSql.scripts").items()) {
    item.at("id").omitted("Howdah knows a script by its name.");
    const reference = item.at("sgScript");
    if (reference.is(`${object.name}-default`)) {
      item.omitted("StackGres adds this script for its own exporter.");
      const own = input.find("SGScript", reference.peek(), object);
      if (own)
        input.follow(reference, "SGScript", object, "")?.omitted("StackGres adds this script for its own exporter.");
      continue;
    }
    const script = input.follow(reference, "SGScript", object, "its scripts are left out");
    script?.at("continueOnError").decline([IN_ORDER, false]);
    script?.at("managedVersions").omitted("A script runs once. To run a changed one, give it a new name.");
    for (const entry of script?.at("scripts").items() ?? []) addScript(entry, reference.text() ?? "", declared);
  }
  return declared.spec;
}

function addScript(entry: Field, fallback: string, declared: Declarations): void {
  for (const name of ["id", "version"]) entry.at(name).omitted("Howdah knows a script by its name.");
  for (const name of ["retryOnError", "storeStatusInDatabase", "wrapInTransaction"]) {
    entry.at(name).changed("Howdah runs a script and records that in one transaction, where its statements allow.");
  }
  const body = bodyOf(entry);
  if (!body) return entry.unsupported("It has neither script nor scriptFrom. Correct it.");
  const role = entry.at("user").text();
  const [name, database] = [entry.at("name").text() ?? fallback, entry.at("database").text() ?? "postgres"];
  declared.script(name, database, { role: role === SUPERUSER ? undefined : role, ...body });
}

function bodyOf(entry: Field): Pick<Script, "sql" | "sqlFrom"> | undefined {
  const sql = entry.at("script").text();
  if (sql) return { sql };
  const secret = keyReference(entry.at("scriptFrom.secretKeyRef"));
  if (secret) return { sqlFrom: { secret } };
  const configMap = keyReference(entry.at("scriptFrom.configMapKeyRef"));
  return configMap && { sqlFrom: { configMap } };
}
