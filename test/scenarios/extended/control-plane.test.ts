// A kubelet or the operator is lost.
import { expect } from "vitest";
import { moveOperatorTo } from "../support/operator-place.ts";
import { scenario } from "../support/scenario.ts";

scenario(
  "the primary leaves a node whose kubelet is cut off, before its pod is evicted",
  { alone: true, outages: 1, waits: { silentNode: "15s" } },
  async (given) => {
    const { sandbox, cluster, ledger } = given;
    const former = await cluster.primary();
    const [standby] = (await cluster.standbys()) as [string];
    const node = await cluster.primaryNode();
    await moveOperatorTo(sandbox, await cluster.nodeOf(standby));

    cluster.mayRestart("postmaster", former);
    // What pods send is forwarded, and has no owner on the node.
    await sandbox.dropPackets(node, "meta skuid 0 tcp dport 6443");

    await expect.poll(() => cluster.primary(), { timeout: 150_000, interval: 1000 }).not.toBe(former);
    await ledger.resumes();
    expect(JSON.stringify(await cluster.events())).toContain(`because node ${node} has stopped reporting`);
    const pod = (await cluster.pods()).find(({ metadata }) => metadata.name === former);
    expect(pod?.metadata).not.toHaveProperty("deletionTimestamp");
  },
);

scenario(
  "the operator's node dies with the primary on it",
  { alone: true, outages: 1 },
  async ({ sandbox, cluster, ledger }) => {
    const former = await cluster.primary();
    const node = await cluster.primaryNode();
    await moveOperatorTo(sandbox, node);

    await sandbox.powerOff(node);

    await ledger.resumes();
    expect(await cluster.primary()).not.toBe(former);
  },
);
