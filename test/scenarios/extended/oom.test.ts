// What the kernel does to a container that is out of memory, and which pods it picks.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { resource, type KubeObject } from "../../../src/api/resources.ts";
import { scenario, sharedCluster } from "../support/scenario.ts";

const limitRanges = resource<KubeObject & { spec: object }>("v1", "LimitRange", "limitranges");

// So long that only the knowledge of the primary's end can explain a failover.
sharedCluster({ outages: 1, spec: { failover: { detectAfter: "60s" } } }, (scenario) => {
  scenario("every process of the primary is killed: a standby takes over", async ({ cluster, sandbox, ledger }) => {
    const former = await cluster.primary();
    const processes = sandbox.processesOf(await cluster.pod(former));
    const first = processes.find(({ parent }) => !processes.some(({ pid }) => pid === parent))!;
    cluster.mayRestart("container", former);

    // When a container's first process dies, the kernel kills all the others.
    sandbox.signal(first.pid, "SIGKILL");

    await ledger.resumes();
    await expect.poll(() => cluster.primary()).not.toBe(former);
  });

  scenario("no pod is BestEffort, and a namespace's own defaults go first", async ({ cluster, kube }) => {
    const [standby] = await cluster.standbys();
    const before = await cluster.pod(standby!);
    expect(before.status?.qosClass).toBe("Burstable");

    const limits = [{ type: "Container", defaultRequest: { memory: "200Mi" } }];
    await kube.create(limitRanges, { metadata: cluster.ref("defaults"), spec: { limits } });
    await cluster.deletePod(standby!);

    const requests = async () => (await cluster.pod(standby!)).spec?.containers[0]?.resources?.requests;
    await expect.poll(requests).toEqual({ memory: "200Mi" });
  });
});

scenario("an agent that takes longer than detectAfter to restart causes no failover", async (trial) => {
  const { sandbox, cluster, ledger } = trial;
  const [{ epoch }, primary] = [(await cluster.record())!, await cluster.primary()];
  const pid = cluster.watch.pidOf(primary, "agent");
  const { parent } = sandbox.processesOf(await cluster.pod(primary)).find((process) => process.pid === pid)!;

  const resume = sandbox.signal(parent, "SIGSTOP");
  await cluster.signal(primary, "agent");
  await sleep(4000);
  await resume();

  await expect.poll(() => cluster.restarts()[primary]?.agent).toBe(1);
  await ledger.advances(800);
  expect((await cluster.record())?.epoch).toBe(epoch);
});
