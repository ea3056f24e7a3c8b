import { some, type Alias, type ClusterDraft, type Pooler, type Service } from "../core/draft.ts";
import type { Advice, Field } from "../core/field.ts";
import { closedList, entriesOf, REFUSE_THE_REST } from "../core/hba.ts";
import { userMetadata, userStrings } from "../core/metadata.ts";
import { parameters } from "../core/parameters.ts";
import { patroniDurability } from "../core/patroni.ts";
import { schedulingAt } from "../core/placement.ts";
import { GUARDED_POOLER, guardsPooler, poolerSettings } from "../core/pooler.ts";
import { NO_LEASE, NO_SERVICE_LABELS, ONE_POOL, OWN_PGBOUNCER } from "../core/sentences.ts";
import { serviceFrom } from "../core/services.ts";
import { resources } from "../core/sizing.ts";
import type { Context } from "../core/source.ts";
import { identifier } from "../core/sql.ts";
import { inImage, inNumber, keptImage, majorVersion } from "../core/version.ts";
import { backups } from "./backups.ts";
import { members } from "./members.ts";
import { declarations } from "./sql.ts";

export const PREFIX = "postgres-operator.crunchydata.com/";

const LEFT: Record<string, Advice> = {
  port: ["Howdah listens at 5432. Tell the clients.", 5432],
  openshift: ["Howdah detects OpenShift by itself.", true, false],
  disableDefaultPodScheduling: ["Howdah always prefers to keep members apart. See placement.", false],
  userInterface: "Howdah runs no pgAdmin. Run it yourself, with a role's Secret.",
  "patroni.leaderLeaseDurationSeconds": [NO_LEASE, 30],
  "patroni.syncPeriodSeconds": [NO_LEASE, 10],
  "patroni.port": ["Howdah has no Patroni.", 8008],
  "patroni.logging": "The agent logs to the container's output.",
  "patroni.switchover": ["Use howdah switchover.", { enabled: false }],
};

export function cluster(spec: Field, context: Context): ClusterDraft {
  spec.leave(LEFT);
  const metrics =
    "Every pod serves postgres_exporter's metrics, with no sidecar. See monitoring.podMonitor and monitoring.queries.";
  spec.at("instrumentation").unsupported(`Howdah runs no collector, and logs to the container's output. ${metrics}`);
  const exporter = spec.at("monitoring.pgmonitor.exporter");
  exporter.at("configuration").decline("Write your own queries into monitoring.queries.");
  exporter.at("customTLSSecret").decline("Metrics are served over plain HTTP.");
  exporter.changed(`${metrics} Their names are not ccp_*: change your alerts.`);

  const version = majorVersion(context, inNumber(spec.at("postgresVersion")), inImage(spec.at("image")));
  spec.at("postgresVersion").text();
  const image = keptImage(spec.at("image"), version);
  if (image) spec.at("postGISVersion").omitted("The image decides.");
  else spec.at("postGISVersion").decline("The default image lacks PostGIS. Set postgres.image to one that has it.");

  const patroni = spec.at("patroni.dynamicConfiguration");
  const maps = [patroni.at("postgresql.parameters"), spec.at("config.parameters")];
  const defaults = {
    ...{ wal_level: "logical", jit: "off" },
    ...(exporter.present && { shared_preload_libraries: "pg_stat_statements" }),
  };
  const { instances, storage, resources: amounts, placement, podTemplate } = members(spec, context);
  const pooled = pooler(spec.at("proxy.pgBouncer"), context);
  return {
    instances,
    postgres: {
      version,
      image,
      parameters: parameters({ maps, keepsImage: !!image, defaults }),
      hba: hba(spec, patroni),
      initdb: { locale: "en_US.UTF-8" },
    },
    storage,
    resources: amounts,
    durability: patroniDurability(patroni),
    placement,
    ...declarations(spec, context.object.root.at("metadata.annotations").key(`${PREFIX}autoCreateUserSchema`), context),
    backups: backups(spec.at("backups"), context),
    pooler: pooled,
    tls: tls(spec.at("customTLSSecret")),
    services: services(spec, pooled !== undefined, context),
    ...withAccount(userMetadata(context.source, spec.at("metadata"))),
    podTemplate,
    hibernate: spec.at("shutdown").variable() ?? (spec.at("shutdown").flag() || undefined),
    paused: spec.at("paused").variable() ?? (spec.at("paused").flag() || undefined),
  };
}

