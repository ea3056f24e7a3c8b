// Brings WAL from the source's repository to a standby leader, whenever that does not stream.
import { join } from "node:path";
import { fetchFile, fetchSegments } from "../../drivers/pgbackrest/fetch.ts";
import { StoreError } from "../../drivers/pgbackrest/failure.ts";
import { firstIncarnation, readIncarnation } from "../../drivers/pgbackrest/incarnation.ts";
import { PgBackRest } from "../../drivers/pgbackrest/pgbackrest.ts";
import { surveyAll } from "../../drivers/pgbackrest/restore.ts";
import { fetchTail } from "../../drivers/pgbackrest/tail.ts";
import { readControl, readMajorVersion } from "../../drivers/postgres/data/control.ts";
import { walDirectory, type Installation } from "../../drivers/postgres/installation.ts";
import { adoptHistory, readHistory } from "../../drivers/postgres/wal/files.ts";
import { deliver, isTaking, listInbox, openInbox, withdraw } from "../../drivers/postgres/wal/inbox.ts";
import { endOfRecordsBefore } from "../../drivers/postgres/wal/scan.ts";
import { messageOf, warn } from "../../drivers/system/log.ts";
import { backoff, Worker } from "../../drivers/system/worker.ts";
import { isAbandoned } from "../../rules/backups/catalog.ts";
import type { Holding } from "../../rules/backups/choice.ts";
import { gapAt, supplyFor, type Follower, type Supply } from "../../rules/backups/following.ts";
import type { ArchiveReport, ArchiveTrouble, FollowedRepository } from "../../wire/follow.ts";
import type { Lsn, Position } from "../../wire/position.ts";
import { historyName, segmentAt, segmentName, segmentStart, timelineOfFile } from "../../wire/wal.ts";

/** How far the agent fetches ahead of replay. */
const AHEAD_BYTES = 128 * 2 ** 20;
const REPLAY_MS = 50;
const LEAST_REST_MS = 500;
/** Asking for the next segment takes a few requests. Reading all that a repository holds takes dozens. */
const PACES = {
  usual: { askMs: 3000, surveyMs: 60_000 },
  /** A primary is about to learn that another has taken its place. */
  wary: { askMs: 5000, surveyMs: 5000 },
  promoting: { askMs: 500, surveyMs: 0 },
};

export interface Fed extends Pick<FollowedRepository, "stores" | "incarnation"> {
  /** Where its WAL ends, if it has data. That may be within a record, which `applied` never is. */
  position?: Position;
  applied?: Lsn;
  /** Set while Postgres answers queries as a standby. */
  replayed?: Lsn;
  /** Set while Postgres wants WAL from the repository. It changes with each start. */
  run?: number;
  /** A stream may begin, which would write to the segment that the repository has only the beginning of. */
  mayStream: boolean;
  writes?: boolean;
  /** Set while a promotion waits. It comes back as `drained`, by a look that began after it was seen here. */
  question?: string;
}

interface Survey extends Supply {
  at: number;
  occasion: string;
  /** Why a copy that may have more could not be read. */
  unread?: string;
}

const occasionOf = ({ stores, incarnation }: Fed): string => JSON.stringify([stores, incarnation]);

export class ArchiveFeed {
  report: ArchiveReport = {};

  readonly #installation: Installation;
  readonly #standby: () => Fed | undefined;
  readonly #worker: Worker;
  #survey: Survey | undefined;
  /** WAL has been delivered up to here, on the surveyed lineage. */
  #delivered: Lsn = 0;
  #gap: { at: Lsn; trouble: ArchiveTrouble; isConfirmed: boolean } | undefined;
  #noticed = "";
  #run: number | undefined;

