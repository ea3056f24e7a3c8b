import { some, type Alias, type ClusterDraft, type Pooler, type Service } from "../core/draft.ts";
import type { Advice, Field } from "../core/field.ts";
import { openList } from "../core/hba.ts";
import { howToAdd, isBundled } from "../core/extensions.ts";
import { userStrings } from "../core/metadata.ts";
import { parameters } from "../core/parameters.ts";
import { patroniDurability } from "../core/patroni.ts";
import { GUARDED_POOLER, guardsPooler, poolerSettings } from "../core/pooler.ts";
import { BY_A_TOOL, NO_SERVICE_LABELS, ONE_POOL, STANDBY_COUNT } from "../core/sentences.ts";
import { serviceFrom } from "../core/services.ts";
import { instances, storage } from "../core/sizing.ts";
import type { Context } from "../core/source.ts";
import { inNumber, majorVersion } from "../core/version.ts";
import { backups } from "./backups.ts";
import { pods } from "./pods.ts";
import { replicas } from "./replicas.ts";
import { declarations } from "./sql.ts";

const ALL_ALIKE = "Every standby may be promoted and serves reads.";

const LEFT: Record<string, Advice> = {
  "postgres.flavor": ["Set postgres.image to an image of this flavor.", "vanilla"],
  "replication.role": [ALL_ALIKE, "ha-read"],
  "replication.initialization": ["Howdah chooses what a new member is copied from.", { mode: "FromExistingBackup" }],
  distributedLogs: "Howdah logs to the container's output. Collect that as you do for other pods.",
  autoscaling: "Point an autoscaler at a PgReplica or at the PgCluster. Both have the scale subresource.",
  "configurations.binding": "Each role's Secret is a service binding already.",
  "configurations.postgresExporter": "Write your own queries into monitoring.queries.",
  "configurations.patroni.initialConfig": "Howdah has no Patroni. Look here for what to set in the PgCluster.",
  "nonProductionOptions.enabledFeatureGates": "Howdah has no feature gates.",
};

/** Of those in the status of every SGPostgresConfig, the ones that decide what SQL can do, and how it is planned. */
const DEFAULTS = {
  ...{ wal_level: "logical", track_commit_timestamp: "on", max_prepared_transactions: "32" },
  ...{ max_locks_per_transaction: "128", max_pred_locks_per_transaction: "128" },
  ...{ work_mem: "10MB", default_statistics_target: "200", random_page_cost: "1.5", jit_inline_above_cost: "-1" },
  ...{ enable_partitionwise_aggregate: "on", enable_partitionwise_join: "on" },
  ...{ shared_preload_libraries: "pg_stat_statements,auto_explain", "pg_stat_statements.track_utility": "off" },
};

/** StackGres puts it after the user's rules. Unlike Howdah's own, it also admits a role whose password is an MD5 hash. */
const LAST_RULE = "host all all all md5";

export function cluster(spec: Field, context: Context): ClusterDraft {
  const { input, object, source } = context;
  spec.leave(LEFT);
  spec.at("toInstallPostgresExtensions").omitted(BY_A_TOOL);
  for (const [key, field] of object.root.at("metadata.annotations").entries()) {
    if (/^stackgres\.io\/(operatorVersion|lock)/.test(key)) field.omitted(BY_A_TOOL);
  }
  for (const extension of spec.at("postgres.extensions").items()) {
    const name = extension.at("name").peek() ?? "";
    if (isBundled(name)) extension.changed(`${name} comes with PostgreSQL, in the image's version.`);
    else extension.unsupported(`Howdah downloads no extensions. ${howToAdd(name)}`);
  }

  const configurations = spec.at("configurations");
  const config = input.follow(
    configurations.at("sgPostgresConfig"),
    "SGPostgresConfig",
    object,
    "its parameters are left out",
  );
  const patroni = configurations.at("patroni.dynamicConfig");
  const maps = [
    config?.key("postgresql.conf"),
    configurations.at("postgres").key("postgresql.conf"),
    patroni.at("postgresql.parameters"),
  ];
  const hba = openList(patroni.at("postgresql.pg_hba"));
  const count = spec.at("instances");
  const total = count.integer() ?? count.needed("The number of instances is not stated. Write it here.") ?? 1;
  const readOnly = replicas(spec).reduce((sum, group) => sum + group.instances, 0);
  const pooled = pooler(spec, context);
  const volume = spec.at("pods.persistentVolume");
  const { resources, placement, podTemplate } = pods(spec, context);
  const all = (part: string): Field => spec.at(`metadata.${part}.allResources`);
  const byPatroni = patroniDurability(patroni);
  return {
    instances: instances(typeof total === "number" ? total - readOnly : total, count),
    postgres: {
      version: version(spec, config, context),
      parameters: parameters({ maps, keepsImage: false, defaults: DEFAULTS }),
      hba: typeof hba === "string" ? hba : [...hba, LAST_RULE],
    },
    storage: storage(volume.at("size"), volume.at("storageClass")),
    resources,
    durability: durability(spec.at("replication")) ?? byPatroni,
    placement,
    ...declarations(spec, context),
    backups: backups(configurations, context),
    pooler: pooled,
    tls: tls(spec.at("postgres.ssl")),
    monitoring: monitoring(spec),
    services: services(spec, pooled !== undefined, context),
    serviceAccount: some({ annotations: userStrings(source, spec.at("metadata.annotations.serviceAccount")) }),
    metadata: some({
      labels: userStrings(source, all("labels")),
      annotations: userStrings(source, all("annotations")),
    }),
    podTemplate,
    hibernate: count.is(0) || undefined,
  };
}

