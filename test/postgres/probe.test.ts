import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { socketFile } from "../../src/drivers/postgres/installation.ts";
import { Postmaster } from "../../src/drivers/postgres/process/postmaster.ts";
import { ConnectionProbe, sleepsOf } from "../../src/drivers/postgres/process/probe.ts";
import { LocalPostgres } from "./local.ts";

/** A postmaster that the probe has just vouched for with no connection. */
async function idleServer(version: string) {
  const local = await LocalPostgres.create(version);
  onTestFinished(() => local.remove());
  await local.start({ autovacuum: "off" });
  const lockFile = join(local.installation.data, "postmaster.pid");
  const pid = Number.parseInt(readFileSync(lockFile, "utf8"));
  const clock = { now: 0 };
  const probe = new ConnectionProbe(local.installation, () => clock.now);
  const wakesIt = async () => {
    const before = sleepsOf(pid);
    expect(await probe.answers(pid)).toBe(true);
    return before === undefined || sleepsOf(pid) !== before;
  };
  await expect.poll(wakesIt).toBe(false);
  return { local, lockFile, pid, clock, probe, wakesIt };
}

describe.each(["13", "18"])("an idle postmaster of PostgreSQL %s", (version) => {
  test("is asked again once a client has connected, and every few seconds", async () => {
    const { local, clock, wakesIt } = await idleServer(version);
    await local.connect();
    expect(await wakesIt()).toBe(true);

    await expect.poll(wakesIt).toBe(false);
    clock.now += 10_000;
    expect(await wakesIt()).toBe(true);
  });

  test("gives no sign of health while it is stopped", async () => {
    const { pid, probe } = await idleServer(version);
    process.kill(pid, "SIGSTOP");
    expect(await probe.answers(pid)).toBe(false);
    process.kill(pid, "SIGCONT");
    expect(await probe.answers(pid)).toBe(true);
  });

  test("gives none once its socket is gone", async () => {
    const { local, pid, probe } = await idleServer(version);
    rmSync(socketFile(local.installation));
    expect([await probe.answers(pid), await probe.answers(pid)]).toEqual([false, false]);
  });

  test("is seen to begin a shutdown, and to lose its lock file", async () => {
    const { local, lockFile, pid } = await idleServer(version);
    const postmaster = new Postmaster(local.installation, () => undefined);
    expect(await postmaster.phase(Infinity)).toBe("ready");
    process.kill(pid, "SIGTERM");
    await expect.poll(() => postmaster.phase(Infinity)).toBe("stopping");
    rmSync(lockFile);
    expect(await postmaster.phase(Infinity)).toBeUndefined();
  });
});
