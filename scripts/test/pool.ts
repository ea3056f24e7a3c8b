// Runs jobs side by side, each where it belongs.
import { Sandbox, type UpOptions } from "../../src/cli/sandbox/sandbox.ts";
import { allOf } from "../../src/drivers/system/lanes.ts";
import type { Job } from "./jobs.ts";

/** These keep every core busy, and beside them a scenario's cluster would be starved into a failover. */
const BUSY = ["unit", "simulator"];

/** Answers whether the job passed. */
export type Run = (job: Job, sandbox?: Sandbox) => Promise<boolean>;

/** A sandbox that comes up when it is first needed. */
class Lease {
  readonly sandbox: Sandbox;
  readonly #wasUp: boolean;
  readonly #options: UpOptions;
  #up: Promise<void> | undefined;
  #used = false;

  constructor(sandbox: Sandbox, keep: boolean, options: UpOptions) {
    this.#options = options;
    this.sandbox = sandbox;
    this.#wasUp = keep && sandbox.isUp();
  }

  ready(): Promise<void> {
    this.#used = true;
    const up = (): Promise<void> => this.sandbox.up(this.#options);
    return (this.#up ??= this.#wasUp ? up() : this.sandbox.down().then(up));
  }

  /** A scenario that failed may have left anything behind, so the next job gets a new sandbox. */
  spoil(): void {
    this.#up = undefined;
  }

  async end(): Promise<void> {
    if (this.#used && !this.#wasUp) await this.sandbox.down();
  }
}

/** Takes down every sandbox that it started, and leaves one that it found. No job begins once `signal` is aborted. */
export async function runJobs(
  jobs: readonly Job[],
  lanes: number,
  run: Run,
  signal: AbortSignal,
  options: UpOptions,
): Promise<void> {
  const shared = new Lease(new Sandbox(), true, options);
  const names = Array.from({ length: Math.ceil(lanes / 2) }, (_, index) => `${shared.sandbox.name}-alone-${index + 1}`);
  const own = names.map((name) => new Lease(new Sandbox(name), false, options));
  const [queue, free] = [[...jobs], [...own]];
  const busy: Promise<unknown>[] = [];

  const take = (): Job | undefined => {
    const at = queue.findIndex(({ sandbox }) => sandbox !== "own" || free.length > 0);
    return at < 0 || signal.aborted ? undefined : queue.splice(at, 1)[0];
  };
  const lane = async (): Promise<void> => {
    for (let job = take(); job; job = take()) {
      const mine = job.sandbox === "own" ? free.shift() : undefined;
      const lease = job.sandbox === "shared" ? shared : mine;
      if (lease) await lease.ready().then(() => Promise.allSettled(busy));
      if (signal.aborted) return;
      const running = run(job, lease?.sandbox);
      if (BUSY.includes(job.name)) busy.push(running);
      if (!(await running)) mine?.spoil();
      if (mine) free.unshift(mine);
    }
  };

  const all = Array.from({ length: lanes }, lane);
  await Promise.allSettled(all);
  await allOf([shared, ...own].map((lease) => lease.end()));
  await Promise.all(all);
}
