// A world whose members also keep parameters as PostgreSQL does, and that notes every stop.
import { acknowledgementsWanted } from "../../src/rules/ha/sync-set.ts";
import { startParametersOf } from "../../src/drivers/postgres/configuration/start-parameters.ts";
import { STANDBY_LIMITS } from "../../src/wire/limits.ts";
import { World } from "./world.ts";

type Parameters = Record<string, string>;

/** Read at start. The last belongs to an extension, so only Postgres knows that. */
const UNSET: Parameters = {
  max_connections: "100",
  max_locks_per_transaction: "64",
  max_prepared_transactions: "0",
  max_wal_senders: "32",
  max_worker_processes: "8",
  shared_buffers: "128",
  "timescaledb.max_background_workers": "16",
};
const NAMES = Object.keys(UNSET);

/** A configuration with this parameter is refused. */
export const TYPO = "work_men";

interface Server {
  podUid?: string;
  accepted: Parameters;
  revision?: string;
  running?: Parameters;
  restarted?: string;
}

export interface Stop {
  member: string;
  /** `outgrown` is a standby's own restart, which passes no gate. */
  how: "restart" | "newPod" | "switchover" | "fence" | "outgrown";
  primary: boolean;
  commitsWait: boolean;
}

const settingsOf = (chosen: Parameters): Parameters =>
  Object.fromEntries(
    NAMES.map((name) => {
      const text = chosen[name] ?? UNSET[name]!;
      return [name, String(Number.parseInt(text) * (text.endsWith("GB") ? 1024 : 1))];
    }),
  );

export class PostgresWorld extends World {
  stops: Stop[] = [];
  /** As agents that report neither their start parameters nor what is not replicated. */
  oldAgents = false;
  readonly #servers = new Map<string, Server>();

  get primary() {
    const lead = this.record?.lead;
    return lead?.kind === "primary" ? lead.member : "shop-1";
  }

  override obey() {
    if (!this.input) return this;
    const { orders } = this.input;
    const former = this.primary;
    const isUp = (name: string) => this.#servers.get(name)?.running !== undefined && !orders.fenced?.includes(name);
    const successor = isUp(former) ? undefined : orders.members.find(isUp);
    if (successor && orders.fenced?.includes(former)) {
      this.setRecord({ lead: { kind: "primary", member: successor }, epoch: this.record!.epoch + 1 });
    }
    super.obey();

    for (const [name, server] of this.#servers) {
      const restarts = orders.restart?.member === name && orders.restart.id !== server.restarted;
      if (restarts) server.restarted = orders.restart!.id;
      if (name === former && former !== this.primary) this.#stop(name, "switchover", former);
      else if (orders.fenced?.includes(name)) this.#stop(name, "fence", former);
      else if (server.podUid !== this.pod(name)?.metadata.uid) this.#stop(name, "newPod", former);
      else if (restarts) this.#stop(name, "restart", former);
    }
    const primaryFirst = this.members.toSorted((a, b) => Number(b === this.primary) - Number(a === this.primary));
    for (const name of primaryFirst) this.#run(name);
    return this;
  }

  #stop(member: string, how: Stop["how"], primary: string) {
    const server = this.#servers.get(member)!;
    const { orders } = this.input;
    if (!server.running) return;
    server.running = undefined;
    const others = orders.members.filter(
      (name) => name !== member && name !== this.primary && !orders.fenced?.includes(name),
    );
    const isStandby = member !== primary || how === "switchover";
    const counted = orders.durability === "Required" && isStandby && !orders.fenced?.includes(this.primary);
    const commitsWait = counted && orders.members.includes(member) && others.length < acknowledgementsWanted(orders);
    this.stops.push({ member, how, primary: member === primary, commitsWait });
  }

  #run(name: string) {
    const { postgres, revision, orders } = this.input;
    const leader = this.#servers.get(this.primary);
    // A clone inherits the last good configuration.
    const server = this.#servers.get(name) ?? { accepted: leader?.accepted ?? {} };
    this.#servers.set(name, Object.assign(server, { podUid: this.pod(name).metadata.uid }));
    const refuses = TYPO in postgres.parameters;
    if (!refuses) Object.assign(server, { accepted: postgres.parameters, revision });

    const wanted = settingsOf(server.accepted);
    const needed = name === this.primary ? undefined : leader?.running;
    const tooLow = (values: Parameters) => STANDBY_LIMITS.filter((limit) => +values[limit]! < +(needed?.[limit] ?? 0));
    if (server.running && tooLow(server.running).length > 0) this.#stop(name, "outgrown", this.primary);
    if (!orders.fenced?.includes(name)) {
      server.running ??= { ...wanted, ...Object.fromEntries(tooLow(wanted).map((limit) => [limit, needed![limit]!])) };
    }

    const { running = wanted } = server;
    const settings = NAMES.map((each) => ({
      ...{ name: each, running: running[each]!, builtIn: UNSET[each]!, fromFile: false },
      unit: each === "shared_buffers" ? "MB" : null,
    }));
    const lowersLimits = STANDBY_LIMITS.some((limit) => +wanted[limit]! < +running[limit]!);
    this.report(name, { startParameters: null });
    this.report(name, {
      revision: server.revision ?? null,
      problem: refuses ? { cause: `PostgreSQL refuses the configuration: ${TYPO}`, remedy: "correct it" } : null,
      refusedRevision: refuses && !this.oldAgents ? revision : null,
      pendingRestart: NAMES.filter((each) => running[each] !== wanted[each]),
      ...(this.report(name).primary && { primary: { lowersLimits } }),
      ...(server.running &&
        !this.oldAgents && { startParameters: startParametersOf(settings, { chosen: server.accepted, defaults: {} }) }),
    });
  }
}
