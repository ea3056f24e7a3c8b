import { afterAll, describe, test, type TestContext } from "vitest";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import type { KubeClient } from "../../../src/drivers/kubernetes/client.ts";
import { createNamespace, removeNamespace } from "./namespace.ts";
import { ScenarioSandbox } from "./sandbox.ts";
import { DEFAULT_SECONDS, onStage, runTrial } from "./trial.ts";
import type { Stage, StageOptions, Trial, TrialOptions, Verdict } from "./trial.ts";

export { applyObjects, howdah, kubectl } from "./commands.ts";
export { DEFAULT_SPEC } from "./trial.ts";
export { waitFor } from "../../../src/cli/sandbox/wait.ts";

Ledger.easeOff();

type Body<Given> = (given: Given) => Promise<unknown>;
type Arguments<Options, Given> = [body: Body<Given>] | [options: Options, body: Body<Given>];

/** A scenario times itself out first, so that it still keeps its logs and heals the sandbox. */
const settings = ({ seconds = DEFAULT_SECONDS, alone }: StageOptions) => ({
  timeout: (seconds + 240) * 1000,
  tags: alone ? ["alone"] : [],
});

function unpack<Options extends StageOptions, Given>(rest: Arguments<Options, Given>) {
  const [options, body] = rest.length === 1 ? [{} as Options, rest[0]] : rest;
  return [{ alone: false, ...options }, body] as const;
}

function report({ annotate }: TestContext, { acknowledged, longestGapMs, outages, restarts }: Verdict) {
  const gaps = `outages: ${outages}; longest write gap ${longestGapMs} ms`;
  return annotate(`${acknowledged} commits, none lost; ${gaps}; restarts: ${restarts}`, "ledger");
}

/**
 * Runs `body` on a Ready cluster of its own, under a ledger. Then it ends every fault and checks that the cluster
 * heals, that no acknowledged commit is missing, and that there were no more restarts and outages than allowed.
 */
export function scenario(title: string, ...rest: Arguments<TrialOptions, Trial>) {
  const [options, body] = unpack(rest);
  test(title, settings(options), async (context) => report(context, await runTrial(title, options, body)));
}

/** For what needs a namespace but no running cluster, or applies its own. There is no ledger and no closing check. */
export function bareScenario(title: string, ...rest: Arguments<StageOptions, Stage>) {
  const [options, body] = unpack(rest);
  test(title, settings(options), async () => void (await onStage(title, options, body)));
}

type SharingOptions = Pick<TrialOptions, "seconds" | "alone" | "outages" | "ends">;
type SharingScenario = (title: string, ...rest: Arguments<SharingOptions, Trial>) => void;

/**
 * The scenarios that `define` declares run in order on one cluster, each with its own ledger and closing checks.
 * Any of them may be the first: a run can resume in the middle, and after a failure the cluster is made anew.
 */
export function sharedCluster(common: TrialOptions, define: (scenario: SharingScenario) => void) {
  let namespace: string | undefined;
  const discard = async () => {
    const used = namespace;
    namespace = undefined;
    if (used) await withKube((kube) => removeNamespace(kube, used));
  };
  describe("on one cluster", () => {
    afterAll(discard, 60_000);
    define((title, ...rest) => {
      const [options, body] = unpack(rest.length === 1 ? [common, rest[0]] : [{ ...common, ...rest[0] }, rest[1]]);
      test(title, settings(options), async (context) => {
        context.onTestFailed(discard, 60_000);
        namespace ??= await withKube((kube) => createNamespace(kube, common.podSecurity));
        await report(context, await runTrial(title, { ...options, namespace }, body));
      });
    });
  });
}

function withKube<T>(work: (kube: KubeClient) => Promise<T>) {
  const { kube } = new ScenarioSandbox();
  return work(kube).finally(() => kube.close());
}
