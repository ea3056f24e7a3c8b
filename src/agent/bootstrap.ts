// How the first member fills its data directory: as a clone, from backups if there are any, and otherwise by initdb.
import { setTimeout as sleep } from "node:timers/promises";
import { remedyForLateWal, sighted, type ArchiveSighting } from "../rules/backups/late-wal.ts";
import { NotArchivedYet, Refusal } from "../rules/backups/refusal.ts";
import { restoreAtBootstrap } from "../drivers/pgbackrest/bootstrap.ts";
import { initialize } from "../drivers/postgres/data/data-directory.ts";
import type { Installation } from "../drivers/postgres/installation.ts";
import { NO_RESTORE, type BootstrapReport } from "../wire/backups.ts";
import type { AgentInput } from "../wire/input.ts";
import type { ProgressMeter } from "../wire/meter.ts";
import type { Problem } from "../wire/report.ts";
import { log, messageOf, warn } from "../drivers/system/log.ts";
import { CloneBootstrap, cloneProblem } from "./clone-bootstrap.ts";

const LOOK_EVERY_MS = 500;
const SURVEY_EVERY_MS = 3000;

const requestIn = ({ backups, clone }: AgentInput): string => clone?.request ?? backups?.bootstrap ?? NO_RESTORE;

export class Bootstrap {
  /** What a restore is doing. */
  activity: string | undefined;
  /** Why the last try at a restore failed. */
  problem: Problem | undefined;
  report: BootstrapReport | undefined;

  readonly #refuted = new Set<string>();
  readonly #clone = new CloneBootstrap();
  readonly #meter: ProgressMeter;
  readonly #onNews: () => void;
  #archive: ArchiveSighting | undefined;

  constructor(meter: ProgressMeter, onNews: () => void) {
    this.#meter = meter;
    this.#onNews = onNews;
  }

  /** It fails as soon as the input asks for other data, so that the next try fetches that. */
  async fill(installation: Installation, input: () => AgentInput, cancelled: AbortSignal): Promise<void> {
    const request = requestIn(input());
    this.report = { request };
    const overtaken = new AbortController();
    const look = (): void => {
      if (requestIn(input()) !== request) overtaken.abort(new Error("bootstrap has changed"));
    };
    const timer = setInterval(look, LOOK_EVERY_MS);
    try {
      const [present, signal] = [input(), AbortSignal.any([cancelled, overtaken.signal])];
      if (!(await this.#onceArchived(() => this.#restore(installation, input, signal), signal)))
        await initialize(installation, present.postgres, signal);
      look();
      overtaken.signal.throwIfAborted();
    } finally {
      clearInterval(timer);
      this.activity = undefined;
    }
  }

  /** WAL that is still on its way to the repository is waited for, and is no failure. */
  async #onceArchived(restore: () => Promise<boolean>, signal: AbortSignal): Promise<boolean> {
    for (; ; await sleep(SURVEY_EVERY_MS, undefined, { signal })) {
      try {
        return await restore();
      } catch (error) {
        if (!(error instanceof NotArchivedYet)) throw error;
        this.#archive = sighted(this.#archive, error.archivedThrough, Date.now());
        const remedy = remedyForLateWal(error, this.#archive, Date.now());
        const cause = `the member has no data, as ${error.message}`.slice(0, 2000);
        this.problem = remedy === undefined ? undefined : { cause, remedy };
        if (this.problem) throw error;
        this.activity = `The archive has yet to reach ${new Date(error.moment).toISOString()}`;
      }
    }
  }

  async #restore(installation: Installation, current: () => AgentInput, signal: AbortSignal): Promise<boolean> {
    const input = current();
    const { postgres, backups, clone } = input;
    const onProgress = (_: string, message: string): void => {
      this.activity = message;
      this.#meter.clear();
      this.problem = undefined;
    };
    const onChoice = (source: string): void => {
      log.info(`restoring from ${source}`);
      this.report = { request: requestIn(input), source };
    };
    try {
      const onBytes = this.#meter.note.bind(this.#meter);
      const restore = { installation, ...postgres, signal, onProgress, onBytes, onChoice, onStopped: warn };
      const onCopied = (copied: boolean): void => {
        this.report = { ...this.report, request: requestIn(input), copied };
        this.#onNews();
      };
      if (backups?.origin && !this.problem) this.activity ??= "Reading the repository";
      if (clone) await this.#clone.fill(restore, current, onCopied);
      const restored =
        clone !== undefined || (backups !== undefined && (await restoreAtBootstrap(restore, backups, this.#refuted)));
      this.problem = undefined;
      this.activity = undefined;
      return restored;
    } catch (error) {
      if (error instanceof NotArchivedYet) throw error;
      const remedy =
        error instanceof Refusal
          ? "correct bootstrap.restore or postgres.version; Howdah retries"
          : "correct the repository or its keys, or bring it back; Howdah retries";
      const cause = `the member has no data, as backups cannot be read or restored: ${messageOf(error)}`.slice(0, 2000);
      this.problem = signal.aborted ? undefined : clone ? cloneProblem(error) : { cause, remedy };
      throw error;
    }
  }
}
