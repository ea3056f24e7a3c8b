// Carries out the protocol's slow actions, beside the loop.
import type { Task } from "../rules/ha/decision.ts";
import { standbyNames } from "../drivers/postgres/configuration/configuration.ts";
import { clone, type CloneOrder } from "../drivers/postgres/data/clone.ts";
import { holdsData, rewind } from "../drivers/postgres/data/data-directory.ts";
import { checkpoint, localServer, withSession, type Session } from "../drivers/postgres/session.ts";
import { closeSegment } from "../drivers/postgres/wal/segments.ts";
import { slotName } from "../drivers/postgres/replication/slots.ts";
import { connectionTo, loginAt, positionOf, requireRoom } from "../drivers/postgres/replication/source.ts";
import { confirmStandbyNames } from "../drivers/postgres/replication/sync-confirmation.ts";
import { openSnapshot } from "../drivers/postgres/snapshots/volumes.ts";
import { isCurrent } from "../rules/backups/snapshots.ts";
import { relink } from "../drivers/postgres/upgrade/relink.ts";
import { checkpointWatchFor } from "../drivers/postgres/process/checkpointer.ts";
import { progressWatchFor } from "../drivers/postgres/process/tools.ts";
import type { ProgressWatch } from "../drivers/system/progress.ts";
import { ProgressMeter } from "../wire/meter.ts";
import { waitMs } from "../wire/waits.ts";
import type { Problem } from "../wire/report.ts";
import { cutWal, endRecoveryAt } from "../drivers/postgres/wal/cut.ts";
import { REPLICA_HOLDS } from "../drivers/postgres/wal/holds.ts";
import { keepDroppedWal } from "../drivers/postgres/wal/dropped.ts";
import { planCopy } from "./standby-cluster/copy.ts";
import { Obstacle } from "./standby-cluster/fitness.ts";
import { prepareOffline, prepareOnline } from "./standby-cluster/prepare.ts";
import { planSeeding } from "./standby-cluster/seed.ts";
import { SOURCE, SOURCE_BACKUPS, type StoredState } from "../wire/stored.ts";
import { Bootstrap } from "./bootstrap.ts";
import { isRepetition, log, messageOf, warn } from "../drivers/system/log.ts";
import type { Member } from "./member.ts";
import { attachmentKey } from "./settings.ts";

type Repair = Extract<Task, { before: unknown }>;
type Copying = Extract<Task, { kind: "clone" | "rewind" }>;
type Work = (signal: AbortSignal) => Promise<void>;

/** A repair that is cut short is followed by a clone, which asks no questions. */
const dropsWal = (task: Task): task is Copying & Required<Pick<Copying, "drops">> => "drops" in task && !!task.drops;

export class Tasks {
  /** How far the task that runs is. */
  readonly meter = new ProgressMeter();
  readonly bootstrap = new Bootstrap(this.meter, () => this.#onNews());

  /** Why the last try at a copy of the source was not begun. */
  obstacle: Problem | undefined;

  readonly #member: Member;
  readonly #onNews: () => void;
  readonly #watch: ProgressWatch;
  readonly #checkpoints: ProgressWatch;
  #running: { controller: AbortController; done: Promise<void> } | undefined;

  constructor(member: Member, onNews: () => void) {
    this.#member = member;
    this.#onNews = onNews;
    this.#watch = progressWatchFor(member.installation);
    this.#checkpoints = checkpointWatchFor(member.installation.data);
  }

  /** Returns once a repair's mark is on disk, so that the next decision sees it. WAL that it drops is kept before that. */
  async begin(task: Task): Promise<void> {
    const { observer, view } = this.#member;
    const before = view.stored;
    if ("before" in task && !dropsWal(task)) await this.#member.store(task.before);

    const controller = new AbortController();
    const { signal } = controller;
    const began = performance.now();
    const finish = (error?: string): void => {
      const outcome = signal.aborted ? "was cancelled" : error === undefined ? "is done" : `failed: ${error}`;
      log[error === undefined ? "info" : "warn"](
        { ms: Math.round(performance.now() - began) },
        `${task.kind} ${outcome}`,
      );
      this.#running = undefined;
      this.meter.clear();
      observer.taskEnded(task, error);
      this.#onNews();
    };
    observer.taskBegins(task);
    const done = this.#perform(task, before, signal).then(
      () => finish(),
      (error: unknown) => finish(signal.aborted ? undefined : messageOf(error)),
    );
    this.#running = { controller, done };
  }

