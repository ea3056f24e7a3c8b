// One PgBouncer process. The calls that steer it must not overlap.
import { spawn, type ChildProcess } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { identifier } from "../postgres/quote.ts";
import { replaceSync } from "../system/files.ts";
import { onLines } from "../system/lines.ts";
import { paths } from "../../wire/pod.ts";
import type { Side } from "../../wire/pooler.ts";
import { rowsOf, withSession } from "../postgres/session.ts";
import { warn } from "../system/log.ts";
import { Worker } from "../system/worker.ts";
import { iniFile } from "./configuration.ts";
import { Console, CONSOLE_DATABASE, consoleOf, type Row } from "./console.ts";
import { relay } from "./log.ts";
import { PeerRelay } from "./peer-relay.ts";

const PROGRAM = `${paths.toolkit}/tools/bin/pgbouncer`;
const ANSWER_MS = 5000;
const LOGIN_PATIENCE_MS = 500;
const SERVER_FULL = /server login failed: .*(remaining connection slots|too many)/;
/** While a client waits, PgBouncer tries again much sooner than this. */
const REFUSALS_OVER_MS = 2000;
const RETRY_MS = 100;
/** How often to ask `workAt` while a member waits to stop. */
export const DRAIN_POLL_MS = 10;

/** The one worker that steers a PgBouncer. */
export const steering = (round: () => Promise<number | void>): Worker =>
  new Worker({
    round,
    retry: () => RETRY_MS,
    // The first tries find PgBouncer still starting.
    onFailure: (error, failures) =>
      void (failures >= 20 && warn("a command to PgBouncer's admin console failed", error)),
  });

export class Bouncer {
  readonly side: Side;
  readonly peers: PeerRelay;

  readonly #console: Console;
  /** PAUSE answers only once no server connection is left, and blocks its connection until then. */
  readonly #pauser: Console;
  readonly #written = new Map<string, string>();
  readonly #process: ChildProcess;
  #reloadOwed = false;
  #forgetting: NodeJS.Timeout | undefined;
  #pause: { drained: boolean } | undefined;
  readonly #onDrained: (() => void) | undefined;

  constructor(
    side: Side,
    files: Map<string, string>,
    events: { onDrained?: () => void; onExit: (how: string) => void },
  ) {
    this.side = side;
    this.peers = new PeerRelay(side);
    this.#console = new Console(side, ANSWER_MS);
    this.#pauser = new Console(side);
    this.#onDrained = events.onDrained;
    this.#write(files);
    const child = spawn(PROGRAM, [iniFile(side)], { stdio: ["ignore", "ignore", "pipe"] });
    onLines(child.stderr, (line) => {
      relay(line);
      if (SERVER_FULL.test(line)) this.#forgetRefusalsLater();
    });
    this.#process = child.on("close", (status, signal) => events.onExit(signal ?? `status ${status}`));
  }

  get isDrained(): boolean {
    return this.#pause?.drained ?? false;
  }

  /** On a connection of its own, so it may overlap with any other call. */
  show(what: string): Promise<Row[]> {
    return this.#askApart(`SHOW ${what}`);
  }

  /** As `show`, this may overlap. */
  async hasClients(): Promise<boolean> {
    return (await this.show("POOLS")).some(
      (pool) => pool.database !== CONSOLE_DATABASE && Number(pool.cl_active) + Number(pool.cl_waiting) > 0,
    );
  }

  /** What a server has under way. Transactions and logins end by themselves, but a session keeps its connection for good. */
  async workAt(address: string): Promise<{ transactions: boolean; sessions: boolean }> {
    const poolOf = ({ database, user }: Row): string => JSON.stringify([database, user]);
    const pools = await this.#console.ask("SHOW POOLS");
    const ofSessions = new Set(pools.filter((pool) => pool.pool_mode === "session").map(poolOf));
    const servers = await this.#console.ask("SHOW SERVERS");
    const busy = servers.filter(({ addr, state, link }) => addr === address && (state === "new" || link));
    const isSession = (server: Row): boolean => server.state !== "new" && ofSessions.has(poolOf(server));
    return { transactions: !busy.every(isSession), sessions: busy.some(isSession) };
  }

