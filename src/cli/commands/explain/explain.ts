import type { InspectOptions } from "../inspect/inspect.ts";
import { FEW_CONNECTIONS, observationOf, readSurroundings } from "../../observe.ts";
import { print } from "../../output.ts";
import { ahead, requireCluster, withSession } from "../../session.ts";
import { explanationOf, explanationText } from "./explanation.ts";

export function explain(name: string, options: InspectOptions): Promise<void> {
  return withSession({ ...options, ...FEW_CONNECTIONS }, async (session) => {
    const surroundings = ahead(readSurroundings(session, name));
    const observation = observationOf(await requireCluster(session, name), await surroundings);
    if (!observation.sawInput)
      console.error("You may not read its Secrets, so this is what the operator last reported.");
    const explanation = explanationOf(observation);
    print(options, explanation, explanationText(explanation, observation.snapshot.now));
  });
}