  async cancel(): Promise<void> {
    this.#running?.controller.abort();
    await this.#running?.done;
  }

  async #perform(task: Task, before: StoredState, signal: AbortSignal): Promise<void> {
    const member = this.#member;
    const { installation, input } = member;
    switch (task.kind) {
      case "checkpoint":
        return this.#whileCheckpointing(async (session) => {
          await checkpoint(session);
          if (task.closesSegment) await closeSegment(session);
        }, signal);
      case "confirmSync": {
        const names = standbyNames(task.sync);
        const floor = await this.#whileCheckpointing(
          (session) => confirmStandbyNames(session, names, task.fromNone),
          signal,
        );
        return member.observer.syncConfirmed(task.sync, floor);
      }
      case "samplePrimary": {
        const { timeline } = task;
        const until = await positionOf(installation, member.source(task.source), { tls: input.tls, timeline, signal });
        return member.store({ probation: { timeline, until } });
      }
      case "spool":
        return this.#spool(task, signal);
      case "cut": {
        const { stop } = task;
        const end: Work = (watched) => endRecoveryAt(installation, stop.lsn ?? 0, watched);
        await member.server.rewrite(() => this.#whileAdvancing(end, signal));
        return member.store({ stop: { ...stop, phase: "cut" } });
      }
      case "prepare": {
        if (!task.offline) return prepareOnline(member, signal);
        const watch = (work: Work): Promise<void> => this.#whileAdvancing(work, signal);
        return prepareOffline(member, task, watch, (bytes) => this.meter.note("recovery", bytes));
      }
      default:
        return this.#repair(task, before, signal);
    }
  }

  /** A checkpoint may take many minutes, and is waited for as long as it writes. */
  #whileCheckpointing<T>(work: (session: Session) => Promise<T>, signal: AbortSignal): Promise<T> {
    const { installation, view } = this.#member;
    const patienceMs = waitMs(view.orders.waits, "stuckCheckpoint");
    return this.#checkpoints.run(
      (watched) => withSession(localServer(installation), work, watched),
      patienceMs,
      signal,
    );
  }

  #spool({ source, from, lineage }: Extract<Task, { kind: "spool" }>, signal: AbortSignal): Promise<void> {
    const { installation, input, view, server } = this.#member;
    const key = attachmentKey(installation, { epoch: view.stored.record?.epoch, member: source });
    const connection = connectionTo(installation, this.#member.source(source), {
      name: view.self,
      tls: input.tls,
      key,
    });
    const slot = view.orders.replica ? undefined : slotName(view.self, source);
    return server.spool({ connection, slot, from: from.lsn, lineage }, signal);
  }

  #whileAdvancing(work: Work, signal: AbortSignal): Promise<void> {
    return this.#watch.run(work, waitMs(this.#member.view.orders.waits, "stuckWork"), signal);
  }

  async #repair(task: Repair, before: StoredState, signal: AbortSignal): Promise<void> {
    const member = this.#member;
    if (dropsWal(task)) {
      await keepDroppedWal(member.installation, task.drops);
      signal.throwIfAborted();
      await member.store(task.before);
    }
    const work = await this.#plan(task, before, signal).catch(async (error: unknown) => {
      this.obstacle = error instanceof Obstacle ? error.problem : undefined;
      // Nothing was touched, so the data is as good as it was.
      await member.store({ repair: before.repair, probation: before.probation, rebuilding: before.rebuilding });
      throw error;
    });
    this.obstacle = undefined;
    await member.server.rewrite(() => this.#whileAdvancing(work, signal));
    await Promise.all([
      member.userConfig.load(member.input.postgres),
      member.reviewSorting(),
      member.readIncarnation(),
    ]);
    await member.store({ repair: undefined });
  }

  /** Checks all that can be checked, and answers with the work that changes the data. */
  async #plan(task: Repair, before: StoredState, signal: AbortSignal): Promise<Work> {
    if (task.kind !== "initdb" && [SOURCE, SOURCE_BACKUPS].includes(task.source))
      return this.#planCopy(task, before, signal);
    await this.#check(task, before, signal);
    return (watched) => this.#rewrite(task, watched);
  }

  async #planCopy(
    { kind, source: from, before: { probation } }: Copying,
    before: StoredState,
    signal: AbortSignal,
  ): Promise<Work> {
    const { installation, input, view, sourceWatch } = this.#member;
    if (!before.record && !before.repair && (await holdsData(installation))) {
      const remedy = `delete PVC ${view.self} and its pod`;
      throw new Obstacle("its volume has data of its own, and Howdah never copies over data", remedy);
    }
    await this.#member.makeRoom();
    const [{ source }, { postgres, follow }] = [sourceWatch, input];
    if (from === SOURCE_BACKUPS && follow?.repository) {
      const order = { installation, postgres, repository: follow.repository, meter: this.meter };
      return planSeeding({ ...order, systemId: before.record?.systemId }, signal);
    }
    if (!source) throw new Error("it has no source");
    const expected = {
      version: input.postgres.version,
      timeline: probation?.timeline,
      systemId: before.record?.systemId,
    };
    const copy = await planCopy({ kind, installation, source, expected }, signal);
    return (watched) => copy(watched, (work) => (bytes) => this.meter.note(work, bytes));
  }

  async #check(task: Repair, before: StoredState, signal: AbortSignal): Promise<void> {
    const { installation, input, view } = this.#member;
    if (task.kind !== "initdb") {
      const timeline = view.stored.record?.timeline ?? 0;
      const source = this.#member.source(task.source);
      await positionOf(installation, source, { tls: input.tls, timeline, signal });
      if (task.kind === "rewind") await requireRoom(installation, source, { tls: input.tls, signal });
      await this.#member.makeRoom();
    } else if (before.repair !== "initdb" && (await holdsData(installation))) {
      throw new Error(`${installation.data} is not empty, and Howdah never initialises over data`);
    }
  }

  async #rewrite(task: Repair, signal: AbortSignal): Promise<void> {
    const { installation, input, view } = this.#member;
    if (task.kind === "initdb") return this.bootstrap.fill(installation, () => this.#member.input, signal);

    // Its files are as they were, so there is nothing to catch up with.
    if (task.fork && (await cutWal(installation, task.fork.lsn))) return this.#member.store({ probation: undefined });

    // Under the member's own name, a WAL stream would acknowledge commits.
    const name = `${task.kind} ${view.self}`;
    const primary = this.#member.source(task.source);
    const connection = connectionTo(installation, primary, { name, tls: input.tls });
    if (task.kind === "rewind")
      return rewind(installation, connection, signal, (bytes) => this.meter.note("rewind", bytes));

    // Otherwise the clone goes on from the snapshot's files, and fetches what differs.
    const snapshot = await openSnapshot(installation, { keepsHolds: !view.orders.replica });
    if (snapshot && isCurrent(snapshot, view.stored.record))
      return log.info(`this member starts from snapshot ${snapshot.id}, and copies nothing`);

    const isRelinked = await relink(installation, loginAt(installation, primary, input.tls), signal).catch(
      (error: unknown) => warn("this member's copy from before the upgrade cannot be used", error),
    );
    if (isRelinked) return log.info("this member reuses the tables of its copy from before the upgrade");

    const from = this.#member.source(task.from ?? task.source);
    const slot = view.orders.replica ? REPLICA_HOLDS.nameOf(view.self) : slotName(view.self, task.source);
    const order: CloneOrder = {
      name,
      source: loginAt(installation, from, input.tls),
      member: { name: from.member, timeline: view.stored.record?.timeline ?? 0 },
      slot: { name: slot, server: loginAt(installation, primary, input.tls) },
      fallback: { connection, slot },
      onBytes: (bytes) => this.meter.note("clone", bytes),
      onNote: (message) => isRepetition(message) || log.info(`clone: ${message}`),
    };
    return clone(installation, order, signal);
  }
}
