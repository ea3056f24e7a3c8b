import { expect } from "vitest";
import { scenario } from "../support/scenario.ts";

/** Commits for ever on one session, and prints the id of each commit that comes back. */
const WRITER = `while :; do echo "insert into beside default values returning id;"; sleep 0.02; done |
  psql -U postgres -XqAt >/tmp/acknowledged 2>/tmp/complaints; touch /tmp/ended`;

scenario(
  "a client beside an isolated primary gets no acknowledgement",
  { alone: true, outages: 1 },
  async ({ sandbox, cluster, ledger }) => {
    const former = await cluster.primary();
    const node = await cluster.primaryNode();
    await cluster.sql("create table beside (id serial)");
    await cluster.exec(former, ["sh", "-c", `(${WRITER}) >/dev/null 2>&1 &`]);
    await expect.poll(() => cluster.sql("select count(*) > 10 from beside")).toBe("t");

    await sandbox.isolate(node);
    await ledger.resumes();
    expect(await cluster.primary()).not.toBe(former);
    await expect.poll(() => cluster.watch.pidOf(former, "postmaster")).toBeUndefined();
    await sandbox.rejoin(node);

    const acknowledged = (await cluster.exec(former, ["cat", "/tmp/acknowledged"])).split("\n");
    expect(acknowledged.length).toBeGreaterThan(10);
    expect((await cluster.sql("select id from beside")).split("\n")).toEqual(expect.arrayContaining(acknowledged));
  },
);
