type Deadline = { patienceMs: number } | { until: number };

type Terms = Deadline & {
  /** The wait lasts as long as each plan has one with this key, unless it states its own `since`. */
  key: string;
  since?: number;
  /** What happens at the deadline. */
  next: string;
  remedy: string;
};

/** A wait has a deadline and a next step. One that is still found after its deadline becomes a stall. */
export type Wait = Terms & {
  kind: "wait";
  /** Completes "waiting for". */
  what: string;
};

export function waitFor(what: string, terms: Terms): Wait {
  return { kind: "wait", what, ...terms };
}
