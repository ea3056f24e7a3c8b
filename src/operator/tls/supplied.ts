// The certificate that `tls.secretName` names. Only clients are shown it: members still prove themselves by their own.
import { createPrivateKey, type X509Certificate } from "node:crypto";
import { createSecureContext, rootCertificates } from "node:tls";
import { secretText } from "../../api/secret-data.ts";
import { timestamp } from "../../rules/plan/status/conditions.ts";
import { presentInput } from "../../rules/plan/configuration.ts";
import { MINUTE, stall, type Stall } from "../../rules/plan/finding.ts";
import { referencedText } from "../../rules/plan/references.ts";
import { named } from "../../rules/plan/snapshot.ts";
import type { ServerTls } from "../../wire/input.ts";
import { MEMBER_IDENTITY } from "../../wire/pod.ts";
import type { Sources } from "../sources.ts";
import { beginningOf, bundleOf, certificatesIn, endOf, isSignedBy } from "./pem.ts";

const SERVER_AUTH = "1.3.6.1.5.5.7.3.1";
const LONGEST_CHAIN = 8;

export interface SuppliedTls {
  server?: ServerTls;
  problem?: Stall;
  /** When to look again, though the Secret stays as it is. */
  renewAt?: number;
}

/** One that cannot be used leaves the last in force until that expires, and then Howdah's own, so replication goes on. */
export function suppliedTls(sources: Sources): SuppliedTls {
  const name = sources.cluster.spec.tls?.secretName;
  if (name === undefined) return {};
  const present = presentInput(sources)?.tls.server;
  const found = read(sources, name, present);
  const meanwhile = (problem: Stall, what: string): Stall => ({
    ...problem,
    cause: `${problem.cause}. Meanwhile ${what}`,
  });
  const refuse = (problem: Stall): SuppliedTls =>
    present && expiryOf(present, sources.now) > sources.now
      ? { server: present, problem: meanwhile(problem, "clients are shown the last good certificate") }
      : { problem: meanwhile(problem, "clients are shown Howdah's own certificate") };
  if ("kind" in found) return refuse(found);

  const shown = { server: found, renewAt: expiryOf(found, sources.now) };
  if (found.name !== undefined) return shown;
  const problem = unverifiable(name, found, sources.now);
  // An earlier release accepted it. Clients may trust nothing else, so it stays, and its renewals are followed.
  const inherited = present !== undefined && present.name === undefined;
  return inherited ? { ...shown, problem: meanwhile(problem, "replication is not verified") } : refuse(problem);
}

/** Members replicate from a server that shows this certificate, and must not take just any for their primary. */
function unverifiable(secret: string, { certificate, ca }: ServerTls, now: number): Stall {
  const [leaf] = certificatesIn(certificate);
  const [fault, remedy] =
    leaf && chainOf(leaf, certificatesIn(ca), now)
      ? ["it has no DNS name", "have it issued with one"]
      : ["it leads to no root", "put the root of its CA, and any intermediates, in that Secret's ca.crt"];
  return stall("InvalidCertificate", `members cannot verify the certificate in Secret ${secret}: ${fault}`, remedy);
}

function read({ referenced, now }: Sources, name: string, present: ServerTls | undefined): ServerTls | Stall {
  const certificate = referencedText(referenced, { name, key: "tls.crt" }, "tls.secretName");
  const key = referencedText(referenced, { name, key: "tls.key" }, "tls.secretName");
  if (typeof certificate !== "string") return certificate;
  if (typeof key !== "string") return key;
  const [leaf, ...intermediates] = certificatesIn(certificate);
  const fault = leaf ? faultOf(leaf, { certificate, key }, now) : "tls.crt holds no certificate";
  if (!leaf || fault) {
    return stall("InvalidCertificate", `Secret ${name} cannot be used: ${fault}`, "have the certificate issued again");
  }

  const given = certificatesIn(secretText(named(referenced.secrets, name), "ca.crt"));
  const chain = chainOf(leaf, [...given, ...intermediates], now);
  // Whoever has yet to hear of a renewal still shows the certificate from before it.
  const [before] = certificatesIn(present?.certificate);
  const known = certificatesIn(present?.ca).filter((each) => endOf(each) > now);
  const former = before && !before.raw.equals(leaf.raw) ? (chainOf(before, known, now) ?? []) : known;
  const ca = bundleOf([...given, ...(chain ?? []), ...former]);
  return { certificate, key, ca, name: chain && nameIn(leaf, present?.name) };
}

function faultOf(leaf: X509Certificate, pair: { certificate: string; key: string }, now: number): string | undefined {
  if (endOf(leaf) <= now) return `the certificate expired at ${timestamp(endOf(leaf))}`;
  if (beginningOf(leaf) > now + MINUTE) return `the certificate is not valid before ${timestamp(beginningOf(leaf))}`;
  if (leaf.keyUsage?.includes(SERVER_AUTH) === false) return "the certificate is not one for a server";
  // Postgres would not start with a key that OpenSSL finds too weak, or cannot read.
  if ((leaf.publicKey.asymmetricKeyDetails?.modulusLength ?? Infinity) < 2048)
    return "its key is shorter than 2048 bits";
  try {
    createSecureContext({ cert: pair.certificate, key: pair.key });
    return leaf.checkPrivateKey(createPrivateKey(pair.key)) ? undefined : "tls.key is not the certificate's key";
  } catch (error) {
    return `tls.crt and tls.key do not work together: ${(error as { reason?: string }).reason ?? "one is unreadable"}`;
  }
}

let publicRoots: X509Certificate[] | undefined;

/** The issuers up to a root, if there is one: libpq trusts nothing less. An ACME issuer's Secret names no CA. */
function chainOf(leaf: X509Certificate, known: X509Certificate[], now: number): X509Certificate[] | undefined {
  const isRoot = (certificate: X509Certificate): boolean => isSignedBy(certificate, certificate);
  if (isRoot(leaf)) return [leaf];
  const chain: X509Certificate[] = [];
  for (let last = leaf; chain.length < LONGEST_CHAIN;) {
    const issued = (each: X509Certificate): boolean => each.ca && isSignedBy(last, each) && endOf(each) > now;
    const own = known.filter(issued);
    const issuer =
      own.find(isRoot) ?? (publicRoots ??= certificatesIn(rootCertificates.join("\n"))).find(issued) ?? own[0];
    if (!issuer) return undefined;
    chain.push((last = issuer));
    if (isRoot(issuer)) return chain;
  }
  return undefined;
}

/** Another name makes every standby connect again, so the present one is kept while it will do. */
function nameIn(leaf: X509Certificate, present: string | undefined): string | undefined {
  // libpq and Node both go by the common name of a certificate that has no DNS name.
  const given = leaf.subjectAltName?.includes("DNS:")
    ? leaf.subjectAltName.matchAll(/(?:^|, )DNS:([-\w.*]+)/g)
    : leaf.subject.matchAll(/^CN=(?![\d.]+$)([-\w.*]+)$/gm);
  const names = [...given].map(([, name = ""]) => name.replace("*", MEMBER_IDENTITY));
  return names.find((name) => name === present) ?? names[0];
}

/** When members could no longer verify it. */
function expiryOf({ certificate, ca, name }: ServerTls, now: number): number {
  const [leaf] = certificatesIn(certificate);
  const chain = leaf && (name === undefined ? [] : chainOf(leaf, certificatesIn(ca), now));
  return leaf && chain ? Math.min(...[leaf, ...chain].map(endOf)) : now;
}
