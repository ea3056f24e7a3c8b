// Whether a cluster refuses clients without TLS, and what its status says of that.
import type { Condition } from "../../api/fields.ts";
import { annotations, labels } from "../../api/names.ts";
import { listed } from "./finding.ts";
import type { Member } from "./members/members.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Verdict } from "./status/conditions.ts";

type Sources = Pick<Snapshot, "cluster" | "objects">;

/**
 * The CRD cannot default `tls.required`: that would lock clients out of the clusters that predate the field. So the
 * default is stamped on the PVCs, which last as long as the data, whatever becomes of the PgCluster and its pods.
 */
export function requiresTlsByDefault({ objects }: Pick<Snapshot, "objects">): boolean {
  const lasting = objects.claims.filter(
    ({ metadata }) => metadata.labels?.[labels.member] ?? metadata.labels?.[labels.repository],
  );
  return lasting.length === 0 || lasting.some(({ metadata }) => metadata.annotations?.[annotations.tlsByDefault]);
}

/** For each PVC, so that the default passes from one generation of volumes to the next. */
export const tlsStamp = (sources: Pick<Snapshot, "objects">): Record<string, string> =>
  requiresTlsByDefault(sources) ? { [annotations.tlsByDefault]: "true" } : {};

export const requiresTls = (sources: Sources): boolean =>
  sources.cluster.spec.tls?.required ?? requiresTlsByDefault(sources);

/** Admitting one's own clients in plain text is no reason to copy a whole database so. */
export function followsOnlyOverTls(sources: Sources): boolean {
  const { follow, tls } = sources.cluster.spec;
  if (follow?.allowPlainText !== undefined) return !follow.allowPlainText;
  return tls?.required === true || requiresTlsByDefault(sources);
}

/** The database `all` does not match physical replication. */
const NO_PLAIN_TEXT = ["hostnossl all all all reject", "hostnossl replication all all reject"];

/** The first rule that matches decides. These travel as if the user had written them, so agents of any age obey. */
export function hbaOf(sources: Sources): string[] {
  return [...(requiresTls(sources) ? NO_PLAIN_TEXT : []), ...(sources.cluster.spec.postgres.hba ?? [])];
}

/** For a cluster that admits plain text although nobody chose that. */
function plainTextWarning(sources: Sources): string | undefined {
  if (sources.cluster.spec.tls?.required !== undefined || requiresTlsByDefault(sources)) return undefined;
  return "TLS is not required, because the cluster predates tls.required, so clients may connect in plain text. Set tls.required to true once they all use TLS, or to false to keep admitting them.";
}

const lastVerdict = ({ cluster }: Sources): Condition | undefined =>
  cluster.status?.conditions?.find(({ type }) => type === "TlsRequired");

/** What to know before a spec is applied. */
export function tlsWarnings(sources: Sources): string[] {
  const required = requiresTls(sources);
  return [
    plainTextWarning(sources),
    required &&
      lastVerdict(sources)?.reason.startsWith("PlainText") &&
      "New connections without TLS will be refused. In the roles' Secrets, `uri` gains parameters that only libpq and node-postgres read: move other drivers to `base-uri` first.",
    required &&
      sources.cluster.spec.pooler?.parameters?.client_tls_sslmode === "prefer" &&
      "The pooler's client_tls_sslmode has no effect while TLS is required. Set tls.required to false to admit plain text.",
  ].filter((warning) => typeof warning === "string");
}

export function tlsVerdict(view: Sources & { members: Member[]; configuration: { revision: string } }): Verdict {
  const warning = plainTextWarning(view);
  if (warning) return [false, "PlainTextByDefault", warning];
  if (!requiresTls(view)) return [false, "PlainTextAllowed", "Clients may connect without TLS, as tls.required asks."];

  // Each later configuration has the rules too, so a member that is behind with one of those still refuses.
  const held = lastVerdict(view)?.status === "True";
  const behind = view.members.filter(({ pod, report }) => pod && report?.revision !== view.configuration.revision);
  if (held || behind.length === 0) return [true, "Required", "New connections without TLS are refused."];
  return [false, "Pending", `The rules that refuse plain text are not yet in force on ${listed(behind)}.`];
}
