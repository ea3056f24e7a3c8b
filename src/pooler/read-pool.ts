// Keeps a second PgBouncer on one of the standbys that take readers.
import { Bouncer, DRAIN_POLL_MS, steering } from "../drivers/pgbouncer/bouncer.ts";
import { filesFor, type Own } from "../drivers/pgbouncer/configuration.ts";
import { log } from "../drivers/system/log.ts";
import { knock } from "../drivers/system/ports.ts";
import { ports } from "../wire/pod.ts";
import type { Notice, PoolerInput } from "../wire/pooler.ts";
import { afterWord, holdsForMs, NO_STANDBYS, standbyFor, type Standbys } from "./standbys.ts";

/** How often a pod that is not at its own standby looks whether it can move there. */
const MOVE_POLL_MS = 5000;

export interface ReadPoolHooks {
  input: () => PoolerInput;
  /** No transaction is left on the standby that asked for this pause. */
  onDrained: (pause: string) => void;
  onExit: (how: string) => void;
}

/** Once it runs, it runs for as long as the pod does. When the spec no longer asks for it, it leads nowhere. */
export class ReadPool {
  standbys: Standbys = NO_STANDBYS;
  readonly bouncer: Bouncer;

  readonly #own: Own;
  readonly #hooks: ReadPoolHooks;
  /** By address: the standbys that wait to stop, and those whose node answers nothing. */
  readonly #pauses = new Map<string, string>();
  readonly #dead = new Set<string>();
  readonly #heard = new Set<string>();
  #host: string | undefined;
  readonly #steering = steering(() => this.#follow());

  constructor(own: Own, hooks: ReadPoolHooks) {
    this.#own = own;
    this.#hooks = hooks;
    this.bouncer = new Bouncer("ro", filesFor("ro", hooks.input(), undefined, own), { onExit: hooks.onExit });
  }

  update(): void {
    this.#steering.wake();
  }

  hear(from: string, notice: Notice): void {
    this.#heard.add(from);
    const pause = notice.reads?.pause;
    // A round begins the moment that it is woken, and must know that the standby waits for it.
    if (pause !== undefined) this.#pauses.set(from, pause);
    this.#take(from, notice);
    if (pause !== undefined) this.#steering.wake();
  }

  /** Postgres outlives its agent, so the queries there are ended only if its host has fallen silent too. */
  async lose(address: string): Promise<void> {
    if (!this.#heard.delete(address)) return;
    this.#take(address, undefined);
    if ((await knock(address, ports.postgres)) !== "silent") return;
    this.#dead.add(address);
    this.#steering.wake();
  }

  #take(from: string, notice: Notice | undefined): void {
    const before = this.standbys;
    this.standbys = afterWord(before, from, notice, performance.now());
    if (this.standbys !== before) this.#steering.wake();
  }

  async #follow(): Promise<number | void> {
    const { bouncer } = this;
    const input = this.#hooks.input();
    const standbys = input.readOnly ? this.standbys : NO_STANDBYS;
    const [pauses, dead] = [[...this.#pauses], [...this.#dead]];
    const own = standbyFor(standbys, input.peers?.find(({ pod }) => pod === this.#own.pod)?.rank ?? 0);
    // A cancel goes to the present host, so one for a session that stayed behind would be lost.
    const stays =
      this.#host !== undefined &&
      own !== this.#host &&
      standbys.open.includes(this.#host) &&
      (await bouncer.workAt(this.#host)).sessions;
    const holdMs = holdsForMs(standbys, performance.now());
    if (holdMs > 0) await bouncer.pause({ gently: pauses.length > 0 });
    else {
      const host = stays ? this.#host : own;
      if (host === undefined) await bouncer.dropWaiting();
      // PgBouncer closes each connection to the former host as soon as its client has let go of it.
      await bouncer.configure(filesFor("ro", input, host, this.#own));
      if (host !== this.#host) log.info(`readers go to ${host ?? "no standby"}`);
      this.#host = host;
      await bouncer.resume({ elsewhere: false });
    }

    for (const address of dead) {
      if (!this.#heard.has(address)) await bouncer.dropClientsOf(address);
      this.#dead.delete(address);
    }
    for (const [address, pause] of pauses) {
      const isOver = standbys.open.includes(address) || !this.#heard.has(address);
      if (!isOver && (await bouncer.workAt(address)).transactions) continue;
      this.#pauses.delete(address);
      this.#hooks.onDrained(pause);
    }
    if (this.#pauses.size > 0) return DRAIN_POLL_MS;
    return stays ? MOVE_POLL_MS : holdMs || undefined;
  }
}
