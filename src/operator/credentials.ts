// Keeps what exists, and makes what is missing or about to expire.
import { randomBytes } from "node:crypto";
import { caName, roleSecretName, writeServiceName } from "../api/names.ts";
import { secretText } from "../kube/secret-data.ts";
import { presentInput } from "../plan/configuration.ts";
import { serviceHostNames } from "../plan/objects/services.ts";
import { named, type Credentials, type Snapshot } from "../plan/snapshot.ts";
import { APPLICATION } from "../plan/status.ts";
import { MEMBER_IDENTITY, ports } from "../wire/pod.ts";
import { currentAuthority, currentCertificate, type KeyPair } from "./certificates.ts";
import { saltOf, scramVerifier } from "./scram.ts";

type Sources = Pick<Snapshot, "cluster" | "objects" | "installation" | "now">;

export async function credentialsFor(sources: Sources): Promise<Credentials> {
  const { cluster, objects, now } = sources;
  const { name, namespace } = cluster.metadata;
  const stored = (prefix: string): Partial<KeyPair> => {
    const secret = named(objects.secrets, caName(name));
    return { certificate: secretText(secret, `${prefix}.crt`), key: secretText(secret, `${prefix}.key`) };
  };
  const authority = await currentAuthority(stored("ca"), `Howdah ${name}`, now);
  const hosts = [MEMBER_IDENTITY, "localhost", ...serviceHostNames(sources)];
  const member = await currentCertificate(stored("tls"), authority, hosts, now);

  const appSecret = roleSecretName(name, APPLICATION);
  const given = secretText(named(objects.secrets, appSecret), "password");
  const password = given === undefined || given === "" ? randomBytes(24).toString("base64url") : given;
  // With the same salt the same password gives the same verifier, so the input does not change.
  const input = presentInput(sources);
  const before = input?.sql.roles.find((role) => role.name === APPLICATION)?.verifier;
  const verifier = await scramVerifier(password, saltOf(before) ?? randomBytes(16));

  const host = `${writeServiceName(name)}.${namespace}.svc`;
  const keys = {
    "ca.crt": authority.certificate,
    "ca.key": authority.key,
    "tls.crt": member.certificate,
    "tls.key": member.key,
  };
  const tls = { ca: authority.certificate, ...member };
  const sql = { roles: [{ name: APPLICATION, verifier }], databases: [{ name: APPLICATION, owner: APPLICATION }] };
  const tlsStored = stored("ca").certificate === tls.ca && stored("tls").certificate === tls.certificate;
  return {
    // What has just been made may never be stored, so the agents keep what they have until it is.
    tls: tlsStored ? tls : (input?.tls ?? tls),
    sql: password === given ? sql : (input?.sql ?? sql),
    secrets: {
      [appSecret]: { type: "servicebinding.io/postgresql", texts: binding(host, password, authority.certificate) },
      [caName(name)]: { type: "Opaque", texts: keys },
    },
  };
}

function binding(host: string, password: string, ca: string): Record<string, string> {
  const address = `${host}:${ports.postgres}/${APPLICATION}`;
  const escaped = encodeURIComponent(password);
  return {
    type: "postgresql",
    provider: "howdah",
    username: APPLICATION,
    password,
    host,
    port: String(ports.postgres),
    dbname: APPLICATION,
    database: APPLICATION,
    uri: `postgresql://${APPLICATION}:${escaped}@${address}`,
    "jdbc-uri": `jdbc:postgresql://${address}?user=${APPLICATION}&password=${escaped}`,
    "ca.crt": ca,
  };
}
