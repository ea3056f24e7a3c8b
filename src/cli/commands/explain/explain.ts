import type { InspectOptions } from "../inspect/inspect.ts";
import { observe } from "../../observe.ts";
import { print } from "../../output.ts";
import { requireCluster, withSession } from "../../session.ts";
import { explanationOf, explanationText } from "./explanation.ts";

export function explain(name: string, options: InspectOptions): Promise<void> {
  return withSession(options, async (session) => {
    const observation = await observe(session, await requireCluster(session, name));
    if (!observation.sawInput)
      console.error("You may not read its Secrets, so this is what the operator last reported.");
    const explanation = explanationOf(observation);
    print(options, explanation, explanationText(explanation, observation.snapshot.now));
  });
}
