import { setImmediate as settle } from "node:timers/promises";
import type { Clock } from "../../src/drivers/system/clock.ts";

/** Time that passes only when a test says so. */
export class ManualClock implements Clock {
  now = 0;

  readonly #timers = new Set<{ at: number; callback: () => void }>();

  after(ms: number, callback: () => void) {
    const timer = { at: this.now + Math.max(ms, 0), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Fires what falls due in order, and lets promises settle around each. */
  async pass(ms: number) {
    const end = this.now + ms;
    for (;;) {
      await settle();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      this.now = next?.at ?? end;
      if (!next) return;
      this.#timers.delete(next);
      next.callback();
    }
  }
}
