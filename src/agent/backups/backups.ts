// This member's part in backups: a standby keeps the WAL that the stores lack, and the leader brings it to them.
import { readIncarnation } from "../../drivers/pgbackrest/incarnation.ts";
import { clearOutboxes } from "../../drivers/pgbackrest/push.ts";
import { mutex } from "../../drivers/system/mutex.ts";
import { feedingPostgres, isFenced, leader, leadingPostgres, leads, relayingPostgres } from "../../rules/ha/members.ts";
import { noticeOf } from "../../rules/ha/sites.ts";
import type { View } from "../../rules/ha/view.ts";
import { walDirectory } from "../../drivers/postgres/installation.ts";
import { closeSegment } from "../../drivers/postgres/wal/segments.ts";
import { localServer, withSession, type Session } from "../../drivers/postgres/session.ts";
import { readStatus } from "../../drivers/postgres/replication/status.ts";
import { listWal, readHistory } from "../../drivers/postgres/wal/files.ts";
import { keepHolds } from "../../drivers/postgres/wal/holds.ts";
import { withoutWriters } from "../../drivers/postgres/process/writers.ts";
import type { BackupsReport } from "../../wire/backups.ts";
import type { Lsn, Position } from "../../wire/position.ts";
import { within } from "../alarm.ts";
import { log, warn } from "../../drivers/system/log.ts";
import { waitMs } from "../../wire/waits.ts";
import type { Member } from "../member.ts";
import type { Origin } from "./archiver.ts";
import { Assignments } from "./assignments.ts";
import { Term } from "./term.ts";

/** Keeps archiving off the CPU while a change of primary needs it. */
const QUIET_MS = 1000;
const SEAL_PATIENCE_MS = 5000;
/** The next pod cannot serve until this one has ended, and goes on archiving where this one stops. */
const EXIT_PATIENCE_MS = 30_000;

const stopsForGood = (view: View): boolean => view.leavingSince !== undefined || isFenced(view, view.self);

export class Backups {
  /** Postgres has stopped for good, and its last WAL is on its way. */
  draining: Promise<unknown> | undefined;
  /** Every commit lies in the closed segments before this, for as long as Postgres stays stopped. */
  sealedAt: Lsn | undefined;
  readonly assignments: Assignments;

  readonly #member: Member;
  readonly #onNews: () => void;
  #term: { epoch: number; work?: Term } | undefined;
  #beginning: Promise<void> | undefined;
  #drain: AbortController | undefined;
  #flushed: Lsn = 0;
  #holds = new Map<string, Lsn>();
  readonly #inTurn = mutex();

  constructor(member: Member, onNews: () => void) {
    this.#member = member;
    this.#onNews = onNews;
    this.assignments = new Assignments(member);
    clearOutboxes(member.installation).catch((error: unknown) => warn("old links to WAL could not be removed", error));
  }

  /** For the standbys. */
  get cursors(): Record<string, Lsn> | undefined {
    return this.#term?.work?.cursors;
  }

  get report(): BackupsReport | undefined {
    return this.#term?.work?.report(feedingPostgres(this.#member.view)?.oldestWal ?? 0);
  }

  reconcile(): void {
    this.assignments.reconcile();
    const { view, input } = this.#member;
    const { record } = view.stored;
    const primary = feedingPostgres(view);
    // One query that fails makes a running server look as if it were starting, which must not end a long backup.
    const ended = view.postgres.state === "stopping" || view.postgres.state === "stopped";
    if (this.draining && !stopsForGood(view)) this.#drain?.abort();
    if (primary && !this.draining) this.sealedAt = undefined;
    const wanted = leads(view) && record?.lead.kind === "primary" && input.backups !== undefined;
    if (this.#term && (!wanted || this.#term.epoch !== record.epoch || (ended && !this.draining))) {
      this.#term.work?.end();
      this.#term = undefined;
    }
    if (!wanted || !primary || !input.backups) return;
    // What a standby has received may end within a record.
    this.#flushed = relayingPostgres(view)?.replayed ?? primary.position.lsn;
    if (!this.#term && view.now - view.times.promoted > QUIET_MS)
      this.#beginning = this.#begin(record.epoch, primary.position);
    this.#term?.work?.reconcile(input.backups);
  }

  /** What the holds should be is unchanged for as long as this is. */
  holdsOccasion(view: View): string {
    const replayed = view.postgres.state === "standby" ? view.postgres.replayed : Infinity;
    const wanted = [...this.#wantedHolds()].map(([id, lsn = 0]) => [id, lsn, lsn <= replayed]);
    return JSON.stringify([view.times.started, wanted]);
  }

  /** One at a time, as Postgres refuses a second session the use of a slot. */
  keepHolds(): Promise<Map<string, Lsn>> {
    return this.#inTurn(async () => {
      this.#holds = await this.#sql((session) => keepHolds(session, this.#wantedHolds()));
      return this.#holds;
    });
  }

