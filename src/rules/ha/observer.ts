import type { Heartbeat } from "../../wire/heartbeat.ts";
import type { Orders } from "../../wire/input.ts";
import type { Position } from "../../wire/position.ts";
import { recordedPrimary, type SyncSet } from "../../wire/record.ts";
import type { StoredState } from "../../wire/stored.ts";
import { isReplicated, unacknowledgedAt } from "./admission.ts";
import type { Step, Task } from "./decision.ts";
import { diskStall } from "./disk-stall.ts";
import { unconfirmedFor } from "./fencing.ts";
import { compare, reaches } from "./lineage.ts";
import { isOutrun } from "./source-repair.ts";
import { NEVER_SEEN, sighted } from "./source.ts";
import { answers, feederIn, isFenced, isHibernating, leads, pendingRebuild, pendingRestart } from "./members.ts";
import { isDeposal, recordIn, succeeds } from "./record.ts";
import { NO_REPLAY, pacesAfter, replayAfter } from "./replay.ts";
import { CHECKPOINT_FRESH_MS } from "./shutdown.ts";
import { isStuck } from "./standby.ts";
import { withDeposalOf } from "./suspicion.ts";
import { isSameSet } from "./sync-set.ts";
import { NEVER, timesAtBirth } from "./times.ts";
import { GRACE_MS, heartbeatInterval, STUCK_AFTER_MS } from "./timing.ts";
import type {
  Feeder,
  Inspection,
  Peer,
  Postgres,
  RecordObject,
  RunningPrimary,
  RunningStandby,
  Sighting,
  View,
} from "./view.ts";

/** Folds events into a view. It does no I/O, so the agent and the simulator share it. */
export class Observer {
  readonly #view: View;
  readonly #peers = new Map<string, Peer>();
  readonly #clock: () => number;
  /** When the known record last changed. A read that began before then may show an older one, and mean nothing. */
  #recordChangedAt = NEVER;
  /** Postgres was started, has not been told to stop, and has not yet answered a query. */
  #awaitingStart = false;
  /** The furthest that this data's WAL has been seen to reach. */
  #mostWal: Position | undefined;
  #lastCommit: string | undefined;

