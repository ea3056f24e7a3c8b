// PgBouncer in front of three members: what its clients see when the primary changes.
import { expect } from "vitest";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { connect, pooled, poolerNames, poolerPods, SOON } from "../support/clients.ts";
import { expectUnseenThroughPooler } from "../support/pgbench.ts";
import { sharedCluster } from "../support/scenario.ts";

const SWITCHOVERS = 10;

// The outages are those of the ledger, which writes past the pooler.
sharedCluster({ spec: { pooler: { instances: 2, mode: "transaction" } } }, (scenario) => {
  scenario(
    "pgbench sees no error over ten switchovers and a rollout",
    { seconds: 600, outages: SWITCHOVERS + 1 },
    async ({ cluster }) => {
      const [before, { epoch }] = [await poolerNames(cluster), (await cluster.record())!];
      const transactions = await expectUnseenThroughPooler(cluster, async () => {
        for (let round = 0; round < SWITCHOVERS; round++) {
          await cluster.switchover();
          await cluster.ready();
        }
        cluster.mayRestart("pod");
        // The primary switches over, and may be a standby for a moment before its pod goes.
        cluster.mayRestart("postmaster", await cluster.primary());
        await cluster.patch({ resources: { requests: { cpu: "10m" } }, metadata: { labels: { team: "a" } } });
        await cluster.ready(240);
      });

      expect(transactions).toBeGreaterThan(100);
      expect((await cluster.record())!.epoch).toBeGreaterThan(epoch + SWITCHOVERS);
      expect(Object.values(cluster.restarts()).map(({ pod }) => pod)).toEqual([1, 1, 1]);
      expect(await poolerNames(cluster)).toEqual(before);
      expect((await poolerPods(cluster)).map(({ metadata }) => metadata.labels?.team)).toEqual(["a", "a"]);
    },
  );

  scenario("an open transaction holds up no switchover", { outages: 1 }, async ({ cluster }) => {
    const target = await pooled(cluster);
    const [open, idle] = [await connect(target), await connect(target)];
    await open.query("begin; select 1");
    await cluster.switchover();
    await expect(open.query("commit")).rejects.toThrow();
    await idle.query("create table after_switchover ()");
    await idle.end();
  });

  scenario("a pooler that falls silent is taken out of its Service", async ({ sandbox, cluster }) => {
    const { metadata, spec, status } = (await poolerPods(cluster))[0]!;
    await sandbox.dropPackets(spec!.nodeName!, `ip saddr ${status!.podIP} tcp dport 5433`);
    await expect.poll(() => poolerNames(cluster), SOON).not.toContain(metadata.name);
    const event = expect.objectContaining({ reason: "PoolerSilent", message: expect.stringContaining(metadata.name) });
    await expect.poll(() => cluster.events(), SOON).toContainEqual(event);
  });

  scenario(
    "when the primary and one pooler vanish, the other pooler lets go of the primary and keeps its idle clients",
    { outages: 1 },
    async ({ sandbox, cluster, ledger, note }) => {
      const [lost, kept] = await poolerPods(cluster);
      const target = await pooled(cluster);
      const survivor = { ...target, host: kept!.status!.podIP };
      const [busy, idle] = [await connect(survivor), await connect(survivor)];
      const through = await Ledger.open(target);
      try {
        const hanging = busy.query("select pg_sleep(300)").catch((error: Error) => error);
        await through.advances(20);
        const began = performance.now();
        await Promise.all([
          cluster.isolate(await cluster.primary()),
          sandbox.dropPackets(lost!.spec!.nodeName!, `ip saddr ${lost!.status!.podIP}`),
        ]);

        expect(await hanging).toBeInstanceOf(Error);
        await Promise.all([ledger.resumes(), through.resumes()]);
        expect((await idle.query("select pg_is_in_recovery() as standby")).rows).toEqual([{ standby: false }]);
        note(`gaps: ${ledger.longestGapMs(began)} ms direct, ${through.longestGapMs(began)} ms through the pooler`);
        await sandbox.heal();
        await cluster.ready();
        expect(await through.missing()).toEqual([]);
      } finally {
        through.stop();
        await idle.end();
      }
    },
  );
});
