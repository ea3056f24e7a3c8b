// A role's Secret: all that a client needs, under the keys that Service Binding and other operators use.
import { poolerName, writeServiceName } from "../../../api/names.ts";
import { ports } from "../../../wire/pod.ts";
import type { Snapshot } from "../snapshot.ts";
import { requiresTls } from "../tls.ts";

export const BINDING_TYPE = "servicebinding.io/postgresql";
export const PROVIDER = "howdah";

export interface Login {
  username: string;
  password: string;
  database: string;
}

/** Also what `encodeURIComponent` lets pass, and a shell or a connection string would trip over. */
const escaped = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** node-postgres uses no TLS unless it is asked to, and takes `require` to mean that a public CA must vouch. */
const NODE_TLS = "?sslmode=no-verify";

/**
 * libpq knows no `no-verify`, but reads `ssl=true` as `sslmode=require`, and keeps the last value. node-postgres lets
 * `sslmode` outrank `ssl`. So both encrypt: https://www.postgresql.org/docs/current/libpq-connect.html#LIBPQ-CONNSTRING-URIS
 */
const LIBPQ_AND_NODE_TLS = `${NODE_TLS}&ssl=true`;

export function bindingFor(
  sources: Pick<Snapshot, "cluster" | "objects">,
  login: Login,
  ca: string,
): Record<string, string | null> {
  const { metadata, spec } = sources.cluster;
  const [user, password, database] = [escaped(login.username), escaped(login.password), escaped(login.database)];
  const hostOf = (service: string): string => `${service}.${metadata.namespace}.svc`;
  const urisAt = (service: string): Record<string, string> => {
    const place = `${hostOf(service)}:${ports.postgres}/${database}`;
    const base = `postgresql://${user}:${password}@${place}`;
    return {
      // Other drivers refuse the parameters, so a cluster that admits plain text does without them.
      uri: requiresTls(sources) ? base + LIBPQ_AND_NODE_TLS : base,
      "base-uri": base,
      "node-uri": base + NODE_TLS,
      "jdbc-uri": `jdbc:postgresql://${place}?user=${user}&password=${password}`,
    };
  };
  const pooled = Object.entries(urisAt(poolerName(metadata.name))).map(
    ([key, uri]) => [`pooler-${key}`, spec.pooler ? uri : null] as const,
  );
  return {
    ...login,
    type: "postgresql",
    provider: PROVIDER,
    host: hostOf(writeServiceName(metadata.name)),
    port: String(ports.postgres),
    dbname: login.database,
    ...urisAt(writeServiceName(metadata.name)),
    ...Object.fromEntries(pooled),
    "ca.crt": ca,
  };
}
