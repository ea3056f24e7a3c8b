// Runs a scenario again in a sandbox of its own, which has no IPv4 address.
import { isIPv6 } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../../src/cli/sandbox/sandbox.ts";

test("every part works on IPv6", { timeout: 1_200_000 }, async () => {
  const sandbox = new Sandbox(`${new Sandbox().name.slice(0, 30)}-ipv6`);
  onTestFinished(() => sandbox.down(), 120_000);
  await sandbox.up({ nodes: 2, ipv6: true });

  const paths = "{.items[*].status.podIPs[*].ip} {.items[*].spec.clusterIPs[*]}";
  const { stdout: addresses } = await sandbox.run(["kubectl", "get", "pods,services", "-A", `-o=jsonpath=${paths}`]);
  expect(
    addresses
      .trim()
      .split(/\s+/)
      .filter((address) => !isIPv6(address)),
  ).toEqual([]);

  const chosen = ["test/scenarios/extended/environment.test.ts", "--testNamePattern=every part works"];
  const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--project=extended", ...chosen];
  const { status, stdout, stderr } = await sandbox.run(vitest, { env: { ...process.env, NO_COLOR: "1" } });
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Tests +1 passed/);
});
