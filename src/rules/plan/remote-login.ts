// Reads how to log in to an outside server from a Secret with a `uri`. No message quotes the URI, which has a password.
import { secretText } from "../../api/secret-data.ts";
import type { RemoteLogin } from "../../wire/remote.ts";
import { stall, type Stall } from "./finding.ts";
import { referencedText } from "./references.ts";
import { named, type Referenced } from "./snapshot.ts";

/** libpq's, and the one of node-postgres that a role's Secret has. Those that would fall back to plain text do not. */
const SSL_MODES = new Map<string, RemoteLogin["sslMode"]>([
  ["disable", "disable"],
  ["allow", "require"],
  ["prefer", "require"],
  ["require", "require"],
  ["no-verify", "require"],
  ["verify-ca", "verify-ca"],
  ["verify-full", "verify-full"],
]);

type Address = Pick<RemoteLogin, "host" | "port" | "user" | "password" | "database"> & { mode: string | null };

/** https://www.postgresql.org/docs/current/libpq-connect.html#LIBPQ-CONNSTRING-URIS */
function parseUri(uri: string): Address | undefined {
  try {
    const { protocol, hostname, port, username, password, pathname, searchParams: given, hash } = new URL(uri);
    const address = {
      host: given.get("host") ?? hostname.replace(/^\[(.*)\]$/, "$1"),
      port: Number((given.get("port") ?? port) || 5432),
      user: given.get("user") ?? decodeURIComponent(username),
      password: given.get("password") ?? (decodeURIComponent(password) || undefined),
      database: (given.get("dbname") ?? decodeURIComponent(pathname.slice(1))) || "postgres",
      mode: given.get("sslmode"),
    };
    const isSound = /^postgres(ql)?:$/.test(protocol) && /^[\w.:-]+$/.test(address.host) && address.user && !hash;
    const isPort = Number.isInteger(address.port) && address.port > 0 && address.port < 2 ** 16;
    return isSound && isPort ? address : undefined;
  } catch {
    return undefined;
  }
}

/** `field` is the place in the spec that names the Secret. */
export function remoteLoginOf(referenced: Referenced, secretName: string, field: string): RemoteLogin | Stall {
  const uri = referencedText(referenced, { name: secretName, key: "uri" }, field);
  if (typeof uri !== "string") return uri;
  const invalid = (fault: string, remedy: string): Stall =>
    stall("InvalidSecret", `${field} names Secret ${secretName}, ${fault}`, remedy);
  const parsed = parseUri(uri.trim());
  if (!parsed) {
    const form = "write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with one host";
    return invalid(
      "whose uri cannot be read",
      `${form}. Percent-encode the password, or put it under the key password`,
    );
  }
  const text = (key: string): string | undefined => secretText(named(referenced.secrets, secretName), key);
  const [ca, certificate, key] = [text("ca.crt"), text("tls.crt"), text("tls.key")];
  const { mode, ...address } = parsed;
  const sslMode = SSL_MODES.get(mode ?? (ca ? "verify-full" : "require"));
  if (!sslMode) return invalid("whose uri has an unknown sslmode", "choose require, verify-ca, verify-full or disable");
  const password = address.password ?? text("password")?.replace(/\r?\n$/, "");
  if (/[\r\n\0]/.test(password ?? "")) return invalid("whose password is not one line", "correct it");
  // As in libpq, an authority that is given is used.
  return { ...address, password, sslMode: ca && sslMode === "require" ? "verify-ca" : sslMode, ca, certificate, key };
}