  async configure(files: Map<string, string>): Promise<void> {
    this.#reloadOwed = this.#write(files) || this.#reloadOwed;
    if (!this.#reloadOwed) return;
    if (!this.#pause) await this.#betweenLogins();
    await this.#console.ask("RELOAD");
    this.#reloadOwed = false;
  }

  /** Returns once no new transaction can begin. */
  async pause({ gently }: { gently: boolean }): Promise<void> {
    if (this.#pause) return;
    if (gently) await this.#betweenLogins();

    const pause = { drained: false };
    const outcome: { error?: Error } = {};
    this.#pauser.ask("PAUSE").then(
      () => {
        pause.drained = true;
        this.#onDrained?.();
      },
      (error: Error) => (outcome.error = error),
    );
    while (!pause.drained && !(await this.#isPaused())) if (outcome.error) throw outcome.error;
    this.#pause = pause;
  }

  /** While paused: ends the sessions that have something under way, and spares the idle and the waiting. */
  async dropServers(): Promise<void> {
    if (this.isDrained) return;
    // Or a connection that its client has left would be kept, and reset, which a dead server never answers.
    await this.#console.ask("RECONNECT");
    await this.#dropClients((client) => Boolean(client.link));
  }

  /** Ends the sessions that have something under way at one server. */
  async dropClientsOf(address: string): Promise<void> {
    const servers = (await this.#console.ask("SHOW SERVERS")).filter((server) => server.addr === address);
    await this.#dropClients((client) => servers.some((server) => server.ptr === client.link));
  }

  dropWaiting(): Promise<void> {
    return this.#dropClients((client) => String(client.state).startsWith("waiting"));
  }

  /** With `elsewhere`, no connection to the former server is left to hold up a pool. */
  async resume({ elsewhere }: { elsewhere: boolean }): Promise<void> {
    const pause = this.#pause;
    if (!pause) return;
    const stuck = elsewhere && !pause.drained ? await this.#console.ask("SHOW SERVERS") : [];
    if (await this.#isPaused()) await this.#console.ask("RESUME");
    this.#pause = undefined;
    if (!pause.drained) this.#pauser.close();
    // One that has no client, as in the middle of a check, can be ended only with all of its database.
    for (const database of new Set(stuck.map((server) => identifier(String(server.database))))) {
      await this.#console.ask(`KILL ${database}`);
      await this.#console.ask(`RESUME ${database}`);
    }
  }

  /** It lets transactions finish, and exits. */
  stop(): void {
    this.#process.kill("SIGINT");
  }

  #askApart(command: string): Promise<Row[]> {
    return withSession(consoleOf(this.side, ANSWER_MS), (session) => rowsOf<Row>(session, command));
  }

  /** A pool remembers that its last login was refused. Once it is empty, it would give its next client that old error. */
  #forgetRefusalsLater(): void {
    clearTimeout(this.#forgetting);
    const forget = (): void =>
      void this.#askApart("RECONNECT").catch((error: unknown) =>
        warn("a command to PgBouncer's admin console failed", error),
      );
    this.#forgetting = setTimeout(forget, REFUSALS_OVER_MS);
  }

  /** A pause or a new host breaks off a login to the server. PgBouncer takes that for a failure, and turns clients away for it. */
  async #betweenLogins(): Promise<void> {
    const patience = performance.now() + LOGIN_PATIENCE_MS;
    const isLoggingIn = async (): Promise<boolean> =>
      (await this.#console.ask("SHOW POOLS")).some((pool) => Number(pool.sv_login) > 0);
    while (performance.now() < patience && (await isLoggingIn())) await sleep(2);
  }

  async #isPaused(): Promise<boolean> {
    return (await this.#console.ask("SHOW STATE")).some(({ key, value }) => key === "paused" && value === "yes");
  }

  async #dropClients(test: (client: Row) => boolean): Promise<void> {
    for (const client of (await this.#console.ask("SHOW CLIENTS")).filter(test)) {
      // It may have left by itself.
      await this.#console.ask(`KILL_CLIENT ${client.id}`).catch(() => undefined);
    }
  }

  #write(files: Map<string, string>): boolean {
    const changed = [...files].filter(([path, text]) => this.#written.get(path) !== text);
    for (const [path, text] of changed) {
      replaceSync(path, text);
      this.#written.set(path, text);
    }
    return changed.length > 0;
  }
}
