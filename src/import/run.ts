// One run of the import program: its two servers, its state, and what it tells the agent.
import { randomBytes } from "node:crypto";
import type { ImportRequest } from "../drivers/postgres/import/program.ts";
import { OWN, reportedOf, writeImportState } from "../drivers/postgres/import/state.ts";
import type { ImportedDatabase, ImportState } from "../drivers/postgres/import/state.ts";
import type { Pair } from "../drivers/postgres/logical/copy.ts";
import { localEnd } from "../drivers/postgres/logical/local.ts";
import { Remote } from "../drivers/postgres/logical/remote.ts";
import { tablesOf, type Table } from "../drivers/postgres/logical/tables.ts";
import { withSession, type Session } from "../drivers/postgres/session.ts";
import type { ImportPhase, ImportReport } from "../wire/import.ts";

export const START_OVER = "remove bootstrap.import, wait until status.import is gone, and put it back to begin again";

export function withLocal<T>(
  { installation }: ImportRequest,
  database: string,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  return withSession(localEnd(installation, database, OWN), work);
}

export function newState({ terms }: ImportRequest, earlier: ImportState | undefined): ImportState {
  const name = `${OWN}_${randomBytes(4).toString("hex")}`;
  const { databases = [], roles = [] } = earlier ?? {};
  return { format: 1, name, terms, stage: "schema", databases, roles, findings: [] };
}

export class Run {
  readonly request: ImportRequest;
  state: ImportState;

  readonly #onReport: (report: ImportReport) => void;
  #report: ImportReport = { phase: "Checking" };
  #told = "";

  constructor(request: ImportRequest, state: ImportState, onReport: (report: ImportReport) => void) {
    this.request = request;
    this.state = state;
    this.#onReport = onReport;
  }

  get isOnline(): boolean {
    return this.state.terms.method === "Online";
  }

  /** An order is tried once: one that failed is never the cause of a second outage. */
  get dueCutover(): ImportRequest["cutover"] {
    const [order, last] = [this.request.cutover, this.state.cutover];
    return last?.id === order?.id && last?.state === "Failed" ? undefined : order;
  }

  get remote(): Remote {
    if (!this.request.source) throw new Error("there is no login for the source");
    return new Remote(this.request.source, this.state.name);
  }

  /** For what concerns the whole source. */
  inLobby<T>(work: (session: Session) => Promise<T>): Promise<T> {
    return this.remote.with(this.state.lobby ?? this.remote.login.database, work);
  }

  local<T>(database: string, work: (session: Session) => Promise<T>): Promise<T> {
    return withLocal(this.request, database, work);
  }

  paired<T>({ name, into }: ImportedDatabase, work: (pair: Pair) => Promise<T>): Promise<T> {
    return this.remote.with(name, (from) => this.local(into, (to) => work({ from, to })));
  }

  async loggedTables({ name }: ImportedDatabase): Promise<Table[]> {
    return (await this.remote.with(name, tablesOf)).filter(({ isLogged }) => isLogged);
  }

  /** For libpq. It renews the files that hold the login. */
  connectionTo({ name }: ImportedDatabase): string {
    return this.remote.connection(name, this.request.installation.run);
  }

  async save(change: Partial<ImportState>, alongside?: string): Promise<void> {
    const state = { ...this.state, ...change };
    await this.local("postgres", (session) => writeImportState(session, state, alongside));
    this.state = state;
  }

  is(phase: ImportPhase, activity?: string): void {
    this.tell({ phase, activity });
  }

  tell(change: Partial<ImportReport>): void {
    this.#report = { ...this.#report, ...reportedOf(this.state), ...change };
    const text = JSON.stringify(this.#report);
    if (text !== this.#told) this.#onReport(this.#report);
    this.#told = text;
  }
}
