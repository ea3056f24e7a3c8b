/** Something that the operator cannot mend, and what a person can do about it. */
export interface Stall {
  kind: "stall";
  reason: string;
  cause: string;
  remedy: string;
}

export function stall(reason: string, cause: string, remedy: string): Stall {
  return { kind: "stall", reason, cause, remedy };
}
