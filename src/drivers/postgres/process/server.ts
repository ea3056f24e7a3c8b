// One PostgreSQL server, as the failover protocol sees and drives it.
import type { Postgres } from "../../../rules/ha/view.ts";
import { mutex } from "../../system/mutex.ts";
import { oneAtATime } from "../../system/one-at-a-time.ts";
import type { Position } from "../../../wire/position.ts";
import { readControl, readMajorVersion, readRecoveryNeeds, type Control, type RecoveryNeeds } from "../data/control.ts";
import { walDirectory, type Installation } from "../installation.ts";
import { PostmasterRun, type Intent, type RunContext } from "./postmaster-run.ts";
import { Monitor } from "./monitor.ts";
import { Postmaster } from "./postmaster.ts";
import { signal } from "../../system/processes.ts";
import { Spooler, type SpoolSource } from "../replication/spooler.ts";
import type { Session } from "../session.ts";
import { markFormerSlots } from "../twins/marks.ts";
import { fillHistories, forgetTimelinesAbove, listWal } from "../wal/files.ts";
import { dropInbox } from "../wal/inbox.ts";
import { readPosition } from "../wal/position.ts";

const LAST_WORD_MS = 30;

export interface ServerEvents extends Pick<RunContext, "warn" | "onShortPromotion"> {
  /** `state` was set, perhaps to what it was. */
  onState(): void;
  /** Another look would show news. */
  onStir(): void;
}

export interface Start {
  as: "primary" | "standby" | "winner";
  position: Position;
  log: string;
  /** The last chance to write the configuration. */
  prepare: (needs: RecoveryNeeds) => void;
}

/**
 * `state` may lag behind the server, but never behind an action: each sets it at once, and voids any look that is
 * under way. So a slow disk or query can delay a decision, and cannot mislead one.
 */
export class Server {
  state: Postgres = { state: "starting", asStandby: true };
  /** Of the data directory, if there is one. */
  systemId: string | undefined;
  major: number | undefined;

  readonly #events: ServerEvents;
  readonly #around: RunContext;
  readonly #inTurn = mutex();
  #run: PostmasterRun;
  #intent: Intent = { attached: true, generation: 0, slots: [], hurries: false };
  #actions = 0;
  /** A stopped server is inspected once, and a directory that is being rewritten not at all. */
  #settled = false;

  constructor(installation: Installation, events: ServerEvents) {
    this.#events = events;
    const stir = (): void => events.onStir();
    const [postmaster, monitor] = [new Postmaster(installation, stir), new Monitor(installation, stir)];
    this.#around = { ...events, installation, postmaster, monitor, spooler: new Spooler(installation) };
    this.#run = new PostmasterRun(this.#around);
  }

  /** Why the running server refuses the agent's connection, if it does. */
  get refusal(): string | undefined {
    return this.state.state === "starting" ? this.#run.refusal : undefined;
  }

  /** The same, however briefly. */
  get isRefusing(): boolean {
    return this.state.state === "starting" && this.#run.isRefusing;
  }

  get isAlive(): boolean {
    return this.#around.postmaster.alive;
  }

  /** The postmaster's. */
  get pid(): number | undefined {
    return this.#around.postmaster.pid;
  }

  async adopt(): Promise<void> {
    await this.#around.postmaster.adopt();
    await this.#identify();
  }

  /** Brings `state` up to date. It may take long, and never fails. */
  refresh(): Promise<void> {
    const { state } = this.state;
    const hasDied = state !== "stopped" && state !== "stopping" && !this.#around.postmaster.alive;
    const crashed = hasDied && this.#run.hasServed;
    if (hasDied) this.#ending({ crashed });
    const looked = this.#lookUntilCurrent();
    // The look waits for its children to end, and reads its WAL. An election need not.
    return crashed ? Promise.resolve() : looked;
  }

  /** To be called once the configuration files say the same. */
  intend(intent: Omit<Intent, "generation">): void {
    const changed = intent.attached !== this.#intent.attached;
    this.#intent = { ...intent, generation: this.#intent.generation + Number(changed) };
    if (changed) this.#act(this.state.state === "standby" ? { ...this.state, detached: false } : this.state);
  }

