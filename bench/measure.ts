// One contender under one kind of fault, several times.
import { setTimeout as sleep } from "node:timers/promises";
import type { Pod } from "../src/api/resources.ts";
import { Ledger } from "../src/cli/sandbox/ledger.ts";
import { postmasterAmong } from "../src/cli/sandbox/processes.ts";
import { waitFor } from "../src/cli/sandbox/wait.ts";
import { onStage, type Stage } from "../test/scenarios/support/trial.ts";
import type { Contender, Subject } from "./contender.ts";

/** kube-proxy delays a change that follows another within a second, so a fault comes well after the last recovery. */
const QUIET_MS = 2500;

interface Moment extends Stage {
  subject: Subject;
  ledger: Ledger;
  primary: Pod;
}

/** Each returns once the old primary is out of the way. */
const FAULTS = {
  switchover: ({ subject }) => subject.switchover(),

  async "postmaster-killed"({ sandbox, primary }) {
    const postmaster = () => postmasterAmong(sandbox.processesOf(primary))?.pid;
    const victim = await waitFor("the primary's postmaster", postmaster);
    sandbox.signal(victim, "SIGKILL");
    await waitFor("a new postmaster", () => (postmaster() ?? victim) !== victim, { seconds: 120 });
  },

  async "node-loss"({ sandbox, ledger, primary }) {
    const node = primary.spec?.nodeName ?? "";
    await sandbox.powerOff(node);
    await ledger.resumes(120);
    await ledger.advances(100);
    await sandbox.powerOn(node);
  },
} satisfies Record<string, (moment: Moment) => Promise<unknown>>;

export type Fault = keyof typeof FAULTS;

export interface Measurement {
  /** Each run's longest write gap, from the fault until the cluster is whole again. */
  gapsMs: number[];
  lost: number;
}

export async function measure(contender: Contender, fault: Fault, runs: number): Promise<Measurement> {
  const phases = Array.from({ length: runs }, (_, run) => (run + 0.5) / runs);
  const batches = fault === "node-loss" && contender.remembersNodeLoss ? phases.map((phase) => [phase]) : [phases];
  const total: Measurement = { gapsMs: [], lost: 0 };
  for (const [index, batch] of batches.entries()) {
    const title = `bench ${contender.name} ${fault} ${index + 1}`;
    await onStage(title, { seconds: 180 * (batch.length + 1) }, (stage) =>
      runBatch(stage, contender, fault, batch, total),
    );
  }
  return total;
}

async function runBatch(stage: Stage, contender: Contender, fault: Fault, phases: number[], total: Measurement) {
  // Its sampling of processes would take CPU from one side only.
  stage.cluster.watch.stop();
  const subject = await contender.start(stage);
  let primary = await subject.whole();
  const ledger = await Ledger.open(subject.connection);
  try {
    for (const phase of phases) {
      await sleep(QUIET_MS + phase * contender.periodMs);
      const began = performance.now();
      await FAULTS[fault]({ ...stage, subject, ledger, primary });
      await ledger.resumes(120);
      primary = await subject.whole();
      await ledger.resumes();

      const { from = began, ms = 0 } = ledger.gaps({ since: began })[0] ?? {};
      stage.note(`no acknowledgement for the next ${Math.round(ms)} ms`, new Date(performance.timeOrigin + from));
      console.error(`${fault}, ${contender.name}: ${Math.round(ms)} ms`);
      total.gapsMs.push(Math.round(ms));
    }
    total.lost += (await ledger.missing()).length;
  } finally {
    ledger.stop();
  }
}
