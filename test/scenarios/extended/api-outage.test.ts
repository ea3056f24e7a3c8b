import { expect } from "vitest";
import { labels } from "../../../src/api/names.ts";
import { services } from "../../../src/api/resources.ts";
import { scenario } from "../support/scenario.ts";

const OUTAGE_MS = 120_000;
/** After outages, Kubernetes' own controllers wait up to a minute to watch again, and another to list again. */
const CONTROLLERS_BACK_OFF_SECONDS = 130;

scenario(
  "writes go on through minutes without the API server, and Postgres restarts meanwhile",
  { alone: true, outages: 1, seconds: 480 },
  async (given) => {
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
    await sandbox.settled();
    await cluster.ready();
    expect(await cluster.record()).toMatchObject({ epoch, lead: { member: primary } });
    expect(cluster.restarts()[primary]).toMatchObject({ postmaster: 1, container: 0 });
  },
);

scenario(
  "the primary dies while the API server is down, and is replaced when that returns",
  { alone: true, outages: 1 },
  async (given) => {
    const { sandbox, cluster, ledger, kube } = given;
    const standbys = await cluster.standbys();
    const node = await cluster.primaryNode();
    await sandbox.stopApi();
    await ledger.advances(200);

    await sandbox.powerOff(node);
    await sandbox.startApi();

    const routedTo = async () => (await kube.get(services, cluster.ref("shop-rw")))?.spec?.selector?.[labels.member];
    await expect.poll(routedTo).toBeOneOf(standbys);
    await ledger.resumes(CONTROLLERS_BACK_OFF_SECONDS);
    expect(await cluster.primary()).toBe(await routedTo());
  },
);
