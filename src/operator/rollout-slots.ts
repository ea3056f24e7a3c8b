// Which clusters roll out, and which are next. That follows from each one's stored state, so a new operator carries on.
import type { OperatorState } from "../rules/plan/operator-state.ts";
import { SLOT_WAIT, slotEnds } from "../rules/plan/rollout/slot.ts";

export class RolloutSlots {
  readonly #limit: number;
  /** By cluster: when its slot lapses, and since when it has waited for one. */
  readonly #holders = new Map<string, number>();
  readonly #waiters = new Map<string, number>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  note(key: string, state: OperatorState): void {
    this.forget(key);
    const since = state.waits[SLOT_WAIT];
    if (state.turn) this.#holders.set(key, slotEnds(state));
    else if (since !== undefined) this.#waiters.set(key, since);
  }

  forget(key: string): void {
    this.#holders.delete(key);
    this.#waiters.delete(key);
  }

  /** One whose passes fail could not take its slot, and must not keep it from the next. */
  skip(key: string): void {
    this.#waiters.delete(key);
  }

  isFreeFor(key: string, now: number): boolean {
    return this.#waiters.has(key) ? this.next(now).includes(key) : this.#waiters.size < this.#room(now);
  }

  /** Those that may begin: the longest waiting, as many as there is room for. */
  next(now: number): string[] {
    const room = this.#waiters.size > 0 ? this.#room(now) : 0;
    if (room <= 0) return [];
    const line = [...this.#waiters].sort(([a, since], [b, other]) => since - other || (a < b ? -1 : 1));
    return line.slice(0, room).map(([key]) => key);
  }

  count(now: number): { running: number; waiting: number } {
    return { running: [...this.#holders.values()].filter((end) => now < end).length, waiting: this.#waiters.size };
  }

  #room(now: number): number {
    return this.#limit - this.count(now).running;
  }
}
