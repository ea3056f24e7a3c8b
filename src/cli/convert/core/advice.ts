// What a person should know of a converted cluster as a whole, before applying it.
import { clusterSpec } from "../../../api/cluster.ts";
import { roleSecretName } from "../../../api/names.ts";
import type { ClusterDraft } from "./draft.ts";
import { howToAdd, isBundled } from "./extensions.ts";
import { isRecord } from "./field.ts";
import type { Context } from "./source.ts";
import { hasVariable } from "./variables.ts";

export function adviceOn(spec: ClusterDraft, context: Context): string[] {
  return [
    ...clashes(spec, context),
    ...passwords(spec),
    ...missingObjects(spec, context),
    ...madeTwice(spec),
    ...differences(spec),
    ...(context.source.habits ? [context.source.habits] : []),
  ];
}

function clashes({ services, roles = [] }: ClusterDraft, { source }: Context): string[] {
  const names = [
    ...(services?.additional ?? []).map(({ name }) => `Service ${name}`),
    ...(roles.some(({ secretName }) => secretName) ? ["the roles' Secrets"] : []),
  ];
  if (names.length === 0) return [];
  const clash = `Name clash: it keeps the old names of ${names.join(", ")}, and is Stalled while ${source.title} has them.`;
  return [`${clash} To run both side by side, convert with --no-old-names until the old cluster is gone.`];
}

function passwords({ roles = [] }: ClusterDraft): string[] {
  const fresh = roles.filter(({ passwordFrom, attributes }) => !passwordFrom && !attributes?.includes("nologin"));
  if (fresh.length === 0) return [];
  const remedy = "To keep an old one, copy it to a Secret of your own and name that in passwordFrom.";
  return [`Howdah makes new passwords for ${fresh.map(({ name }) => name).join(", ")}. ${remedy}`];
}

/** The fields of a spec that name an object of each kind. */
const REFERENCES = {
  Secret: /^(passwordFrom|accessKeyId|\w+Key|sasToken|ca|secret|secret(Key)?Ref|imagePullSecrets|tls|follow)$/,
  ConfigMap: /^configMap(Ref|KeyRef)?$/,
};

function missingObjects(spec: ClusterDraft, { input, object, options, name: cluster }: Context): string[] {
  const made = (spec.roles ?? []).flatMap((role) =>
    role.passwordFrom ? [] : (role.secretName ?? roleSecretName(cluster, role.name)),
  );
  const missing = new Set<string>();
  const visit = (value: unknown, field: string): void => {
    if (Array.isArray(value)) return value.forEach((item) => visit(item, field));
    if (!isRecord(value)) return;
    const kind = Object.entries(REFERENCES).find(([, fields]) => fields.test(field))?.[0];
    const name = value.name ?? value.secretName;
    if (kind && typeof name === "string" && !made.includes(name) && !input.find(kind, name, object, "")) {
      missing.add(`${kind} ${name}`);
    }
    for (const [key, item] of Object.entries(value)) visit(item, key);
  };
  visit(spec, "");
  if (missing.size === 0) return [];
  const names = [...missing].sort().join(", ");
  const until = options.follow ? "for as long as the manifest names them" : "and outlive the old cluster";
  return [`It needs what is not in the input: ${names}. See that they exist, ${until}.`];
}

/** Scripts run after the roles and databases are made. */
function madeTwice({ scripts = [], roles = [], databases = [] }: ClusterDraft): string[] {
  return scripts.flatMap(({ name, sql = "" }) =>
    [...sql.matchAll(/\bcreate\s+(role|user|database)\s+"?([\w-]+)/gi)]
      .filter(([, kind = "", made]) => (/^d/i.test(kind) ? databases : roles).some((entry) => entry.name === made))
      .map(([, , made]) => `The script ${name} would fail to create ${made}, which is there by then. Take that out.`),
  );
}

function differences(spec: ClusterDraft): string[] {
  const extensions = new Set(spec.databases?.flatMap((database) => database.extensions ?? []).map(({ name }) => name));
  const isBrought = (name: string): boolean => spec.postgres.extensions?.some((entry) => entry.name === name) ?? false;
  const lacking = spec.postgres.image ? [] : [...extensions].filter((name) => !isBundled(name) && !isBrought(name));
  const repositories = spec.backups?.repositories ?? [];
  const advice: [applies: unknown, message: string][] = [
    ...lacking.map((name): [boolean, string] => [true, `The default image lacks ${name}. ${howToAdd(name)}`]),
    [
      spec.durability === undefined && spec.instances !== 1,
      "Commits now wait for a standby, so that a failover loses none. For the old behaviour, set durability: Async.",
    ],
    [spec.durability === "Async", "As before, a failover may lose commits. Remove durability to prevent that."],
    [!spec.tls?.required, "As before, clients may connect without TLS. Remove tls.required once none does."],
    [
      spec.tls?.required && spec.podTemplate?.spec?.containers?.some(({ name }) => name !== "postgres"),
      "TLS is now required on localhost too. See that the sidecars use it, or the socket.",
    ],
    [spec.tls?.required, "The key uri of a role's Secret is for libpq and node-postgres. Give other drivers base-uri."],
    [
      spec.serviceAccount && !spec.serviceAccount.name,
      "The pods' service account is now <name>.agent. Have your cloud trust that name.",
    ],
    [spec.paused, "It is paused, so nothing starts until you remove paused."],
    [spec.scripts, "Scripts run once in the new cluster too. If you load a dump, remove those whose work is in it."],
    [repositories.length === 0, "It has no backups. Add backups.repositories."],
    [repositories.length > 0, "Backups start afresh. Keep the old ones, which Howdah neither reads nor expires."],
    [
      repositories.some(({ schedules }) => !schedules?.full),
      "A repository with no schedules.full gets a full backup each week.",
    ],
  ];
  return advice.flatMap(([applies, message]) => (applies ? [message] : []));
}

/** Values that the old operator took and Howdah's schema does not, or that were placeholders all along. */
export function refusalsOf(spec: ClusterDraft): string[] {
  const issues = clusterSpec.safeParse(spec, { reportInput: true }).error?.issues ?? [];
  return issues
    .filter(({ input }) => typeof input !== "string" || !hasVariable(input))
    .map(({ path, message }) => `Kubernetes will refuse spec.${path.join(".")} of the output. ${message}. Correct it.`);
}
