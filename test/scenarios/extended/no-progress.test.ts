// That agents and jobs give up work that stands still. How that is judged is tested in test/postgres.
import { expect } from "vitest";
import { annotations } from "../../../src/api/names.ts";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { backUp, provideKeys, WITH_S3 } from "../support/backups.ts";
import { kubectl, scenario } from "../support/scenario.ts";

scenario(
  "a clone and a drill that make no progress are tried again, and then reported",
  { spec: { instances: 1, ...WITH_S3 }, before: provideKeys, waits: { stuckWork: "2s" } },
  async ({ sandbox, cluster }) => {
    await backUp(cluster);
    const drill = await cluster.startOperation({ verifyBackup: { query: "select pg_sleep(3600)" } });

    // A clone begins with a checkpoint, so its source says nothing and keeps the connection open.
    const processes = sandbox.processesOf(await cluster.pod("shop-1"));
    const checkpointer = processes.find((process) => commandLineOf(process).join().includes("checkpointer"));
    const resume = await sandbox.signal(checkpointer!.pid, "SIGSTOP");
    await cluster.patch({ instances: 2 });
    await expect
      .poll(async () => (await cluster.condition("Stalled"))?.message, { timeout: 90_000 })
      .toContain("clone keeps failing: it made no progress");
    await resume();

    expect((await cluster.operationEnds(drill)).status).toMatchObject({
      phase: "Failed",
      message: expect.stringContaining("made no progress for 8s, in the last of 3 tries"),
    });
    await kubectl(["annotate", "-n", cluster.namespace, "pgcluster", cluster.name, `${annotations.waits}-`]);
    await cluster.operate({ verifyBackup: {} });
    await cluster.ready();
  },
);
