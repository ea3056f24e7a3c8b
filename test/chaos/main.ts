// Throws seeded random faults at a cluster under the ledger.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, Option } from "commander";
import { pgOperations } from "../../src/api/kinds.ts";
import { allOf } from "../../src/drivers/system/lanes.ts";
import type { LogLine } from "../scenarios/support/evidence.ts";
import { positiveInteger, runProgram } from "../scenarios/support/program.ts";
import { runTrial, type Trial } from "../scenarios/support/trial.ts";
import { DEPENDANTS_SPEC, withDependants } from "./dependants.ts";
import { CAUSES, putBehind, type Hit, type Target } from "./faults.ts";
import { explainGap, LONG_GAP_MS, type Thrown } from "./long-gaps.ts";
import { watchRoutes } from "./routes.ts";
import { HARMLESS, schedule, type Fault, type Round } from "./schedule.ts";

const RECOVERY_SECONDS = 180;

interface Options {
  seed: number;
  faults: number;
  minutes?: number;
}

class Chaos {
  readonly thrown: Thrown[] = [];
  /** The faults that may interrupt writes, once each. */
  harmful = 0;
  readonly #trial: Trial;
  readonly #routes: LogLine[];
  readonly #began = performance.now();
  #gapsToldUntil = 0;

  constructor(trial: Trial) {
    this.#trial = trial;
    this.#routes = watchRoutes(trial);
  }

  async run({ seed, faults, minutes }: Options) {
    const { cluster } = this.#trial;
    for (const round of schedule(seed, (await cluster.members()).length)) {
      if (minutes ? this.#seconds >= minutes * 60 : this.thrown.length >= faults) return;
      await this.#play(round).finally(() => this.#tellLongGaps());
    }
  }

  async #play({ faults, laggard, rests }: Round) {
    if (laggard !== undefined) await this.#settle();
    const targets = await this.#targets();
    const target = (index: number) => targets[index % targets.length]!;
    const endLag = laggard === undefined ? undefined : await this.#putBehind(target(laggard));
    await allOf(faults.map((fault) => this.#cause(fault, target(fault.target))));
    await this.#trial.ledger.resumes(RECOVERY_SECONDS);
    await endLag?.();
    if (rests) await this.#rest();
  }

  async #settle() {
    const { cluster, kube, namespace } = this.#trial;
    for (const { metadata } of (await kube.list(pgOperations, { namespace })).items)
      await cluster.operationEnds(metadata.name);
    await cluster.ready(RECOVERY_SECONDS);
  }

  async #putBehind(target: Target) {
    return this.#note("lagging-standby", await putBehind(this.#trial, target), Date.now());
  }

  get #seconds() {
    return (performance.now() - this.#began) / 1000;
  }

  /** The primary first. */
  async #targets(): Promise<Target[]> {
    const { cluster } = this.#trial;
    const primary = await cluster.primary();
    const members = [primary, ...(await cluster.runningMembers()).filter((member) => member !== primary)];
    return Promise.all(members.map(async (member) => ({ member, node: await cluster.nodeOf(member) })));
  }

  async #cause({ kind, afterMs, lastsMs }: Fault, target: Target) {
    await sleep(afterMs);
    const from = Date.now();
    const hit = await CAUSES[kind](this.#trial, target);
    if (!hit) return;
    if (!HARMLESS.includes(kind)) {
      this.harmful++;
      // Any member may be deposed or rewound for it. Pods, containers and agents restart only as a fault's victim.
      this.#trial.cluster.mayRestart("postmaster");
    }
    const end = this.#note(kind, hit, from, lastsMs);
    await sleep(lastsMs);
    await end();
  }

  /** Answers with the way to end the fault. */
  #note(kind: string, hit: Hit, from: number, lastsMs = 0) {
    const thrown: Thrown = { name: `#${this.thrown.length + 1} ${kind}: ${hit.victim}`, from };
    this.thrown.push(thrown);
    this.#say(`${thrown.name}${lastsMs ? `, for ${(lastsMs / 1000).toFixed(1)} s` : ""}`);
    return async () => {
      await hit.end?.();
      thrown.to = Date.now();
    };
  }

  #tellLongGaps() {
    const { ledger, log } = this.#trial;
    const gaps = ledger.gaps({ since: this.#gapsToldUntil, longerThanMs: LONG_GAP_MS });
    this.#gapsToldUntil = performance.now();
    for (const { from, ms } of gaps) {
      const lines = explainGap({ from: performance.timeOrigin + from, ms }, this.thrown, log(), this.#routes);
      console.log(lines.map((line) => `${" ".repeat(11)}${line}`).join("\n"));
    }
  }

  async #rest() {
    const { cluster, ledger } = this.#trial;
    const { primary } = await cluster.ready(RECOVERY_SECONDS);
    const lost = (await ledger.missing()).length;
    assert.equal(lost, 0, `${lost} acknowledged commits are lost`);
    this.#say(`Ready, with ${primary} as primary and all ${ledger.acknowledged} commits`);
  }

  #say(text: string) {
    console.log(`${this.#seconds.toFixed(1).padStart(7)} s  ${text}`);
    this.#trial.note(text);
  }
}

const command = new Command("npm run chaos --")
  .addOption(
    new Option("--seed <number>", "decides the faults").argParser(positiveInteger).default(randomInt(1, 1e6), "random"),
  )
  .addOption(new Option("--faults <count>", "stop after this many").argParser(positiveInteger).default(100))
  .addOption(new Option("--minutes <count>", "stop after this long").argParser(positiveInteger).conflicts("faults"));

await runProgram<Options>(command, async (options) => {
  console.log(`Seed ${options.seed}`);
  const seconds = 600 + (options.minutes ? options.minutes * 60 : options.faults * 60);
  let chaos: Chaos | undefined;
  let ofDependants = "";
  const allowance = {
    seconds,
    spec: DEPENDANTS_SPEC,
    // The closing checks read it.
    get outages() {
      return chaos?.harmful;
    },
  };
  const { acknowledged, longestGapMs, outages, restarts } = await runTrial(
    `chaos ${options.seed}`,
    allowance,
    async (trial) => (ofDependants = await withDependants(trial, () => (chaos = new Chaos(trial)).run(options))),
  );
  console.log(`\n${chaos?.thrown.length} faults, ${acknowledged} acknowledged commits, 0 lost, no needless restart.`);
  console.log(ofDependants);
  console.log(`${outages} outages, of ${chaos?.harmful} allowed. Restarts: ${restarts}.`);
  console.log(`The cluster ended Ready with no help. The longest write gap was ${(longestGapMs / 1000).toFixed(1)} s.`);
});
