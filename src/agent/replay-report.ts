// What a standby reports of its replay. Lag changes all the time and each new report is a write, so the figures are coarse.
import { endOfWal, SLIGHT_LAG_BYTES, standsStill } from "../rules/ha/replay.ts";
import type { View } from "../rules/ha/view.ts";
import type { ReplayReport } from "../wire/report.ts";

/** How long a lag must have been doubled, or halved, to be reported. A rise is urgent: switchovers go by it. */
const RISE_MS = 3000;
const FALL_MS = 15_000;
/** The figures of a standby that is behind are renewed this often. */
const RENEW_MS = 30_000;

export class ReplayReporter {
  #last: { report: ReplayReport; at: number } | undefined;
  #trend: { rises: boolean; since: number } | undefined;

  report(view: View, date = Date.now()): ReplayReport | undefined {
    const fresh = measure(view, date);
    if (!fresh || this.#isNews(fresh, view.now)) {
      this.#last = fresh && { report: fresh, at: view.now };
      this.#trend = undefined;
    }
    return this.#last?.report;
  }

  #isNews(fresh: ReplayReport, now: number): boolean {
    if (!this.#last) return true;
    const { report, at } = this.#last;
    const [was, is] = [report.replayLagBytes, fresh.replayLagBytes];
    if (fresh.behind !== report.behind || !fresh.standstill !== !report.standstill) return true;
    if (was === undefined || is === undefined) return was !== is;
    if (fresh.behind && now - at >= RENEW_MS && is !== was) return true;

    const rises = is > 2 * was;
    if (!rises && is >= was / 2) this.#trend = undefined;
    else if (this.#trend?.rises !== rises) this.#trend = { rises, since: now };
    return this.#trend !== undefined && now - this.#trend.since >= (rises ? RISE_MS : FALL_MS);
  }
}

function measure(view: View, date: number): ReplayReport | undefined {
  const { postgres, replay, now, times } = view;
  if (postgres.state !== "standby" && (postgres.state !== "starting" || !replay.behind)) return undefined;

  const since = date - (now - Math.max(replay.movedAt, times.born));
  const standstill = standsStill(view) ? { lsn: replay.lsn, since: new Date(since).toISOString() } : undefined;
  const verdict = { behind: replay.behind, standstill };
  if (postgres.state !== "standby") return verdict;

  const end = endOfWal(view, postgres);
  const lag = (lsn: number): number => (replay.behind || end - lsn >= SLIGHT_LAG_BYTES ? Math.max(end - lsn, 0) : 0);
  return { ...verdict, lagBytes: lag(postgres.position.lsn), replayLagBytes: lag(postgres.replayed) };
}