  constructor(start: Pick<View, "self" | "run" | "orders" | "stored" | "unacknowledged">, clock: () => number) {
    this.#clock = clock;
    const now = clock();
    const { self, run, orders, stored, unacknowledged } = start;
    // Every rule reads this object, and V8 does that much faster if the common fields are there from the start.
    this.#view = {
      self,
      run,
      now,
      orders,
      stored,
      unacknowledged,
      postgres: { state: "starting", asStandby: true },
      replay: NO_REPLAY,
      paces: new Map(),
      api: { readAt: NEVER, failedAt: NEVER, inDoubt: true },
      peers: this.#peers,
      source: NEVER_SEEN,
      checkpoints: { lastMs: Infinity, previousMs: Infinity },
      failures: {},
      restartedWhileStuck: false,
      stoppedAsOutrun: false,
      deposals: [],
      times: timesAtBirth(now),
      systemId: undefined,
      route: undefined,
      lineage: undefined,
      inspection: undefined,
      prepared: undefined,
      task: undefined,
      confirmed: undefined,
      leavingSince: undefined,
    };
  }

  /** The view as of now. It must be taken at least once a heartbeat: a longer gap means that the process was paused. */
  view(): Readonly<View> {
    this.#now();
    return this.#view;
  }

  #now(): number {
    const view = this.#view;
    const now = this.#clock();
    if (now - view.now > heartbeatInterval(view.orders) + GRACE_MS) view.times.awake = now;
    return (view.now = now);
  }

  orders(orders: Orders): void {
    const view = this.#view;
    const before = { ...view };
    const now = this.#now();
    this.#keepConfirmation();
    if (orders.members.length !== view.orders.members.length) view.times.resized = now;
    if (orders !== view.orders) view.times.input = now;
    view.orders = orders;
    const [wasFenced, fenced] = [isFenced(before, view.self), isFenced(view, view.self)];
    if ((fenced && !wasFenced) || pendingRebuild(view) !== pendingRebuild(before)) view.times.ordered = now;
    if (pendingRestart(view) && !pendingRestart(before)) view.times.ordered = now;
    if (wasFenced && !fenced) view.times.restart = now;
    if (isHibernating(before) && !isHibernating(view)) {
      view.times.awake = now;
      if (view.postgres.state === "stopped") view.times.coldStart = now;
    }
  }

  twinsSeen(names: string[]): void {
    this.#view.twins = names.length > 0 ? names : undefined;
  }

  replayPointSeen(point: View["replayPoint"]): void {
    this.#view.replayPoint = point;
  }

  sortingChecked(isInDoubt: boolean): void {
    this.#view.sortingInDoubt = isInDoubt;
  }

  /** It has begun to dial its peers. However long its own start took, their silence counts only from here. */
  listening(): void {
    this.#view.times.awake = this.#now();
  }

  leaving(): void {
    this.#view.leavingSince ??= this.#now();
  }

  stored(stored: StoredState): void {
    const now = this.#now();
    const { times, stored: before } = this.#view;
    const [was, is] = [before.record, stored.record];
    this.#keepConfirmation();
    if (is?.epoch !== was?.epoch) {
      times.epoch = now;
      times.confirmed = NEVER;
      this.#view.restartedWhileStuck = false;
      this.#view.prepared = undefined;
    }
    if (is?.epoch !== was?.epoch && is?.lead.kind === "election" && isDeposal(is.lead)) {
      this.#view.deposals = withDeposalOf(this.#view, is.lead.former);
    }
    if (is !== was && JSON.stringify([is?.epoch, is?.lead]) !== JSON.stringify([was?.epoch, was?.lead]))
      times.lead = now;
    if (stored.restarted !== before.restarted) times.restart = now;
    if (!isSameSet(stored.sync, before.sync) || is?.epoch !== was?.epoch) this.#view.confirmed = undefined;
    this.#view.stored = stored;

    // If the next look at Postgres fails, what was seen before it could stream must not pass for its final position.
    const { postgres } = this.#view;
    if (stored.upstream && postgres.state === "standby") this.#view.postgres = { ...postgres, detached: false };
  }

  /** `lastError` is what Postgres last complained of, in case it turns out to have exited. */
  postgres(postgres: Postgres, systemId: string | undefined, lastError = "Postgres exited"): void {
    const now = this.#now();
    const view = this.#view;
    const { times, postgres: before } = view;
    if (postgres.state !== before.state) times.postgres = now;
    if (before.state === "stopped") times.started = times.progress = now;

    if (postgres.state === "stopped") {
      if (this.#awaitingStart) this.failed("start", lastError);
      view.confirmed = undefined;
      times.promoted = NEVER;
    }
    if (postgres.state === "primary" || postgres.state === "standby") {
      this.succeeded("start");
      const wasAdopted = times.started === times.born;
      if (wasAdopted) times.coldStart = NEVER;
    }
    if (postgres.state !== "starting") this.#awaitingStart &&= postgres.state === "stopping";

    if (postgres.state === "primary") this.#primary(postgres, before.state === "primary" ? before : undefined);
    if (postgres.state === "standby") {
      const replays = before.state !== "standby" || postgres.replayed > before.replayed;
      if (postgres.streaming || replays) times.progress = now;
      if (postgres.streaming) view.restartedWhileStuck = false;
      if (postgres.streaming && times.streamed < times.coldStart) times.streamed = now;
      this.#fed(postgres);
    }
    this.#senders(feederIn(postgres), feederIn(before));
    view.replay = replayAfter(view, postgres);
    view.paces = pacesAfter(view, postgres);
    view.postgres = postgres;
    view.systemId = systemId;
  }

  #primary(primary: RunningPrimary, before: RunningPrimary | undefined): void {
    const { times, now, unacknowledged } = this.#view;
    if (unacknowledged !== undefined && isReplicated(this.#view, primary, unacknowledged))
      this.#view.unacknowledged = undefined;
    if (times.promoted === NEVER) times.promoted = now;
    if (before && primary.position.lsn > before.position.lsn) this.probed("flushed");
  }

  #fed({ position, relay }: RunningStandby): void {
    const view = this.#view;
    const source = sighted(view);
    const isLevel = source !== undefined && compare(position, source.position) === 0;
    if (isLevel || compare(position, this.#mostWal ?? position) > 0) view.times.fed = view.now;
    if (!this.#mostWal || reaches(position, this.#mostWal)) this.#mostWal = position;
    if (!relay || relay.lastCommit !== this.#lastCommit) view.times.commit = view.now;
    this.#lastCommit = relay?.lastCommit;
    if (relay) view.lineage = { timeline: position.timeline, history: relay.history };
  }

  #senders(feeder: Feeder | undefined, before: Feeder | undefined): void {
    for (const { member, flushed } of feeder?.senders ?? []) {
      const peer = this.#peers.get(member);
      const earlier = before?.senders.find((sender) => sender.member === member)?.flushed ?? Infinity;
      if (peer && feeder && (flushed >= feeder.position.lsn || flushed > earlier)) peer.progressAt = this.#view.now;
    }
  }

  /** `seen` is absent if the source did not answer. */
  sourceLooked(seen: Sighting | undefined, beganAt: number): void {
    const last = this.#view.source;
    const answersSince = last.seen && beganAt - last.answeredAt < STUCK_AFTER_MS ? last.answersSince : beganAt;
    const [lastSeen, answeredAt] = seen ? [seen, beganAt] : [last.lastSeen, last.answeredAt];
    this.#view.source = { seen, lastSeen, lookedAt: beganAt, answeredAt, answersSince };
  }

  /** What was seen of one source says nothing of another. */
  sourceChanged(): void {
    this.#view.source = NEVER_SEEN;
  }

  archiveLooked(archive: View["archive"]): void {
    this.#view.archive = archive;
  }

  inspected(inspection: Inspection | undefined): void {
    this.#view.inspection = inspection;
  }

  prepared(result: View["prepared"]): void {
    this.#view.prepared = result;
    // Postgres has stopped by plan, which is no reason for another member to take over.
    if (result?.end) this.#view.times.restart = this.#now();
  }

  probed(what: "answered" | "flushed" | "wrote"): void {
    const now = this.#now();
    if (what === "answered" && !answers(this.#view)) this.#view.times.recovered = now;
    if (what === "flushed" && diskStall(this.#view) > 0) this.#view.times.unstalled = now;
    this.#view.times[what] = now;
  }

  /** A new member, a new sync set or a restarted peer has confirmed nothing yet. That must not undo what was known. */
  #keepConfirmation(): void {
    const view = this.#view;
    const { record } = view.stored;
    if (record && recordedPrimary(record) === view.self) view.times.confirmed = view.now - unconfirmedFor(view, record);
  }

  heartbeat(heartbeat: Heartbeat): void {
    const now = this.#now();
    const known = this.#peers.get(heartbeat.member);
    if (known?.heartbeat.clock.run === heartbeat.clock.run && known.heartbeat.clock.at > heartbeat.clock.at) return;
    if (heartbeat.echo?.run !== this.#view.run) this.#keepConfirmation();
    if (heartbeat.ballot && heartbeat.ballot.round !== known?.heartbeat.ballot?.round) this.#view.times.ballot = now;
    this.#peers.set(heartbeat.member, {
      heartbeat,
      firstHeardAt: known?.firstHeardAt ?? now,
      heardAt: now,
      healthyAt: Math.max(known?.healthyAt ?? NEVER, now - (heartbeat.healthAgeMs ?? Infinity)),
      progressAt: known?.progressAt ?? NEVER,
      restartingAt: known?.restartingAt,
    });
  }

  /** Its agent has ended, and this is what its Postgres port says. A refusal is old news if the peer was heard meanwhile. */
  knocked(member: string, beganAt: number, postgres: "accepted" | "refused"): void {
    const peer = this.#peers.get(member);
    if (peer && postgres === "accepted") peer.restartingAt = this.#now();
    else if (peer && peer.heardAt <= beganAt) peer.gone = true;
  }

  route(route: { member: string; version: string } | undefined): void {
    const view = this.#view;
    if (route?.version === view.route?.version) return;
    if (view.route?.member === view.self && route?.member !== view.self) view.times.unrouted = this.#now();
    view.route = route && { ...route, seenAt: this.#now() };
  }

  #isNewer(object: RecordObject | undefined): boolean {
    const [next, known] = [recordIn(object), recordIn(this.#view.api.object)];
    return next !== undefined && known !== undefined && next.home === known.home && succeeds(next, known);
  }

  #isKnown(object: RecordObject | undefined): boolean {
    const known = this.#view.api.object;
    return object?.uid === known?.uid && object?.version === known?.version;
  }

  /** A watch may lag. It is believed when it brings a successor; anything else takes a read. */
  recordWatched(object: RecordObject | undefined): void {
    if (this.#isNewer(object)) {
      this.#view.api.object = object;
      this.#recordChangedAt = this.#now();
    } else if (!this.#isKnown(object)) {
      this.#view.api.inDoubt = true;
    }
  }

  recordRead(object: RecordObject | undefined, beganAt: number): void {
    const { api } = this.#view;
    if (!this.#isKnown(object)) {
      if (beganAt <= this.#recordChangedAt && !this.#isNewer(object)) return;
      api.object = object;
      this.#recordChangedAt = this.#now();
    }
    api.readAt = Math.max(api.readAt, beganAt);
    api.inDoubt = false;
  }

  /** A write that times out may land at any later time, so the last success stops counting as one begins. */
  recordWriting(): void {
    this.#view.api.wroteSerial = undefined;
  }

  recordWritten(object: RecordObject, beganAt: number): void {
    this.#view.api.wroteSerial = object.record?.serial;
    this.recordRead(object, beganAt);
  }

  recordConflict(): void {
    this.#view.api.inDoubt = true;
  }

  apiFailed(): void {
    this.#view.api.inDoubt = true;
    this.#view.api.failedAt = this.#now();
  }

  stepBegins(step: Step): void {
    if (step.kind === "kill" || step.kind === "start")
      this.#view.stoppedAsOutrun = step.kind === "kill" && isOutrun(this.#view);
    if (step.kind === "start") this.#view.unacknowledged = unacknowledgedAt(this.#view, step);
    if (step.kind === "kill" || step.kind === "shutDown") this.#awaitingStart = false;
    if (step.kind === "shutDown" && isStuck(this.#view)) this.#view.restartedWhileStuck = true;
  }

  stepEnded(step: Step): void {
    if (step.kind === "start") this.#awaitingStart = true;
    else this.succeeded(step.kind);
  }

  taskBegins({ kind }: Task): void {
    this.#view.task = kind;
    this.#view.times.task = this.#now();
    if (kind !== "clone" && kind !== "rewind") return;
    this.#view.replay = NO_REPLAY;
    this.#view.inspection = this.#view.lineage = this.#mostWal = undefined;
  }

  /** `error` is absent for a task that succeeded or was cancelled. */
  taskEnded({ kind }: Task, error?: string): void {
    this.#view.task = undefined;
    // A spool that has worked ends in an error too, when its connection does. Only errors at once are failures in a row.
    if (kind === "spool" && this.#now() - this.#view.times.task > GRACE_MS) this.succeeded(kind);
    if (error !== undefined) return this.failed(kind, error);
    this.succeeded(kind);
    if (kind === "checkpoint") this.#checkpointEnded();
    if (kind === "clone") this.succeeded("start");
    if (kind === "clone") this.#view.stoppedAsOutrun = false;
    // Its standbys have heard of its health throughout, and now give Postgres the time to start.
    if (this.#view.postgres.state === "stopped" && leads(this.#view))
      this.#view.times.answered = this.#view.times.flushed = this.#now();
  }

  #checkpointEnded(): void {
    const { times, checkpoints } = this.#view;
    const previousMs = times.task - times.checkpoint <= CHECKPOINT_FRESH_MS ? checkpoints.lastMs : Infinity;
    times.checkpoint = this.#now();
    this.#view.checkpoints = { lastMs: times.checkpoint - times.task, previousMs };
  }

  /** `basis` is the very set that the task was given: one that was changed and changed back has to be confirmed anew. */
  syncConfirmed(basis: SyncSet, floor: Position): void {
    if (basis === this.#view.stored.sync) this.#view.confirmed = { sync: basis, floor };
  }

  failed(kind: (Step | Task)["kind"], message: string): void {
    const count = (this.#view.failures[kind]?.count ?? 0) + 1;
    this.#view.failures[kind] = { count, at: this.#now(), message };
  }

  succeeded(kind: (Step | Task)["kind"]): void {
    this.#view.failures[kind] &&= undefined;
  }
}