  /** Uses the connection that stays open, which watches the server: `work` must be quick. Callers take turns. */
  inOpenSession<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.#inTurn(() => this.#around.monitor.use(work));
  }

  reload(): void {
    // Until it has set its handlers, which it does before it writes its lock file, SIGHUP would end a postmaster.
    void this.#whenListening().then(() => this.#around.postmaster.signal("SIGHUP"));
  }

  async start({ as, position, log, prepare }: Start): Promise<void> {
    const { installation, postmaster } = this.#around;
    try {
      const needs = await readRecoveryNeeds(installation);
      const timeline = Math.max(position.timeline, needs.timeline);
      await forgetTimelinesAbove(walDirectory(installation), timeline);
      await fillHistories(walDirectory(installation), timeline, timeline);
      if (as !== "primary") await markFormerSlots(installation);
      prepare(needs);
      // The placeholders that a promotion writes must not become the target of a recovery that is only beginning.
      const overrides = as === "winner" ? { recovery_target_timeline: timeline } : undefined;
      await postmaster.start({ major: this.major ?? 0, standby: as !== "primary", log, overrides: { ...overrides } });
    } finally {
      this.#settled = false;
    }
    this.#run = new PostmasterRun(this.#around, as === "primary" ? undefined : position);
    this.#act({ state: "starting", asStandby: as !== "primary" });
  }

  /** Receives in the place of Postgres's own receiver, until `signal` or the end of Postgres. */
  async spool(source: SpoolSource, signal: AbortSignal): Promise<void> {
    const { postmaster, spooler } = this.#around;
    // Once Postgres has ended, its position may be read at any moment, and is final.
    if (!postmaster.alive || !this.#intent.attached) return;
    try {
      await spooler.receive(source, signal);
    } finally {
      // The slot is free. This wakes recovery from its sleep between two tries.
      if (signal.aborted) this.reload();
    }
  }

  /** The beginning of a shutdown, which `shutDown` must finish. */
  refuseConnections(): void {
    this.#run.refuseConnections();
  }

  /** A fast shutdown waits for every WAL sender, so those to anyone but `spare` are ended. */
  shutDown(spare: string[]): void {
    const others = this.#run.senders.filter(({ member }) => !spare.includes(member));
    const end = (): void => others.forEach(({ pid }) => signal(pid, "SIGTERM"));
    end();
    // One whose peer has stopped reading blocks on its last message, until a second signal makes it give that up.
    if (others.length > 0) setTimeout(end, LAST_WORD_MS).unref();
    this.#run.stop();
    this.#ending();
  }

  async kill(): Promise<void> {
    if (this.state.state === "stopped") return;
    // Reading a long WAL is part of stopping, and must not begin anew each time that patience runs out.
    if (this.state.state !== "stopping") this.#ending();
    if (!(await this.#around.postmaster.kill())) throw new Error("its processes wait for the disk, and do not exit");
    this.#around.monitor.close();
    await this.refresh();
  }

  async promote(from: Position, timeline: number): Promise<void> {
    await this.#whenListening();
    await this.#run.promote(from, timeline);
    if (this.state.state === "standby" || this.state.state === "starting")
      this.#act({ state: "starting", asStandby: false });
  }

  /** Keeps its eyes off the data directory while `work` rewrites it. */
  async rewrite(work: () => Promise<void>): Promise<void> {
    this.#settled = true;
    this.#act({ state: "stopped" });
    try {
      await work();
      await this.#around.spooler.discard();
    } finally {
      this.#run = new PostmasterRun(this.#around);
      this.#settled = false;
      this.#act({ state: "stopped" });
      await this.refresh();
    }
  }

  #act(state: Postgres): void {
    this.#actions++;
    this.#settled &&= state.state === "stopped";
    this.state = state;
    this.#events.onState();
  }

  #ending(how?: { crashed: boolean }): void {
    this.#around.monitor.close();
    this.#act({ state: "stopping", ...how });
  }

  async #whenListening(): Promise<void> {
    const { postmaster } = this.#around;
    while (this.state.state === "starting" && postmaster.alive && !(await postmaster.phase().catch(() => "failed"))) {
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  }

  readonly #lookUntilCurrent = oneAtATime(async (): Promise<void> => {
    while (!this.#settled) {
      const actions = this.#actions;
      const state = await this.#look().catch((error: unknown) => this.#events.warn("Postgres cannot be seen", error));
      if (actions !== this.#actions) continue;
      if (!state) return;
      this.#settled = state.state === "stopped" && state.position !== undefined;
      this.state = state;
      return this.#events.onState();
    }
  });

  async #look(): Promise<Postgres> {
    const { installation, postmaster, spooler } = this.#around;
    if (postmaster.alive) {
      const state = await this.#run.look(this.#intent);
      return this.state.state === "stopping" && state.state !== "stopping" ? this.state : state;
    }
    // The children of a postmaster that was killed can go on writing for a while.
    if (!(await postmaster.kill())) return { state: "stopping" };
    const control = await this.#identify();
    await dropInbox(installation);
    this.#run.known = await spooler.drain(this.#run.known);
    const position = await readPosition(installation.data, this.#run.known).catch((error: unknown) =>
      this.#events.warn("its WAL cannot be read", error),
    );
    const wal = await listWal(walDirectory(installation)).catch(() => undefined);
    return { state: "stopped", position: position ?? undefined, recoversFrom: control?.redo, oldestWal: wal?.oldest };
  }

  async #identify(): Promise<Control | undefined> {
    const { data } = this.#around.installation;
    const [control, major] = await Promise.all([readControl(data), readMajorVersion(data)]);
    this.systemId = major === undefined ? undefined : control?.systemId;
    this.major = major;
    return control;
  }
}
