// Runs the errand that stands in the input, for as long as it does and this member serves.
import { leadingPostgres, leads } from "../rules/ha/members.ts";
import {
  afterRollback,
  afterUpgrade,
  benchmark,
  vacuum,
  type Result,
  type Setting,
} from "../drivers/postgres/maintenance/maintenance.ts";
import type { Errand, ErrandReport } from "../wire/errand.ts";
import { messageOf } from "./log.ts";
import type { Member } from "./member.ts";

export class Errands {
  report: ErrandReport | undefined;

  readonly #member: Member;
  readonly #onNews: () => void;
  #running: { key: string; ending: AbortController } | undefined;

  constructor(member: Member, onNews: () => void) {
    this.#member = member;
    this.#onNews = onNews;
  }

  tend(): void {
    const { view, input } = this.#member;
    // One query that fails makes a running server look as if it were starting, which must not end a long vacuum.
    const goesOn = this.#running !== undefined && leads(view) && view.postgres.state === "starting";
    const errand = goesOn || leadingPostgres(view) ? input.errand : undefined;
    const key = errand && `${errand.id} ${view.times.promoted}`;
    if (key === this.#running?.key) return;
    this.#running?.ending.abort();
    this.#running = this.report = undefined;
    if (!errand || !key || goesOn) return;

    const ending = new AbortController();
    const tell = (phase: ErrandReport["phase"], result: Result): void => {
      if (ending.signal.aborted) return;
      this.report = { id: errand.id, phase, ...result, message: result.message.slice(0, 2000) };
      this.#onNews();
    };
    this.#running = { key, ending };
    const setting = {
      installation: this.#member.installation,
      signal: ending.signal,
      onProgress: (message: string) => tell("Running", { message }),
    };
    this.#perform(errand, setting).then(
      (result) => tell("Done", result),
      (error: unknown) => tell("Failed", { message: messageOf(error) }),
    );
  }

  #perform(errand: Errand, setting: Setting): Promise<Result> {
    if (errand.kind === "vacuum") return vacuum(setting, errand);
    if (errand.kind === "afterRollback") return afterRollback(setting);
    return errand.kind === "benchmark"
      ? benchmark(setting, errand)
      : afterUpgrade(setting, this.#member.server.major ?? 0);
  }
}
