import { KeyObject, webcrypto } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import type { Layout } from "./layout.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;

/** Issues the CA and one certificate, which the API server serves and every component shows as an administrator. */
export async function ensureCredentials(layout: Layout): Promise<void> {
  if (!existsSync(layout.systemKubeconfig)) await issue(layout);
}

async function issue(layout: Layout): Promise<void> {
  // Loaded here, to keep it out of the start-up time of `sandbox run`.
  const x509 = await import("@peculiar/x509");
  const [caKeys, keys, tokenKeys] = [await keyPair(), await keyPair(), await keyPair()];
  const common = {
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
  const ca = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    name: "CN=sandbox",
    keys: caKeys,
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(caKeys.publicKey),
    ],
  });
  const certificate = await x509.X509CertificateGenerator.create({
    ...common,
    subject: "CN=admin, O=system:masters",
    issuer: ca.subject,
    publicKey: keys.publicKey,
    signingKey: caKeys.privateKey,
    extensions: [
      await x509.AuthorityKeyIdentifierExtension.create(caKeys.publicKey),
      new x509.SubjectAlternativeNameExtension([
        { type: "ip", value: layout.network.hub },
        { type: "ip", value: layout.network.apiService },
        { type: "dns", value: "kubernetes.default.svc" },
        { type: "dns", value: "kubernetes.default.svc.cluster.local" },
      ]),
    ],
  });

  const files = {
    "ca.crt": `${ca.toString("pem")}\n`,
    "admin.crt": `${certificate.toString("pem")}\n`,
    "admin.key": privatePem(keys),
    "tokens.key": privatePem(tokenKeys),
  };
  await mkdir(layout.path("pki"), { recursive: true });
  for (const [name, content] of Object.entries(files)) await writeFile(layout.path("pki", name), content);

  const config = kubeconfig(layout.apiUrl, files["ca.crt"], files["admin.crt"], files["admin.key"]);
  await writeFile(layout.path("kubeconfig"), config, { mode: 0o600 });
  await writeFile(layout.systemKubeconfig, config, { mode: 0o600 });
}

function keyPair(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
}

function privatePem({ privateKey }: webcrypto.CryptoKeyPair): string {
  return KeyObject.from(privateKey).export({ type: "sec1", format: "pem" }).toString();
}

function kubeconfig(server: string, ca: string, certificate: string, key: string): string {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "sandbox",
    contexts: [{ name: "sandbox", context: { cluster: "sandbox", user: "admin" } }],
    clusters: [{ name: "sandbox", cluster: { server, "certificate-authority-data": btoa(ca) } }],
    users: [{ name: "admin", user: { "client-certificate-data": btoa(certificate), "client-key-data": btoa(key) } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
