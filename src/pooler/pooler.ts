// Keeps PgBouncer on the course that the members' notices set.
import { randomBytes } from "node:crypto";
import { log, warn } from "../drivers/system/log.ts";
import { Worker } from "../drivers/system/worker.ts";
import type { Notice, PoolerInput } from "../wire/pooler.ts";
import { Bouncer } from "../drivers/pgbouncer/bouncer.ts";
import { filesFor } from "../drivers/pgbouncer/configuration.ts";
import { afterNotice, afterTime, FIRST_COURSE, type Course } from "./course.ts";
import { Members } from "./members.ts";

const RETRY_MS = 100;
const TICK_MS = 1000;

export class Pooler {
  course: Course = FIRST_COURSE;
  /** It has led to a primary. It stays ready after that: a change of its endpoints would delay the write Service's. */
  isReady = false;
  readonly pauses = { count: 0, seconds: 0 };
  readonly bouncer: Bouncer;
  readonly members: Members;

  readonly #decoy = randomBytes(24).toString("base64url");
  #input: PoolerInput;
  /** The term of the primary that PgBouncer leads to. */
  #target: string | undefined;
  /** It steers towards the newest course. */
  readonly #steering = new Worker({
    round: () => this.#follow(this.course),
    retry: () => RETRY_MS,
    // The first tries find PgBouncer still starting.
    onFailure: (error, failures) => void (failures >= 20 && warn("PgBouncer cannot be steered", error)),
  });

  constructor(pod: string, input: PoolerInput, onExit: (how: string) => void) {
    this.#input = input;
    this.bouncer = new Bouncer(filesFor(input, undefined, this.#decoy), { onExit, onDrained: () => this.#confirm() });
    this.members = new Members(pod, input.tls, (from, notice) => this.#hear(from, notice));
    setInterval(() => this.#take(afterTime(this.course, performance.now())), TICK_MS);
  }

  update(input: PoolerInput): void {
    this.#input = input;
    this.members.dialler.renew(input.tls);
    this.#steering.wake();
  }

  #hear(from: string, notice: Notice): void {
    this.#take(afterNotice(this.course, from, notice, performance.now()));
    // A primary that this pooler does not lead to need not wait for it.
    if (notice.pause !== undefined && from !== this.course.address) this.members.sayDrained(notice.pause);
  }

  #take(course: Course): void {
    const before = this.course;
    this.course = course;
    const gist = (each: Course): string => JSON.stringify({ ...each, heardAt: undefined });
    if (gist(course) === gist(before)) return;
    if (before.kind === "hold" && course.kind !== "hold") {
      this.pauses.count++;
      this.pauses.seconds += (performance.now() - before.since) / 1000;
    }
    if (course.reason !== before.reason) log.info(`${course.kind}: ${course.reason}`);
    this.#steering.wake();
  }

  async #follow(course: Course): Promise<void> {
    const { bouncer } = this;
    if (course.kind === "hold") {
      await bouncer.pause({ gently: course.pause !== undefined });
      if (course.lost) await bouncer.dropServers();
      return this.#confirm();
    }

    const address = course.kind === "serve" ? course.address : undefined;
    const target = address && `${address} ${course.epoch}`;
    const elsewhere = target !== this.#target;
    if (elsewhere) {
      await bouncer.pause({ gently: false });
      await bouncer.dropServers();
      if (course.kind === "refuse") await bouncer.dropWaiting();
    }
    await bouncer.configure(filesFor(this.#input, address, this.#decoy));
    await bouncer.resume({ elsewhere });
    this.#target = target;
    this.isReady ||= target !== undefined;
  }

  /** A session keeps its server connection for good, so in that mode there is nothing to wait for. */
  #confirm(): void {
    const { course } = this;
    if (course.kind !== "hold" || course.pause === undefined) return;
    if (this.bouncer.isDrained || this.#input.mode === "session") this.members.sayDrained(course.pause);
  }
}
