// One run of the upgrade program: its two sides, its state, and what it tells the agent.
import { once } from "node:events";
import type { Pair } from "../drivers/postgres/logical/copy.ts";
import { localEnd } from "../drivers/postgres/logical/local.ts";
import { commitMark } from "../drivers/postgres/logical/publisher.ts";
import { Remote } from "../drivers/postgres/logical/remote.ts";
import type { Request } from "../drivers/postgres/process/own-program.ts";
import { hangUp, newSession, usingSession, type Session } from "../drivers/postgres/session.ts";
import { UNRECORDED } from "../drivers/postgres/session-settings.ts";
import type { UpgradeNews, UpgradeOrders } from "../drivers/postgres/upgrade/program.ts";
import { OWN, readUpgradeState, stateChange, type UpgradeState } from "../drivers/postgres/upgrade/state.ts";
import { termOf, type UpgradeReport } from "../wire/sides.ts";

export type UpgradeRequest = Request<UpgradeOrders>;

/** A side's primary. Each commit there waits for a standby, so nothing follows from what a failover could undo. */
export interface Primary {
  connect(database: string): Promise<Session>;
}

export async function inDatabase<T>(
  primary: Primary,
  database: string,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return usingSession(await primary.connect(database), work);
}

export function localPrimary({ installation }: UpgradeRequest): Primary {
  return {
    async connect(database) {
      const session = newSession(localEnd(installation, database, OWN));
      await session.connect();
      return session;
    },
  };
}

/** The other side's version is not known before the login, so these are the superuser's settings that all have. */
const ON_THE_OTHER_SIDE = {
  ...UNRECORDED,
  session_replication_role: "replica",
  session_preload_libraries: "",
  "howdah.read_only": "off",
};

/** A database on both sides. `link` names its slot and its subscription in this term, if it needs those. */
export interface Link extends Pair {
  name: string;
  link: string | undefined;
}

export class Run {
  readonly request: UpgradeRequest;
  readonly here: Primary;
  /** A session in this side's database postgres. */
  readonly lobby: Session;
  state: UpgradeState;

  readonly #tell: (news: UpgradeNews) => void;
  #report: Partial<UpgradeReport> & Pick<UpgradeReport, "phase"> = { phase: "Checking" };
  #told = "";

  constructor(request: UpgradeRequest, lobby: Session, state: UpgradeState, tell: (news: UpgradeNews) => void) {
    this.request = request;
    this.here = localPrimary(request);
    this.lobby = lobby;
    this.state = state;
    this.#tell = tell;
  }

  /** No name is used in two terms, so no subscription can read a slot that was made for another. */
  databases(term = termOf(this.state)): Pick<Link, "name" | "link">[] {
    return this.state.databases.map(({ name, isLinked }, index) => ({
      name,
      link: isLinked ? `${OWN}_${term}_${index}` : undefined,
    }));
  }

  /** The first to confirm a commit. A deposed primary confirms none, and an address may be another cluster's by now. */
  async findOther(): Promise<Primary> {
    const candidates = this.request.logins.map(async (login) => {
      const remote = new Remote(login, OWN, ON_THE_OTHER_SIDE);
      await inDatabase(remote, "postgres", async (session) => {
        if ((await readUpgradeState(session))?.id !== this.state.id) throw new Error("it has other data");
        await commitMark(session);
      });
      return remote;
    });
    return Promise.any(candidates).catch(({ errors }: AggregateError) => {
      const causes = new Set(errors.map((error: Error) => error.message));
      throw new Error(`the other side has no primary that answers: ${[...causes].join("; ")}`);
    });
  }

  /** With a session on each side in every database. */
  async withLinks<T>(other: Primary, work: (links: Link[]) => Promise<T>): Promise<T> {
    const links: Link[] = [];
    try {
      for (const database of this.databases()) {
        const [from, to] = await Promise.all([this.here.connect(database.name), other.connect(database.name)]);
        links.push({ ...database, from, to });
      }
      return await work(links);
    } finally {
      for (const { from, to } of links) [from, to].forEach(hangUp);
    }
  }

  /** `alongside` is SQL that commits with it. */
  async save(change: Partial<UpgradeState>, alongside = ""): Promise<void> {
    const state = { ...this.state, ...change };
    await this.lobby.query(`${stateChange(state)}; ${alongside}`);
    this.state = state;
  }

  is(phase: UpgradeReport["phase"], activity?: string): void {
    this.tell({ phase, activity });
  }

  tell(change: Partial<UpgradeReport>): void {
    this.#report = { ...this.#report, ...change };
    const { id, from, turns, stage, cutover } = this.state;
    // Until the other side is open, nobody is to take it for live.
    const isHandingOver = stage === "yielded" && this.#report.phase === "Closed";
    const known = isHandingOver ? { turns: turns.slice(0, -1) } : { turns, cutover };
    const report = { ...this.#report, id, from, ...known };
    const text = JSON.stringify(report);
    if (text !== this.#told) this.#tell({ kind: "report", report });
    this.#told = text;
  }

  /** Returns once the poolers hold their clients back. They let go when the phase is no longer `Closed`. */
  async pauseClients(): Promise<void> {
    const paused = once(process, "SIGUSR2");
    this.#tell({ kind: "pause", pid: process.pid });
    await paused;
    this.is("Closed", "cutting over");
  }
}
