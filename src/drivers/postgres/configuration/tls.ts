// The certificates and keys that Postgres and libpq read from files.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { TlsInput } from "../../../wire/input.ts";
import { MEMBER_IDENTITY } from "../../../wire/pod.ts";
import type { Installation } from "../installation.ts";

export const tlsFiles = ({
  run,
}: Installation): Record<"ca" | "certificate" | "key" | "serverCa" | "serverCertificate" | "serverKey", string> => ({
  ca: join(run, "ca.crt"),
  certificate: join(run, "member.crt"),
  key: join(run, "member.key"),
  // What Postgres shows, and what that is verified by. They are the same, unless the user supplies a certificate.
  serverCa: join(run, "server-ca.crt"),
  serverCertificate: join(run, "server.crt"),
  serverKey: join(run, "server.key"),
});

/** How to verify another member's Postgres. With no `name` it cannot be, and the connection is only encrypted. */
export function serverTrust({ ca, server }: TlsInput): { ca: string; name?: string } {
  return server ? { ca: ca + server.ca, name: server.name } : { ca, name: MEMBER_IDENTITY };
}

/** What each of `tlsFiles` holds, by its path. */
export function tlsTexts(installation: Installation, tls: TlsInput): Map<string, string> {
  const files = tlsFiles(installation);
  return new Map([
    [files.ca, tls.ca],
    [files.certificate, tls.certificate],
    [files.key, tls.key],
    [files.serverCa, serverTrust(tls).ca],
    [files.serverCertificate, (tls.server ?? tls).certificate],
    [files.serverKey, (tls.server ?? tls).key],
  ]);
}

export async function writeTlsFiles(installation: Installation, tls: TlsInput): Promise<void> {
  for (const [path, text] of tlsTexts(installation, tls)) await writeFile(path, text, { mode: 0o600 });
}
