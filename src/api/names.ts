// The name of every object that Howdah makes. Internal ones have a dot, which no role's Secret can have.

export const labels = {
  cluster: "howdah.dev/cluster",
  member: "howdah.dev/member",
  component: "howdah.dev/component",
  role: "howdah.dev/role",
  repository: "howdah.dev/repository",
  probe: "howdah.dev/probe",
  /** On the pods and PVCs of side b. */
  side: "howdah.dev/side",
  replica: "howdah.dev/replica",
  /** On the pods of a major upgrade's jobs. */
  upgrade: "howdah.dev/upgrade",
  /** On the VolumeSnapshots that were taken together: the id that they share. */
  snapshot: "howdah.dev/snapshot",
  /** On a copy of a role's Secret: `namespace.cluster` would be too long for one label. */
  sourceNamespace: "howdah.dev/source-namespace",
  sourceCluster: "howdah.dev/source-cluster",
} as const;

export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const memberOrdinal = (member: string): number => Number(member.slice(member.lastIndexOf("-") + 1));

export const writeServiceName = (cluster: string): string => `${cluster}-rw`;
export const readServiceName = (cluster: string): string => `${cluster}-ro`;
/** It leads to the side of an online upgrade that is not live. */
export const upgradeServiceName = (cluster: string): string => `${cluster}-upgrade`;
export const peersServiceName = (cluster: string): string => `${cluster}-peers`;
export const probeServiceName = (cluster: string): string => `${cluster}-probe`;
/** Of the Deployment and of the Service. */
export const poolerName = (cluster: string): string => `${cluster}-pooler`;

/** An online upgrade gives a cluster a second side, which has a record of its own. */
export const recordName = (cluster: string, side: "a" | "b" = "a"): string =>
  `${cluster}.record${side === "a" ? "" : ".b"}`;
export const reportsName = (cluster: string): string => `${cluster}.reports`;
export const inputName = (cluster: string): string => `${cluster}.input`;
export const caName = (cluster: string): string => `${cluster}.ca`;
export const agentAccountName = (cluster: string): string => `${cluster}.agent`;
export const operatorStateName = (cluster: string): string => `${cluster}.memo`;
export const budgetName = (cluster: string): string => `${cluster}.budget`;
export const copyName = (cluster: string, repository: string, ordinal: number): string =>
  `${cluster}.${repository}-${ordinal}`;
export const copiesServiceName = (cluster: string): string => `${cluster}-copies`;
export const copyCredentialsName = (cluster: string): string => `${cluster}.copies`;
export const drillName = (cluster: string, suffix: string): string => `${cluster}.drill.${suffix}`;
export const tablesJobName = (cluster: string, suffix: string): string => `${cluster}.tables.${suffix}`;
export const momentJobName = (cluster: string, suffix: string): string => `${cluster}.clone.${suffix}`;
/** Of the data volume's VolumeSnapshot. The others' names follow from it as their PVCs' do from a member's. */
export const snapshotName = (cluster: string, id: string): string => `${cluster}.snapshot.${id}`;
export const jobName = (member: string): string => `${member}.job`;
/** A tablespace's name has no dash, so the one follows from the other. */
export const tablespaceClaimName = (member: string, tablespace: string): string =>
  `${member}.tablespace.${tablespace.replaceAll("_", "-")}`;
export const tablespaceOfClaim = (claim: string): string | undefined =>
  /\.tablespace\.([-a-z0-9]+)$/.exec(claim)?.[1]?.replaceAll("-", "_");
export const walClaimName = (member: string): string => `${member}-wal`;
/** Of the poolers' input, account and budget. */
export const poolerInternalName = (cluster: string): string => `${cluster}.pooler`;
export const monitorName = (cluster: string): string => `${cluster}.monitor`;
export const networkPolicyName = (cluster: string, component: string): string => `${cluster}.${component}`;
export const passwordsName = (cluster: string): string => `${cluster}.passwords`;
export const pullSecretName = (cluster: string): string => `${cluster}.pull`;

/** A role whose name Kubernetes would refuse gets a likeness of it, and a hash that tells likenesses apart. */
export function roleSecretName(cluster: string, role: string): string {
  if (/^[-a-z0-9]*[a-z0-9]$/.test(role)) return `${cluster}-${role}`;
  const words = role.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  return [cluster, ...words, fnv1a(role)].join("-");
}

function fnv1a(text: string): string {
  const sum = new TextEncoder().encode(text).reduce((sofar, byte) => Math.imul(sofar ^ byte, 0x01000193), 0x811c9dc5);
  return (sum >>> 0).toString(16).padStart(8, "0");
}

/** The PostgreSQL roles that take turns to log in for a role with `rotation`. Two do, unless overlaps pile up. */
export function rotatingLogins(role: string): string[] {
  const fits = new TextEncoder().encode(`${role}_login_1`).length <= 63;
  const stem = fits ? role : `${role.replace(/\W/g, "").slice(0, 40)}_${fnv1a(role)}`;
  return Array.from({ length: 8 }, (_, at) => `${stem}_login_${at + 1}`);
}

/** What the operator stamps on objects, so that it compares its intent with its own earlier intent and nothing else. */
export const annotations = {
  /** On a Namespace, from its owner: the namespaces whose clusters may put Secrets there, with commas between. */
  acceptSecretsFrom: "howdah.dev/accept-secrets-from",
  /** On what agents write: the accounts of the user's own that they run under, with commas between. */
  agentAccounts: "howdah.dev/agent-accounts",
  bootstrap: "howdah.dev/bootstrap",
  /** On a read replica's PVC: which of the cluster's data it is a copy of. */
  data: "howdah.dev/data",
  intent: "howdah.dev/intent",
  metadata: "howdah.dev/metadata",
  /** On a PgCluster, from the command line: how it follows the cluster with which it has changed sites. */
  otherSite: "howdah.dev/other-site",
  /** On a read replica's pod: the parameters that it was made with. */
  parameters: "howdah.dev/parameters",
  rotated: "howdah.dev/rotated-by",
  /** On a role's Secret: when its former passwords were last revoked. */
  revoked: "howdah.dev/revoked-at",
  size: "howdah.dev/size",
  /** On the VolumeSnapshot of a data volume: what the snapshot holds. On a PVC: the snapshot that it is made from. */
  snapshot: "howdah.dev/snapshot",
  /** On such a VolumeSnapshot: what a drill has found wrong with it. */
  snapshotFault: "howdah.dev/snapshot-fault",
  /** On such a data PVC, once that snapshot is ready: what it holds. */
  snapshotOrigin: "howdah.dev/snapshot-origin",
  sourceRanges: "howdah.dev/source-ranges",
  /** On members' PVCs: the last term in which their side was live. */
  term: "howdah.dev/term",
  /** On a data PVC: the tablespaces whose volumes belong to it, with commas between. */
  tablespaces: "howdah.dev/tablespaces",
  tlsByDefault: "howdah.dev/tls-by-default",
  /** The one that a person sets, on a PgCluster, for tests. */
  waits: "howdah.dev/waits",
  walClaim: "howdah.dev/wal-claim",
} as const;
