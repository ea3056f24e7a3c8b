// Which wait is worth telling of, and since when it has lasted.
import type { Decision, Outlook } from "../rules/ha/decision.ts";

/** A shorter wait is part of working. */
const NOTEWORTHY_MS = 1500;
const REMEMBERED = 32;

export interface Wait {
  what: string;
  outlook: Outlook;
  since: Date;
}

/** A wait that comes back after each failed try keeps its first date, so that patience with it does run out. */
export class Waits {
  noteworthy: Wait | undefined;

  readonly #firstSeen = new Map<string, { at: number; since: Date }>();
  #current: { what: string; at: number } | undefined;

  /** Answers with how long `decision` has been waiting without a break. */
  note(decision: Decision, now: number, date: Date): number {
    if (decision.kind === "rest" || this.#firstSeen.size > REMEMBERED) this.#firstSeen.clear();
    if (decision.kind === "rest") this.noteworthy = undefined;
    if (decision.kind !== "wait") {
      this.#current = undefined;
      return 0;
    }

    const { reason: what, outlook } = decision;
    const first = this.#firstSeen.get(what) ?? { at: now, since: date };
    this.#firstSeen.set(what, first);
    if (this.#current?.what !== what) this.#current = { what, at: now };
    const unbroken = now - this.#current.at;
    if (unbroken >= NOTEWORTHY_MS) this.noteworthy = { what, outlook, since: first.since };
    return unbroken;
  }
}
