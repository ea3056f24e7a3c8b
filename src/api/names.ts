// The name of every object that Howdah makes. Internal ones have a dot, which no role's Secret can have.

export const labels = {
  cluster: "howdah.dev/cluster",
  member: "howdah.dev/member",
  component: "howdah.dev/component",
  role: "howdah.dev/role",
} as const;

export const memberName = (cluster: string, ordinal: number): string => `${cluster}-${ordinal}`;
export const memberOrdinal = (member: string): number => Number(member.slice(member.lastIndexOf("-") + 1));

export const writeServiceName = (cluster: string): string => `${cluster}-rw`;
export const readServiceName = (cluster: string): string => `${cluster}-ro`;

export const recordName = (cluster: string): string => `${cluster}.record`;
export const reportsName = (cluster: string): string => `${cluster}.reports`;
export const inputName = (cluster: string): string => `${cluster}.input`;
export const caName = (cluster: string): string => `${cluster}.ca`;
export const agentAccountName = (cluster: string): string => `${cluster}.agent`;
export const memoName = (cluster: string): string => `${cluster}.memo`;
export const budgetName = (cluster: string): string => `${cluster}.budget`;
export const walClaimName = (member: string): string => `${member}-wal`;
export const roleSecretName = (cluster: string, role: string): string => `${cluster}-${role}`;

/** What the operator stamps on objects, so that it compares its intent with its own earlier intent and nothing else. */
export const annotations = {
  intent: "howdah.dev/intent",
  metadata: "howdah.dev/metadata",
  size: "howdah.dev/size",
  walClaim: "howdah.dev/wal-claim",
} as const;
