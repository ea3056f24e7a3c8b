// What the commands say while the operator does not run.
import { expect } from "vitest";
import { howdah, sharedCluster } from "../support/scenario.ts";

sharedCluster({ spec: { instances: 2 }, alone: true }, (scenario) => {
  scenario("explain names the wait, the remedy and a stopped operator", async (trial) => {
    const { sandbox, cluster, namespace } = trial;
    const explain = (...args: string[]) => howdah(["explain", "shop", "-n", namespace, ...args]);
    await expect.poll(explain).toBe("shop is Ready.\n\nHowdah is not waiting for anything.");

    // A window that is half a day away, whenever this runs.
    const windows = [{ start: `0 ${(new Date().getUTCHours() + 12) % 24} * * *`, duration: "1h" }];
    const change = { resources: { requests: { cpu: "10m" } }, updates: { windows } };
    await sandbox.stopOperator();
    await cluster.patch(change);
    const text = await explain();
    expect(text).toContain("The operator is not running");
    expect(text).toMatch(/^Waiting for: .*window.*\nSince: .*\nUntil: .*\(in 1[12]h.*\nThen: .*\nYou can: /m);
    expect(text).toMatch(/^PENDING.*\n.*resources.*shop-1, shop-2/m);

    await sandbox.startOperator();
    await cluster.patch({ resources: null, postgres: { parameters: { work_men: "8MB" } } });
    // Each member reports the refusal when it meets it, so only with both is the status at rest.
    const stalled = async () => (await cluster.condition("Stalled"))?.message;
    await expect.poll(stalled).toMatch(/shop-1: [^]*shop-2: /);
    expect(JSON.parse(await explain("-o", "json")).stalls.join(" ")).toBe(await stalled());
    expect(await explain()).toMatch(/^shop is Stalled.[^]*Manual action is needed:\n.*work_men.*Remedy/);
    await cluster.patch({ postgres: { parameters: null }, updates: null });
  });

  scenario(
    "a stale status misleads neither status nor psql",
    { outages: 1 },
    async ({ sandbox, cluster, namespace }) => {
      const at = ["shop", "-n", namespace];
      await sandbox.stopOperator();
      await sandbox.powerOff(await cluster.primaryNode());
      await expect.poll(() => howdah(["status", ...at])).toMatch(/^Writes go to shop-\d, which the operator has not/);
      await expect.poll(() => howdah(["psql", ...at, "--", "-Atc", "select pg_is_in_recovery()"])).toBe("f");
    },
  );
});