  /** It is for one data directory. `standby` has no answer while it is not known where the WAL of that ends. */
  constructor(installation: Installation, standby: () => Fed | undefined, signal: AbortSignal, onNews: () => void) {
    this.#installation = installation;
    this.#standby = standby;
    this.#worker = new Worker({
      round: (aborted) => this.#round(aborted),
      retry: backoff(1000, 8000),
      onFailure: (error) => this.#failed(error),
      onSettled: onNews,
      signal,
    });
  }

  /** Cheap. It wakes the worker if the standby needs something else of it than before. */
  notice(): void {
    const fed = this.#standby();
    const needs = fed ? JSON.stringify([fed.stores, fed.incarnation, fed.run, fed.mayStream, fed.question]) : "";
    // Once it has returned, nothing more is delivered to a Postgres that has ceased to want it.
    if (this.#run !== undefined && fed?.run !== this.#run && needs !== this.#noticed) this.#worker.restart();
    else if (needs !== this.#noticed) this.#worker.retryNow();
    this.#noticed = needs;
  }

  async #round(signal: AbortSignal): Promise<number | undefined> {
    const fed = this.#standby();
    if (fed?.run !== this.#run) await this.#forget();
    this.#run = fed?.run;
    if (!fed) return undefined;
    const { position, question, run } = fed;
    const { askMs, surveyMs } = PACES[question ? "promoting" : fed.writes ? "wary" : "usual"];
    const waiting = await this.#tidy(position?.lsn ?? 0);
    const known = this.#survey?.occasion === occasionOf(fed) ? this.#survey : undefined;
    // A backlog does not wait for a survey at every step.
    const isDue = !known || performance.now() - known.at >= (waiting > 0 ? PACES.usual.surveyMs : surveyMs);
    const survey = isDue ? await this.#look(fed, signal) : known;
    const { holding, continues, unread } = survey;

    const feeds = holding !== undefined && position !== undefined && continues === true && run !== undefined;
    const isFull = waiting * 2 > AHEAD_BYTES;
    const hasMore = feeds && (isFull || (await this.#fetch({ ...fed, position }, holding, waiting, signal)));
    const isFinal = isDue && question !== undefined && unread === undefined && !hasMore;
    const isDrained = isFinal && holding !== undefined && (!continues || (await this.#hasReplayed(fed, holding)));
    this.report = {
      ...{ looked: true, unread, ...(holding && this.#reach(fed, holding)) },
      trouble: survey.trouble ?? (feeds && this.#gap?.isConfirmed ? this.#gap.trouble : undefined),
      drained: isDrained || this.report.drained === question ? question : undefined,
    };
    if (hasMore) return isFull ? REPLAY_MS : 0;
    return feeds && survey.at > -Infinity ? askMs : Math.max(survey.at + surveyMs - performance.now(), LEAST_REST_MS);
  }

  /** Drops what has been delivered and not yet taken. */
  async #forget(): Promise<void> {
    for (const name of await listInbox(this.#installation)) await withdraw(this.#installation, name);
    this.#delivered = 0;
  }

  /** Drops what the standby has had from elsewhere, and answers with how much it has yet to take. */
  async #tidy(had: Lsn): Promise<number> {
    const size = this.#survey?.holding?.catalog.segmentSize ?? 0;
    let waiting = 0;
    for (const name of await listInbox(this.#installation)) {
      if (segmentStart(name, size) + size <= had) await withdraw(this.#installation, name);
      else waiting += size;
    }
    return waiting;
  }

  async #look(fed: Fed, signal: AbortSignal): Promise<Survey> {
    const { stores, incarnation, position, applied } = fed;
    const at = performance.now();
    const { holdings, failures } = await surveyAll({ installation: this.#installation, signal }, stores);
    if (failures[0] && failures.length === stores.length) throw failures[0].error;
    const own = position && (await this.#identify(fed, { ...position, lsn: applied ?? position.lsn }));
    const supply = own ? supplyFor(own, holdings, incarnation) : {};

    // What is waiting may lie beyond the fork.
    if (supply.holding?.catalog.timeline !== this.#survey?.holding?.catalog.timeline) await this.#forget();
    // Segments arrive several at once, so a hole counts only if it is still there at the next survey.
    if (this.#gap) this.#gap.isConfirmed = true;
    const unread = failures.find(({ store }) => !store.lost)?.message.slice(0, 1000);
    return (this.#survey = { ...supply, at, occasion: occasionOf(fed), unread });
  }

  async #identify({ stores }: Fed, position: Position): Promise<Follower> {
    const { data } = this.#installation;
    const { systemId = "0" } = (await readControl(data)) ?? {};
    const { id } = stores[0]?.stanza === undefined ? await readIncarnation(data, systemId) : firstIncarnation(systemId);
    const history = await readHistory(walDirectory(this.#installation), position.timeline);
    return { ...position, history, version: (await readMajorVersion(data)) ?? 0, incarnation: id };
  }

  /** Answers whether there may be more at once. */
  async #fetch(
    fed: Fed & { position: Position },
    holding: Holding,
    waiting: number,
    signal: AbortSignal,
  ): Promise<boolean> {
    const installation = this.#installation;
    const { catalog, runs } = holding;
    const { segmentSize, tail } = catalog;
    const store = fed.stores.find(({ id }) => id === holding.store);
    if (!store) return false;
    const repo = new PgBackRest(installation, store).at(catalog.incarnation);
    const drafts = await openInbox(installation);
    const had = Math.max(this.#delivered, fed.position.lsn);
    const from = had - (had % segmentSize);
    const length = Math.max(Math.floor((AHEAD_BYTES - waiting) / segmentSize), 1);
    const names = Array.from({ length }, (_, index) => segmentAt(catalog, from + index * segmentSize, segmentSize));
    const give = async (path: string, name: string, end: Lsn): Promise<void> => {
      await adoptHistory(walDirectory(installation), catalog, timelineOfFile(name));
      signal.throwIfAborted();
      await deliver(installation, path, name);
      this.#delivered = end;
    };

    // Past the end that is known, one segment is asked for, and more only while they keep coming.
    const known = Math.floor((Math.max(runs.at(-1)?.to ?? 0, this.#delivered) - from) / segmentSize);
    const files = await fetchSegments(repo, waiting > 0 ? names : names.slice(0, Math.max(known, 1)), drafts, signal);
    for (const [index, { name, path }] of files.entries()) await give(path, name, from + (index + 1) * segmentSize);
    if (files.length > 0) {
      this.#gap = undefined;
      return true;
    }

    if (await fetchFile(repo, historyName(catalog.timeline + 1), join(drafts, "history"), signal)) this.#expire();
    const trouble = gapAt(from, holding);
    this.#gap = trouble && { at: from, trouble, isConfirmed: this.#gap?.at === from && this.#gap.isConfirmed };
    if (tail && !fed.mayStream && tail.lsn > had && tail.lsn < from + segmentSize) {
      const path = join(drafts, "tail");
      await fetchTail(repo, { tail, segmentSize, path }, signal);
      await give(path, segmentName(tail, segmentSize), tail.lsn);
    }
    return false;
  }

  /** The last segment may end in the middle of a record, which nobody can replay. */
  async #hasReplayed({ replayed }: Fed, { catalog, runs }: Holding): Promise<boolean> {
    const installation = this.#installation;
    const end = Math.max(runs.at(-1)?.to ?? 0, this.#delivered);
    if (replayed === undefined) return false;
    if (replayed >= end) return true;
    if (this.#delivered < end || (await listInbox(installation)).length > 0 || (await isTaking(installation)))
      return false;
    const last = await endOfRecordsBefore({ ...catalog, directory: walDirectory(installation) }, replayed, end);
    return last !== undefined && last <= replayed;
  }

  #reach({ stores }: Fed, { catalog, runs }: Holding): ArchiveReport {
    const lsn = Math.max(runs.at(-1)?.to ?? 0, this.#delivered);
    const time = Math.max(catalog.marks.at(-1)?.time ?? 0, catalog.tail?.time ?? 0);
    const { timeline, token, standsBy } = catalog;
    const abandoned = stores[0]?.stanza === undefined && isAbandoned(catalog, Date.now());
    return {
      end: { timeline, lsn },
      time: time || undefined,
      token,
      writable: !standsBy,
      abandoned: abandoned || undefined,
    };
  }

  /** The next round begins with a survey. */
  #expire(): void {
    if (this.#survey) this.#survey.at = -Infinity;
  }

  #failed(error: unknown): void {
    warn("the source's repository cannot be read", error);
    this.#expire();
    const { trouble, error: last, ...rest } = this.report;
    const refused = error instanceof StoreError && error.refused;
    const message = messageOf(error).slice(0, 1000);
    this.report = { ...rest, error: { message, since: last?.since ?? Date.now(), refused } };
  }
}
