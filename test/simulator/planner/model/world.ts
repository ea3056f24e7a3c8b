// One PgCluster with all that surrounds it, in steps of simulated time.
import { pgClusters, pgOperations } from "../../../../src/api/kinds.ts";
import { inputName, recordName, reportsName } from "../../../../src/api/names.ts";
import { claims, configMaps, pods, secrets } from "../../../../src/api/resources.ts";
import { secretText } from "../../../../src/api/secret-data.ts";
import { INPUT_KEY, type AgentInput } from "../../../../src/wire/input.ts";
import { FIRST_MEMBER_KEY, RECORD_KEY, type ClusterRecord } from "../../../../src/wire/record.ts";
import { Violation } from "../../checks/violation.ts";
import { Random } from "../../model/random.ts";
import { Agent } from "./agent.ts";
import { ApiServer } from "./api-server.ts";
import type { History } from "./data.ts";
import { Failover } from "./failover.ts";
import { Kubernetes } from "./kubernetes.ts";
import { Routes } from "./routes.ts";
import { Source } from "./standby-cluster.ts";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const CLUSTER = "shop";
export const START = Date.parse("2026-01-05T12:00:00Z");

/** Kubernetes takes this long to notice a dead node, and until then its pods' last reports stand. */
export const UNNOTICED_MS = 45 * SECOND;

/** With no fault in the way, whatever happens has reached the operator's caches by then. */
const NEWS_MS = 14 * SECOND;

export type Property =
  /** Acknowledged commits, or the last backup of them, are gone, and nobody asked for that. */
  | "loss"
  /** A volume was deleted that commits or the next election count on. */
  | "exposure"
  /** A member was stopped while another was down, or while commits depended on it. */
  | "gate"
  /** A member was stopped, or the primary moved, for no reason. */
  | "needless"
  /** A status says what is not so. */
  | "honesty"
  /** The cluster does not come to rest, or rests where it should not. */
  | "liveness"
  /** The operator threw. */
  | "rules";

/** A fault that lasts, as in `mute shop-2` or `stale Pod`. */
export type Condition = `${"slow" | "mute" | "deaf" | "lagging" | "held" | "failing" | "stale" | "refused"} ${string}`;

export class World {
  now = START;
  time = new Date(START).toISOString();
  /** The operator died in its last pass, before it came to the status. */
  isStatusOwed = false;
  readonly random: Random;
  readonly api = new ApiServer(() => this.time);
  readonly pods = this.api.of(pods);
  readonly claims = this.api.of(claims);
  readonly operations = this.api.of(pgOperations);
  readonly kubernetes: Kubernetes;
  readonly failover = new Failover(this);
  readonly routes = new Routes(this);
  readonly source: Source;
  readonly histories: History[] = [];
  readonly installation = { toolkitImage: "howdah:1", postgresImage: "postgres:{major}", clusterDomain: "local" };
  readonly log?: (who: string, what: string) => void;

  readonly #conditions: Condition[] = [];
  readonly #blindSpells: { from: number; to: number }[] = [];
  readonly #parsed = new WeakMap<object, unknown>();

  constructor(seed: number, log?: World["log"]) {
    this.random = new Random(seed);
    this.log = log;
    this.kubernetes = new Kubernetes(this);
    this.source = new Source(this);
  }

  get cluster() {
    return this.api.of(pgClusters).get(CLUSTER)!;
  }

  get input() {
    const secret = this.api.of(secrets).get(inputName(CLUSTER));
    return this.#parse<AgentInput>(secret, () => secretText(secret, INPUT_KEY));
  }

  get recordObject() {
    return this.api.of(configMaps).get(recordName(CLUSTER));
  }

  get record() {
    return this.#parse<ClusterRecord>(this.recordObject, () => this.recordObject?.data?.[RECORD_KEY]);
  }

  /** The one that the record names. */
  get history(): History | undefined {
    return this.histories[Number(this.record?.systemId)];
  }

  get firstMember() {
    return this.recordObject?.data?.[FIRST_MEMBER_KEY];
  }

  /** Those that run. */
  get agents() {
    return this.kubernetes.programs().filter((program) => program instanceof Agent);
  }

  agent(name: string | undefined) {
    const program = this.kubernetes.program(name ?? "");
    return program instanceof Agent ? program : undefined;
  }

  /** The member on which Postgres takes connections as the primary. */
  get primary() {
    const lead = this.record?.lead;
    const agent = lead?.kind === "primary" ? this.agent(lead.member) : undefined;
    return agent?.postgres?.role === "primary" ? agent : undefined;
  }

  newHistory(version: number, origin?: History["origin"]) {
    const history = { id: String(this.histories.length), version, acknowledged: origin?.lsn ?? 0, origin };
    this.histories.push(history);
    return history;
  }

  writeRecord(change: Partial<ClusterRecord>) {
    const record = { ...this.record, ...change, serial: (this.record?.serial ?? 0) + 1 };
    const data = { [RECORD_KEY]: JSON.stringify(record), [FIRST_MEMBER_KEY]: null };
    this.api.of(configMaps).patch(recordName(CLUSTER), { data });
    this.log?.("record", JSON.stringify(change));
  }

  writeReport(name: string, report: object) {
    const [store, text] = [this.api.of(configMaps), JSON.stringify(report)];
    const reports = store.get(reportsName(CLUSTER));
    if (reports && reports.data?.[name] !== text) store.patch(reports.metadata.name, { data: { [name]: text } });
  }

  has(condition: Condition) {
    return this.#conditions.includes(condition);
  }

  /** Returns the function that ends it. */
  impose(condition: Condition) {
    this.#conditions.push(condition);
    return () => void this.#conditions.splice(this.#conditions.indexOf(condition), 1);
  }

  /** The operator cannot be blamed for missing what happens from now until the returned function is called. */
  blind({ atMostMs = Infinity, lingersMs = 0 } = {}) {
    const spell = { from: this.now, to: this.now + atMostMs };
    this.#blindSpells.push(spell);
    return () => void (spell.to = Math.min(spell.to, this.now + lingersMs));
  }

  /** The operator has had the means to know all that happened before this moment. */
  get knownUntil() {
    let known = this.now - NEWS_MS;
    for (const { from, to } of this.#blindSpells.toReversed()) {
      if (to >= known) known = Math.min(known, from - NEWS_MS);
    }
    return known;
  }

  /** A moment that is between so many seconds away. */
  within(least: number, most: number) {
    return this.now + this.random.delay(least, most) * SECOND;
  }

  fail(property: Property, message: string): never {
    throw new Violation<Property>(property, message);
  }

  step(ms: number) {
    this.now += ms;
    this.time = new Date(this.now).toISOString();
    this.kubernetes.step();
    this.failover.step();
    this.routes.step();
    for (const program of this.kubernetes.programs()) program.report?.();
  }

  #parse<T>(object: object | undefined, text: () => string | undefined) {
    if (object && !this.#parsed.has(object)) this.#parsed.set(object, JSON.parse(text() ?? "null") ?? undefined);
    return object && (this.#parsed.get(object) as T | undefined);
  }
}
