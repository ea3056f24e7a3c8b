// Settings for PgBouncer.
import { poolerParameterFault, poolerParameters, poolerSetting } from "../../../api/pooler-parameters.ts";
import { some, type Pooler, type Strings } from "./draft.ts";
import { switchOf, type Field } from "./field.ts";
import { lastOfEach } from "./parameters.ts";
import { hasVariable } from "./variables.ts";

export function poolMode(field: Field): Pooler["mode"] {
  if (field.is("statement"))
    return field.changed("Howdah has no statement mode, so it is transaction.") ?? "transaction";
  return field.choice({ session: "session", transaction: "transaction" });
}

/** With Howdah's default, a client that sends an option which PgBouncer does not track is turned away. */
export const IGNORES_OPTIONS = { ignore_startup_parameters: "extra_float_digits,options" };

export const GUARDED_POOLER =
  "This pooler asks more of a client than a password, and Howdah's cannot. So it is left out: add pooler if that will do.";

/** Whether these `[pgbouncer]` sections keep out some who have a password. */
export const guardsPooler = (sections: Field[]): boolean =>
  sections.some(
    (section) =>
      section.key("client_tls_sslmode").peek()?.startsWith("verify") ||
      /^(cert|hba|ldap|pam)$/.test(section.key("auth_type").peek() ?? ""),
  );

/** From `[pgbouncer]` sections, of which later ones win, and what the old operator sets if they do not. */
export function poolerSettings(sections: Field[], defaults: Strings): Pick<Pooler, "mode" | "parameters"> {
  const fields = lastOfEach(sections.flatMap((section) => section.entries()));
  const entries = [...fields].flatMap(([name, field]): [string, string][] => {
    const value = name === "pool_mode" ? undefined : settingOf(name, field);
    return value === undefined ? [] : [[name, value]];
  });
  const mode = fields.get("pool_mode");
  return { mode: mode && poolMode(mode), parameters: some({ ...defaults, ...Object.fromEntries(entries) }) };
}

function settingOf(name: string, field: Field): string | undefined {
  const text = field.scalar();
  if (text === undefined || (hasVariable(text) && poolerParameters.includes(name))) return text;
  if (name === "client_tls_sslmode" && /^(disable|allow)$/.test(text))
    return field.changed("Howdah's pooler always offers TLS, so it is prefer.") ?? "prefer";
  const asSwitch = switchOf(text);
  const value = asSwitch === undefined ? text : poolerSetting(asSwitch);
  const fault = poolerParameterFault(name, value);
  return fault ? field.unsupported(`In Howdah's pooler this ${fault}, so it is left out.`) : value;
}
