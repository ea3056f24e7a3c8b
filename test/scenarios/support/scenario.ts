import { test } from "vitest";
import { DEFAULT_SECONDS, onStage, runTrial } from "./trial.ts";
import type { Stage, StageOptions, Trial, TrialOptions } from "./trial.ts";

export { applyObjects, howdah, kubectl } from "./commands.ts";
export { DEFAULT_SPEC } from "./trial.ts";
export { waitFor } from "../../../src/cli/sandbox/wait.ts";

type Body<Given> = (given: Given) => Promise<unknown>;
type Arguments<Options, Given> = [body: Body<Given>] | [options: Options, body: Body<Given>];

/** A scenario times itself out first, so that it still keeps its logs and heals the sandbox. */
const limits = ({ seconds = DEFAULT_SECONDS }: StageOptions) => ({ timeout: (seconds + 240) * 1000 });

/**
 * Runs `body` on a Ready cluster of its own, under a ledger. Then it ends every fault and checks that the cluster
 * heals, that no acknowledged commit is missing and that nothing restarted needlessly, and records the longest gap.
 */
export function scenario(title: string, ...rest: Arguments<TrialOptions, Trial>) {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest;
  test(title, limits(options), async ({ annotate }) => {
    const { acknowledged, longestGapMs } = await runTrial(title, options, body);
    await annotate(`${acknowledged} commits, none lost; longest write gap ${longestGapMs} ms`, "ledger");
  });
}

/** For what needs a namespace but no running cluster, or applies its own. There is no ledger and no closing check. */
export function bareScenario(title: string, ...rest: Arguments<StageOptions, Stage>) {
  const [options, body] = rest.length === 1 ? [{}, rest[0]] : rest;
  test(title, limits(options), async () => void (await onStage(title, options, body)));
}
