// One life of a server, from its start to its end: what is learnt of it is void for the next.
import type { Postgres, RunningPrimary, RunningStandby } from "../ha/view.ts";
import type { Lsn, Position } from "../wire/position.ts";
import { readControl, readRecoveryNeeds } from "./control.ts";
import { walDirectory, type Installation } from "./installation.ts";
import type { Monitor } from "./monitor.ts";
import { isOutgrown } from "./pending-restart.ts";
import type { Postmaster } from "./postmaster.ts";
import { signal } from "./processes.ts";
import { keepSlots } from "./slots.ts";
import { readStatus, walReceivers, type Status, type WalSender } from "./status.ts";
import { fillHistories, listWal, readHistory } from "./wal-files.ts";
import { readPosition } from "./wal-position.ts";

/** What the configuration in force means for a running server. */
export interface Intent {
  /** When false, no WAL receiver can connect any more, though one that did may still run. */
  attached: boolean;
  slots: string[];
}

export interface Surroundings {
  installation: Installation;
  postmaster: Postmaster;
  monitor: Monitor;
  warn(message: string, error?: unknown): void;
  /** A promotion replayed less than was promised. The data must not be trusted again. */
  onShortPromotion(): Promise<void>;
}

const HOUSEKEEPING_MS = 5000;
/** Recovery can sleep through a promotion or a new upstream. A reload wakes it. */
const NUDGE_MS = 30;
/** A standby that does not confirm the last WAL would hold the postmaster until `wal_sender_timeout`. */
const LINGER_MS = 1000;

export class Life {
  /** WAL was whole up to here. */
  known: Lsn | undefined;

  readonly #around: Surroundings;
  #status: Status | undefined;
  #position: Position | undefined;
  #final: Position | undefined;
  #promotion: { from: Position; timeline: number } | undefined;
  #nudgedAt = -Infinity;
  #stopping = false;
  #end: { position: Position; at: number } | undefined;
  #checkpointed = false;
  #oldestWal = 0;
  #kept = { slots: "", at: -Infinity };

  constructor(surroundings: Surroundings) {
    this.#around = surroundings;
  }

  get senders(): WalSender[] {
    return this.#status?.standby === false ? this.#status.senders : [];
  }

  /** A fast shutdown. */
  stop(): void {
    this.#stopping = true;
    this.#around.monitor.close();
    this.#around.postmaster.signal("SIGINT");
  }

  async promote(from: Position, timeline: number): Promise<void> {
    const { installation, postmaster } = this.#around;
    await fillHistories(walDirectory(installation), from.timeline, timeline - 1);
    await postmaster.promote();
    this.#promotion = { from, timeline };
    this.#nudgedAt = performance.now();
  }

