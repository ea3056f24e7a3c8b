import assert from "node:assert/strict";
import type { ClusterSpecInput } from "../src/api/cluster.ts";
import { DEFAULT_SPEC } from "../test/scenarios/support/trial.ts";
import type { Contender } from "./contender.ts";

function howdah(name: string, spec: Partial<ClusterSpecInput>): Contender {
  return {
    name,
    periodMs: 500,
    remembersNodeLoss: true,
    async start({ cluster }) {
      await cluster.apply({ ...DEFAULT_SPEC, ...spec });
      return {
        connection: await cluster.connection(),
        switchover: () => cluster.switchover(),
        async whole() {
          const { durability } = await cluster.ready();
          await cluster.becomes("Protected");
          assert.equal(durability, "Required");
          return cluster.pod(await cluster.primary());
        },
      };
    },
  };
}

export const howdahDefaults = howdah("Howdah", {});
export const howdahFast = howdah("Howdah, detectAfter 1s", { failover: { detectAfter: "1s" } });
