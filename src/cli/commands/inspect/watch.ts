import { print, withoutManagedFields, type OutputOptions } from "../../output.ts";
import { refreshed } from "../../refresh.ts";
import { paragraphs } from "../../table.ts";
import { canRedraw, CLEAR_SCREEN, paint } from "../../terminal.ts";
import { statusText, type ClusterFacts } from "./text.ts";

const REFRESH_MS = 1000;

/** Redraws a terminal, and gives anything else each new state once. It outlasts an outage, and says so meanwhile. */
export async function watchStatus(
  first: ClusterFacts,
  gather: () => Promise<ClusterFacts>,
  { output, server }: OutputOptions & { server: string },
): Promise<void> {
  const redraws = canRedraw() && !output;
  let told: { state?: string; trouble?: string } = {};
  for await (const { seen: facts, trouble } of refreshed(first, gather, { everyMs: REFRESH_MS, server })) {
    const text = statusText(facts, Date.now());
    const state = output ? facts.cluster.metadata.resourceVersion : statusText(facts, 0);
    if (redraws) console.log(CLEAR_SCREEN + paragraphs(trouble && paint(trouble, "bad"), text));
    else {
      if (trouble && !told.trouble) console.error(trouble);
      if (state !== told.state && told.state && output !== "json") console.log("---");
      if (state !== told.state) print({ output }, withoutManagedFields(facts.cluster), text);
    }
    told = { state, trouble };
  }
}