function version(spec: Field, config: Field | undefined, context: Context): ClusterDraft["postgres"]["version"] {
  const stated = spec.at("postgresVersion").present ? spec.at("postgresVersion") : spec.at("postgres.version");
  const others = [config?.at("postgresVersion"), context.object.root.at("status.postgresVersion")];
  const major = majorVersion(context, inNumber(stated), ...others.flatMap((field) => (field ? inNumber(field) : [])));
  config?.at("postgresVersion").text();
  const text = stated.text();
  if (text === "latest") stated.changed("Howdah takes a major version, and keeps to it.");
  else if (/^\d+\.\d/.test(text ?? ""))
    stated.changed("The minor version is that of the default image. To choose it, set postgres.image.");
  return major;
}

function durability(replication: Field): ClusterDraft["durability"] {
  for (const name of ["syncInstances", "syncNodeCount"]) replication.at(name).changed(STANDBY_COUNT);
  const mode = replication.at("mode");
  if (mode.peek()?.endsWith("-all")) mode.remark("changed", STANDBY_COUNT);
  return mode.choice({
    async: "Async",
    sync: "Preferred",
    "sync-all": "Preferred",
    "strict-sync": "Required",
    "strict-sync-all": "Required",
  });
}

function pooler(spec: Field, { input, object }: Context): Pooler | undefined {
  const [reference, inline] = [spec.at("configurations.sgPoolingConfig"), spec.at("configurations.pooling")];
  if (spec.at("pods.disableConnectionPooling").flag()) {
    return inline.omitted("The pooler is turned off.") ?? reference.omitted("The pooler is turned off.");
  }
  const config = input.follow(reference, "SGPoolingConfig", object, "the pooler has its default settings");
  const users: Field[] = [];
  const sections = [config, inline].flatMap((each) => {
    const ini = each?.at("pgBouncer").key("pgbouncer.ini");
    if (!ini) return [];
    // Before StackGres 1.0 the settings stood in no section.
    if (ini.entries().some(([, field]) => field.peek() !== undefined)) return ini;
    ini.at("databases").decline(ONE_POOL);
    users.push(ini.at("users"));
    return ini.at("pgbouncer");
  });
  if (guardsPooler(sections)) return config?.unsupported(GUARDED_POOLER) ?? inline.unsupported(GUARDED_POOLER);
  // In session mode, each client beyond the size of the pool would wait for another to leave.
  const { mode = "session", parameters: settings } = poolerSettings(sections, { default_pool_size: "1000" });
  const sidecar = "StackGres has a pooler in each pod. Howdah's has pods of its own.";
  spec.at("pods.disableConnectionPooling").remark("changed", sidecar);
  return { mode, readOnly: true, parameters: settings, users };
}

function tls(ssl: Field): ClusterDraft["tls"] {
  if (ssl.at("enabled").flag() === false) return ssl.changed("Howdah always offers TLS.");
  const [certificate, key] = [ssl.at("certificateSecretKeySelector"), ssl.at("privateKeySecretKeySelector")];
  const secretName = certificate.at("name").peek();
  if (certificate.is({ name: secretName, key: "tls.crt" }) && key.is({ name: secretName, key: "tls.key" })) {
    for (const field of [certificate, key].flatMap((selector) => selector.entries())) field[1].text();
    return { secretName };
  }
  const advice =
    "Howdah uses its own CA. For your certificate, name a Secret with tls.crt and tls.key in tls.secretName.";
  return certificate.decline(advice) ?? key.decline(advice);
}

function monitoring(spec: Field): ClusterDraft["monitoring"] {
  for (const path of ["pods.disableMetricsExporter", "configurations.observability.disableMetrics"]) {
    spec.at(path).decline(["Howdah always serves metrics, with no sidecar.", false]);
  }
  const switches = ["prometheusAutobind", "configurations.observability.prometheusAutobind"].map((path) =>
    spec.at(path).flag(),
  );
  return switches.includes(true) ? { podMonitor: {} } : undefined;
}

function services(spec: Field, isPooled: boolean, { source, object: { name } }: Context): ClusterDraft["services"] {
  const annotations = spec.at("metadata.annotations");
  const serviceOf = (role: string): Service => {
    const field = spec.at(`postgresServices.${role}`);
    if (field.at("enabled").flag() === false) return field.changed("Howdah always makes this Service, as a ClusterIP.");
    field.at("customPorts").decline("Write a Service of your own for other ports.");
    return serviceFrom(
      field,
      userStrings(source, annotations.at("services"), annotations.at(`${role}Service`), field.at("annotations")),
    );
  };
  spec.at("metadata.labels.services").decline(NO_SERVICE_LABELS);
  // Port 5432 of the old Services leads through PgBouncer.
  const [target, ofReaders] = isPooled ? (["pooler", "pooler-ro"] as const) : (["rw", "ro"] as const);
  const additional: Alias[] = [
    { name, target },
    { name: `${name}-primary`, target },
    { name: `${name}-replicas`, target: ofReaders },
  ];
  return { [target]: serviceOf("primary"), [isPooled ? "poolerRo" : "ro"]: serviceOf("replicas"), additional };
}
