import { expect } from "vitest";
import { moveOperatorTo } from "../support/operator-place.ts";
import { scenario } from "../support/scenario.ts";

const OUTAGE_MS = 120_000;

scenario("writes go on through minutes without the API server, and Postgres restarts meanwhile", async (given) => {
  const { sandbox, cluster, ledger } = given;
  const primary = await cluster.primary();
  const [standby] = (await cluster.standbys()) as [string];
  const { epoch } = (await cluster.record())!;

  await sandbox.stopApi();
  const stoppedAt = performance.now();
  await ledger.advances(2000);
  expect(cluster.restarts()[primary]?.postmaster).toBe(0);

  for (const member of [standby, primary]) {
    await cluster.signal(member, "postmaster", "SIGKILL");
    await expect.poll(() => cluster.restarts()[member]?.postmaster).toBe(1);
    await ledger.resumes();
  }
  await cluster.signal(primary, "agent", "SIGKILL");
  while (performance.now() - stoppedAt < OUTAGE_MS) await ledger.advances(500);

  await sandbox.startApi();
  await cluster.ready();
  expect(await cluster.record()).toMatchObject({ epoch, lead: { member: primary } });
  expect(cluster.restarts()[primary]).toMatchObject({ postmaster: 1, container: 0 });
});

scenario("the operator's node dies with the primary on it", async ({ sandbox, cluster, ledger }) => {
  const former = await cluster.primary();
  const node = await cluster.primaryNode();
  await moveOperatorTo(sandbox, node);

  await sandbox.powerOff(node);

  await ledger.resumes();
  expect(await cluster.primary()).not.toBe(former);
});

scenario("the primary dies while the API server is down, and is replaced when that returns", async (given) => {
  const { sandbox, cluster, ledger } = given;
  const former = await cluster.primary();
  const node = await cluster.primaryNode();
  await sandbox.stopApi();
  await ledger.advances(200);

  await sandbox.powerOff(node);
  await sandbox.startApi();

  await ledger.resumes();
  expect(await cluster.primary()).not.toBe(former);
});