  /**
   * If nobody takes over after `shutDown`, the last segment is first closed, once nothing can commit any more. So
   * the stores get every commit.
   */
  seal(shutDown: () => void): Promise<void> | void {
    const { view, server, input, installation } = this.#member;
    const { record } = view.stored;
    const primary = leadingPostgres(view);
    const { backups } = input;
    if (!backups || !stopsForGood(view) || !primary || record?.lead.kind !== "primary") return shutDown();

    // It may have taken over a moment ago, from a primary that left its last segment to it.
    if (!this.#term) this.#beginning = this.#begin(record.epoch, primary.position);
    const close = async (session: Session): Promise<Lsn> => {
      await this.#beginning;
      this.#term?.work?.reconcile(backups);
      await this.keepHolds();
      server.refuseConnections();
      return withoutWriters(installation, session, async (alone) => {
        // An empty segment is not closed, and the stores would not learn that nothing was committed up to now.
        await session.query("select pg_create_restore_point('howdah stop')");
        const end = await closeSegment(session);
        if (alone) this.sealedAt = end;
        else warn("a Postgres process does not exit, and may commit after the last WAL segment was closed");
        shutDown();
        return end;
      });
    };
    const end = withSession(localServer(installation), close, AbortSignal.timeout(SEAL_PATIENCE_MS)).catch(
      (error: unknown) => {
        warn("the last WAL segment could not be closed", error);
        shutDown();
        return primary.position.lsn;
      },
    );
    const { signal } = (this.#drain = new AbortController());
    const drained = end.then((lsn) => this.#term?.work?.drain(lsn, signal)).catch(() => false);
    this.draining = drained.then((isWhole) => {
      log.info(isWhole ? "every reachable repository has the last WAL" : "the last WAL was not archived");
      this.draining = undefined;
      this.#onNews();
    });
    return end.then(() => undefined);
  }

  /** For a pod that is ending. */
  async finish(): Promise<void> {
    if (this.draining && !(await within(EXIT_PATIENCE_MS, this.draining)))
      log.info("the last WAL was not archived in time");
  }

  #wantedHolds(): Map<string, Lsn | undefined> {
    const { view, input } = this.#member;
    const { record } = view.stored;
    const cursors = this.cursors ?? (record && leader(view, record)?.heartbeat.archived);
    return new Map((input.backups?.destinations ?? []).map(({ id }) => [id, cursors?.[id]]));
  }

  async #begin(epoch: number, { timeline }: Position): Promise<void> {
    const term: { epoch: number; work?: Term } = (this.#term = { epoch });
    try {
      const origin = await this.#origin(timeline);
      if (this.#term !== term) return;
      term.work = new Term(this.#member.installation, {
        origin,
        position: () => this.#flushed,
        sample: () => this.#sample(),
        hold: async (id) => (this.draining ? this.#holds : await this.keepHolds()).get(id) ?? 0,
        closeSegment: () => (origin.standsBy ? Promise.resolve(this.#flushed) : this.#sql(closeSegment)),
        absences: () => this.#member.standing.absences,
        token: () => noticeOf(this.#member.view)?.token,
        patienceMs: () => waitMs(this.#member.view.orders.waits, "stuckWork"),
        standby: () => this.assignments.standby(),
        onNews: this.#onNews,
      });
      this.#onNews();
    } catch (error) {
      warn("archiving cannot begin", error);
      if (this.#term === term) this.#term = undefined;
    }
  }

  async #origin(timeline: number): Promise<Origin> {
    const { installation, server, view, input } = this.#member;
    const directory = walDirectory(installation);
    const [{ id, parent, began }, wal, history] = await Promise.all([
      readIncarnation(installation.data, server.systemId ?? ""),
      listWal(directory),
      readHistory(directory, timeline),
    ]);
    if (!wal || !server.major) throw new Error("its WAL cannot be listed");
    const since = Math.max(began, view.stored.record?.succession?.at ?? 0);
    return {
      format: 1,
      incarnation: id,
      parent,
      since,
      version: server.major,
      segmentSize: wal.segmentSize,
      timeline,
      history,
      writer: input.backups?.writer,
      standsBy: view.stored.record?.standby ? true : undefined,
    };
  }

  async #sample(): Promise<Position | undefined> {
    const status = await this.#sql(readStatus).catch(() => undefined);
    return status?.standby === false ? status.position : undefined;
  }

  #sql<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return withSession({ ...localServer(this.#member.installation), query_timeout: 10_000 }, work);
  }
}
