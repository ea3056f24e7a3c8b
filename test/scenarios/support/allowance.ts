// How many restarts a scenario allows.

export const KINDS = ["pod", "container", "postmaster", "agent"] as const;
export type RestartKind = (typeof KINDS)[number];
export type Restarts = Record<RestartKind, number>;

export interface Allowance {
  restarts: Partial<Restarts>;
  /** It holds for each of these, or for each member if there is none. */
  members: string[];
}

/** The restarts that bring one of each kind with them. */
const CAUSES: Record<RestartKind, RestartKind[]> = {
  pod: ["pod"],
  container: ["pod", "container"],
  postmaster: ["pod", "container", "postmaster"],
  agent: ["pod", "container", "agent"],
};

/** Describes each kind of restart that a member had too many of. */
export function excessOf(member: string, counted: Restarts, allowances: Allowance[]) {
  const own = allowances.filter(({ members }) => members.length === 0 || members.includes(member));
  return KINDS.flatMap((kind) => {
    const counts = own.flatMap(({ restarts }) => CAUSES[kind].map((cause) => restarts[cause] ?? 0));
    const allowed = counts.reduce((sum, count) => sum + count, 0);
    return counted[kind] > allowed ? [`the ${kind} of ${member} (${counted[kind]}×, ${allowed} allowed)`] : [];
  });
}

/** As in "shop-1 pod 1, postmaster 2". What a pod's restart brings with it is left out. */
export function describeRestarts(restarts: Record<string, Restarts>) {
  const members = Object.entries(restarts).flatMap(([member, counted]) => {
    const kinds = KINDS.filter((kind) => counted[kind] > (kind === "pod" ? 0 : counted.pod));
    return kinds.length > 0 ? [`${member} ${kinds.map((kind) => `${kind} ${counted[kind]}`).join(", ")}`] : [];
  });
  return members.join("; ") || "none";
}