  async look(intent: Intent): Promise<Postgres> {
    const { postmaster, monitor } = this.#around;
    const phase = this.#stopping ? "stopping" : await postmaster.phase();
    if (phase === undefined && this.#status) return this.#abort("its lock file was removed");
    if (phase === "stopping") return this.#lookAtShutdown();

    const status = phase === "ready" ? await monitor.use(readStatus).catch(() => undefined) : undefined;
    if (!status) return { state: "starting", asStandby: !this.#promotion && (await postmaster.isStandby()) };
    this.#status = status;
    this.known = status.standby ? status.received : status.position.lsn;

    // Slots are made while a promotion is under way, and not before it, where they would add to the outage.
    const awaitsPromotion = status.standby && !this.#promotion && intent.slots.length > 0;
    if (!awaitsPromotion) await this.#keepHouse(intent.slots);
    if (!status.standby) return this.#lookAtPrimary(status);
    return this.#promotion ? this.#nudge() : this.#lookAtStandby(status, intent);
  }

  #nudge(): Postgres {
    if (performance.now() - this.#nudgedAt > NUDGE_MS) {
      this.#nudgedAt = performance.now();
      this.#around.postmaster.signal("SIGHUP");
    }
    return { state: "starting", asStandby: false };
  }

  async #lookAtPrimary({ position, senders }: Status & { standby: false }): Promise<RunningPrimary | Postgres> {
    const { installation } = this.#around;
    if (this.#promotion?.timeline === position.timeline) {
      const fork = (await readHistory(walDirectory(installation), position.timeline)).at(-1);
      if (!fork || fork.lsn < this.#promotion.from.lsn) {
        await this.#around.onShortPromotion();
        return this.#abort("it could not replay all the WAL that it had reported");
      }
    }
    this.#promotion = undefined;
    this.#checkpointed ||= (await readControl(installation.data))?.checkpoint.timeline === position.timeline;
    return { state: "primary", position, senders, oldestWal: this.#oldestWal, checkpointed: this.#checkpointed };
  }

  async #lookAtStandby(status: Status & { standby: true }, { attached }: Intent): Promise<RunningStandby | Postgres> {
    const { installation, monitor } = this.#around;
    const { received, replayed, streamingOn } = status;
    if (attached) this.#final = undefined;
    else if (!this.#final) {
      const receivers = await monitor.use(walReceivers);
      for (const pid of receivers) signal(pid, "SIGTERM");
      if (receivers.length === 0) return this.#settle(status);
    }

    if (streamingOn !== undefined) this.#position = { timeline: streamingOn, lsn: received };
    else if (!this.#position || this.#position.lsn < received) {
      this.#position = await readPosition(installation.data, received);
    }
    const position = this.#final ?? this.#position;
    if (!position) return { state: "starting", asStandby: true };
    const streaming = attached && streamingOn !== undefined;
    return { state: "standby", position, detached: this.#final !== undefined, streaming, replayed };
  }

  /** The last receiver is gone, so what is on disk now is all that there will be. */
  async #settle({ received, replayed }: Status & { standby: true }): Promise<Postgres> {
    const { installation } = this.#around;
    const [position, wal] = await Promise.all([
      readPosition(installation.data, received),
      listWal(walDirectory(installation)),
    ]);
    if (!position) return this.#abort("its WAL cannot be read");
    // Recovery may have made that timeline its target, and would then refuse every other. A start forgets it.
    if ((wal?.histories[0] ?? 0) > position.timeline) return this.#abort("it is headed for an abandoned timeline");
    this.#final = this.#position = position;
    return { state: "standby", position, detached: true, streaming: false, replayed };
  }

  async #lookAtShutdown(): Promise<Postgres> {
    const { installation, postmaster } = this.#around;
    // A smart shutdown that somebody asked for would refuse clients for as long as one stays connected.
    if (!this.#stopping) this.stop();
    if (!this.#end && this.#status?.standby === false && (await readControl(installation.data))?.shutDown) {
      const position = await readPosition(installation.data);
      this.#end = position && { position, at: performance.now() };
    }
    if (this.#end && performance.now() - this.#end.at > LINGER_MS) postmaster.signal("SIGQUIT");
    return { state: "stopping", end: this.#end?.position };
  }

  async #keepHouse(slots: string[]): Promise<void> {
    const { installation, monitor } = this.#around;
    if (this.#kept.slots === slots.join() && performance.now() - this.#kept.at < HOUSEKEEPING_MS) return;
    this.#kept = { slots: slots.join(), at: performance.now() };
    try {
      await monitor.use((session) => keepSlots(session, slots));
      if (slots.length > 0) this.#oldestWal = (await listWal(walDirectory(installation)))?.oldest ?? 0;
      const limits = async (): Promise<Record<string, number>> => (await readRecoveryNeeds(installation)).limits;
      if (slots.length === 0 && (await monitor.use((session) => isOutgrown(session, limits)))) {
        this.#around.warn("Postgres restarts, because it cannot replay with lower limits than the primary has");
        this.stop();
      }
    } catch (error) {
      this.#around.warn("the replication slots could not be brought up to date", error);
    }
  }

  #abort(why: string): Postgres {
    this.#around.warn(`Postgres is stopped, because ${why}`);
    this.#stopping = true;
    void this.#around.postmaster.kill();
    return { state: "stopping" };
  }
}
