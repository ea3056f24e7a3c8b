// Gives up work whose programs have stopped advancing. It goes by what the kernel counts, so any program can be judged.
import { systemClock, type Clock } from "./clock.ts";
import { processesIn, procFile } from "./processes.ts";

/** What a process has done in all, with the children that it has waited for. */
export interface Effort {
  pid: number;
  bytes: number;
  cpuMs: number;
  waitsForDisk: boolean;
}

/** More than keepalives and an idle server come to. */
const LEAST = { bytes: 2 ** 20, cpuMs: 2000 };
const LOOKS = 10;
/** A flush shows nothing until it has ended, and may have tens of gigabytes to write. */
const DISK_ALLOWANCE = 12;
const MOST_DOUBLINGS = 4;
const TICK_MS = 10;
const NO_PROGRESS = "made no progress for";

/** It goes by the words, as the error may have come through another program's output. */
export const isNoProgress = (error: unknown): boolean => error instanceof Error && error.message.includes(NO_PROGRESS);

export function effortsIn(...directories: string[]): Effort[] {
  return directories.flatMap(processesIn).map((pid) => {
    const stat = procFile(pid, "stat") ?? "";
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const bytes = sum(procFile(pid, "io")?.match(/(?<=^[rw]char: )\d+/gm) ?? []);
    return { pid, bytes, cpuMs: sum(fields.slice(10, 14)) * TICK_MS, waitsForDisk: state === "D" };
  });
}

const sum = (values: (string | number)[]): number => values.reduce<number>((total, each) => total + Number(each), 0);

/** A program that begins or ends is a step too. With none, the work is in the caller's own hands. */
function hasAdvanced(before: Effort[], now: Effort[]): boolean {
  const pids = (efforts: Effort[]): string => efforts.map(({ pid }) => pid).join();
  const grew = (measure: keyof typeof LEAST): boolean =>
    sum(now.map((each) => each[measure])) - sum(before.map((each) => each[measure])) >= LEAST[measure];
  return now.length === 0 || pids(now) !== pids(before) || grew("bytes") || grew("cpuMs");
}

/** Each try that is given up doubles the next one's patience, since a source may be silent for a long checkpoint. */
export class ProgressWatch {
  readonly #measure: () => Effort[];
  readonly #clock: Clock;
  #doublings = 0;

  constructor(measure: () => Effort[], clock = systemClock) {
    this.#measure = measure;
    this.#clock = clock;
  }

  /** `work` must end when its signal is aborted. */
  async run<T>(work: (signal: AbortSignal) => Promise<T>, patienceMs: number, outer?: AbortSignal): Promise<T> {
    const stuck = new AbortController();
    const everyMs = (patienceMs * 2 ** this.#doublings) / LOOKS;
    // Looks are counted, and not the time, of which a frozen node loses any amount.
    let [mark, quiet] = [this.#measure(), 0];
    const look = (): void => {
      const now = this.#measure();
      if (hasAdvanced(mark, now)) [mark, quiet] = [now, 0];
      else quiet += now.some(({ waitsForDisk }) => waitsForDisk) ? 1 : DISK_ALLOWANCE;
      if (quiet < LOOKS * DISK_ALLOWANCE) cancel = this.#clock.after(everyMs, look);
      else stuck.abort(new Error(`it ${NO_PROGRESS} ${(LOOKS * everyMs) / 1000}s`));
    };
    let cancel = this.#clock.after(everyMs, look);
    try {
      const result = await work(outer ? AbortSignal.any([outer, stuck.signal]) : stuck.signal);
      this.#doublings = 0;
      return result;
    } catch (error) {
      if (!stuck.signal.aborted) throw error;
      this.#doublings = Math.min(this.#doublings + 1, MOST_DOUBLINGS);
      throw stuck.signal.reason;
    } finally {
      cancel();
    }
  }
}