/** PGO has no field for the service account, so a cloud identity is among the annotations for every object. */
function withAccount(metadata: ClusterDraft["metadata"]): Pick<ClusterDraft, "serviceAccount" | "metadata"> {
  const isIdentity = (key: string): boolean =>
    /^(eks\.amazonaws\.com|iam\.gke\.io|azure\.workload\.identity)\//.test(key);
  const identity = Object.entries(metadata?.annotations ?? {}).filter(([key]) => isIdentity(key));
  return { serviceAccount: some({ annotations: some(Object.fromEntries(identity)) }), metadata };
}

/** Any rule of the user's replaces PGO's own, which admits by password over TLS. */
function hba(spec: Field, patroni: Field): ClusterDraft["postgres"]["hba"] {
  const [rules, lines] = [spec.at("authentication.rules"), patroni.at("postgresql.pg_hba")];
  const isGiven = rules.filled || lines.filled;
  const structured = rules.items().map((rule): [string, Field] => [rule.at("hba").text() ?? lineOf(rule), rule]);
  const given = closedList([...structured, ...entriesOf(lines)]);
  return isGiven ? given : ["hostssl all all all md5", REFUSE_THE_REST];
}

function lineOf(rule: Field): string {
  const names = (list: string): string => rule.at(list).texts().map(identifier).join(",") || "all";
  const options = rule
    .at("options")
    .entries()
    .map(([name, value]) => `${name}=${identifier(value.scalar() ?? "")}`);
  const [connection, method] = [rule.at("connection").text(), rule.at("method").text()];
  if (!connection || !method) return rule.unsupported("It needs both a connection and a method. Correct it.") ?? "";
  const address = connection === "local" ? [] : ["all"];
  // PGO's `password` stands for either kind of hash, and never for clear text.
  return [
    connection,
    names("databases"),
    names("users"),
    ...address,
    method === "password" ? "md5" : method,
    ...options,
  ].join(" ");
}

function tls(secret: Field): ClusterDraft["tls"] {
  for (const item of secret.at("items").items()) {
    if (item.at("key").text() !== item.at("path").text())
      item.unsupported("Howdah reads tls.crt, tls.key and ca.crt. Rename the key.");
  }
  return some({ secretName: secret.at("name").text() });
}

function pooler(field: Field, context: Context): Pooler | undefined {
  if (!field.present) return undefined;
  if (field.at("replicas").is(0)) return field.omitted("It has no replicas.");
  if (guardsPooler([field.at("config.global")])) return field.unsupported(GUARDED_POOLER);
  field.leave({
    image: OWN_PGBOUNCER,
    port: ["Howdah's pooler listens at 5432. Tell the clients.", 5432],
    minAvailable: "Howdah paces the poolers' disruptions itself.",
    customTLSSecret: "The pooler presents the cluster's certificate. See tls.secretName.",
    containers: "Add them to pooler.podTemplate, if you still need them.",
    "config.databases": ONE_POOL,
    "config.files": "Put their settings in pooler.parameters.",
  });
  field.at("sidecars").omitted("Howdah has none of these containers.");
  const { mode, parameters: settings } = poolerSettings([field.at("config.global")], { client_tls_sslmode: "require" });
  return {
    instances: field.at("replicas").integer() ?? 1,
    mode: mode ?? "session",
    parameters: settings,
    users: [field.at("config.users")],
    resources: resources(field.at("resources")),
    podTemplate: some({
      metadata: userMetadata(context.source, field.at("metadata")),
      spec: some(schedulingAt(context, "pooler", field)),
    }),
  };
}

function services(spec: Field, isPooled: boolean, { source, object: { name } }: Context): ClusterDraft["services"] {
  const serviceAt = (path: string): Service => {
    const field = spec.at(path);
    field.at("metadata.labels").decline(NO_SERVICE_LABELS);
    return serviceFrom(field, userStrings(source, field.at("metadata.annotations")));
  };
  const additional: Alias[] = [
    { name: `${name}-primary`, target: "rw" },
    { name: `${name}-ha`, target: "rw" },
    { name: `${name}-replicas`, target: "ro" },
  ];
  if (isPooled) additional.push({ name: `${name}-pgbouncer`, target: "pooler" });
  const pooled = isPooled ? serviceAt("proxy.pgBouncer.service") : undefined;
  return { rw: serviceAt("service"), ro: serviceAt("replicaService"), pooler: pooled, additional };
}
