import { expect } from "vitest";
import { ask, pooled } from "../support/clients.ts";
import { expectUnseenThroughPooler } from "../support/pgbench.ts";
import { scenario } from "../support/scenario.ts";

scenario(
  "clients of the pooler see no error over a switchover",
  // The ledger writes past the pooler, and does see it.
  { spec: { instances: 2, pooler: { instances: 1, mode: "transaction" } }, outages: 1 },
  async ({ cluster }) => {
    const [successor] = await cluster.standbys();
    await expectUnseenThroughPooler(cluster, async () => {
      await cluster.switchover();
      await cluster.ready();
    });
    expect(await ask(await pooled(cluster), "show cluster_name")).toBe(successor);
  },
);
