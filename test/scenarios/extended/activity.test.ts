// Sessions, locks and statements, by the commands and in the console, for a user with `edit` and one with `view`.
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { API_VERSION, pgClusters } from "../../../src/api/kinds.ts";
import type { Activity, Statements } from "../../../src/cli/model/activity.ts";
import { attempt } from "../../../src/drivers/system/programs.ts";
import { connect, SOON } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { openConsole } from "../support/console.ts";
import { howdah, kubectl, sharedCluster } from "../support/scenario.ts";
import { userWith } from "../support/users.ts";

/** It stands for data, and tries to be markup and to clear a terminal. */
const SECRET = "hunter2";
const NOTE = `${SECRET} <img src=x> \x1b[2J\u009b2J`;

/** One session forgets its transaction, and two wait for the row that it has changed. */
async function pileUp(cluster: Cluster) {
  const open = async (application_name: string) => {
    const client = await connect({ ...(await cluster.connection()), application_name });
    onTestFinished(() => client.end());
    return { client, pid: (await client.query("select pg_backend_pid() as pid")).rows[0].pid as number };
  };
  // Its name does not make it one of Howdah's.
  const holder = await open("howdah");
  await holder.client.query("create table if not exists orders as select 1 as id, '' as note");
  await holder.client.query(`begin; update orders set note = '${NOTE}'`);
  const wait = async () => {
    const { client, pid } = await open("checkout");
    const ended = client.query(`update orders set note = '${SECRET}'`).then(
      () => "done",
      (error: Error) => error.message,
    );
    await expect.poll(() => cluster.sql(`select pg_blocking_pids(${pid}) <> '{}'`), SOON).toBe("t");
    return { pid, ended };
  };
  return { holder, first: await wait(), second: await wait() };
}

sharedCluster({ spec: { instances: 2 } }, (scenario) => {
  scenario("the commands show who blocks whom, and a reader never gets a statement", async ({ cluster, namespace }) => {
    const [editor, viewer] = [await userWith("edit", namespace), await userWith("view", namespace)];
    const edit = (command: string, ...args: string[]) => howdah([command, "shop", "--kubeconfig", editor, ...args]);
    const view = (command: string, ...args: string[]) => howdah([command, "shop", "--kubeconfig", viewer, ...args]);
    const [standby] = await cluster.standbys();
    expect(await edit("locks")).toMatch(/no session waits for a lock/);
    expect(await view("status")).toMatch(/ standby +Streaming .* quorum +\d+ +17\.\d+$/m);

    const { holder, first, second } = await pileUp(cluster);
    const tree = new RegExp(
      `^${holder.pid} .*idle in transaction.*\\n└ ${first.pid} .*a row of public.orders.*\\n  └ ${second.pid} `,
      "m",
    );
    const texts = [await edit("locks"), await edit("top"), await edit("top", "-o", "json")];
    expect(texts[0]).toMatch(tree);
    for (const text of texts) {
      expect(text).toContain(SECRET);
      expect(text).not.toMatch(/(?!\n)\p{Cc}/u);
    }
    const { sessions, blocked } = JSON.parse(texts[2]!) as Activity;
    expect([blocked, sessions[0]]).toEqual([
      2,
      expect.objectContaining({ pid: holder.pid, query: expect.stringContaining(NOTE) }),
    ]);
    expect(sessions.filter(({ own }) => own).map(({ user }) => user)).toContain("postgres");
    expect(sessions[0]!.own).toBeUndefined();

    const { statements } = JSON.parse(await edit("queries", "--sort", "calls", "-o", "json")) as Statements;
    expect(statements[0]!.query).toMatch(/ledger/);
    await cluster.sql("select pg_sleep(0.2)", { member: standby });
    expect(await edit("queries", "--member", standby!)).toMatch(/^TOTAL.*\n.*select pg_sleep\(\$1\)$/m);
    await expect(edit("top", "--member", "other-1")).rejects.toThrow("shop has no member other-1");

    // On a terminal it draws again and again.
    const live = await attempt(
      ["script", "-qc", `timeout --foreground 8 howdah top shop -n ${namespace}`, "/dev/null"],
      {
        env: { ...process.env, TERM: "xterm" },
      },
    );
    expect(live.stdout.split("\x1b[2J").filter((frame) => frame.includes("2 blocked")).length).toBeGreaterThan(1);

    await expect.poll(() => view("locks"), SOON).toMatch(tree);
    const blocking = `2 sessions on ${await cluster.primary()} wait for a lock, behind pid ${holder.pid} (idle in transaction).`;
    for (const text of [await view("status"), await view("explain"), await edit("explain")]) {
      expect(text).toContain(blocking);
      expect(text).not.toContain("not waiting for anything");
    }
    await expect(view("queries")).rejects.toThrow("needs the right to pods/exec");
    await cluster.sql(`select pg_cancel_backend(${second.pid})`);
    await expect.poll(() => view("logs"), SOON).toContain("canceling statement");
    const everything = [
      ...[await view("top", "-o", "json"), await view("locks", "-o", "json"), await view("logs", "-o", "json")],
      await kubectl(["get", "pgclusters,configmaps,events,pods", "-o", "json", "--kubeconfig", viewer]),
    ];
    expect(everything[0]).toContain("checkout");
    expect(everything.join()).not.toContain(SECRET);

    await holder.client.query("rollback");
    await expect.poll(() => view("explain"), SOON).toContain("Howdah is not waiting for anything.");

    const file = join(dirname(editor), "shop.json");
    const { spec } = (await cluster.object())!;
    const misspelt = { ...spec, postgres: { ...spec.postgres, parameters: { work_men: "8MB" } } };
    await writeFile(
      file,
      JSON.stringify({ apiVersion: API_VERSION, kind: pgClusters.kind, metadata: cluster.ref(), spec: misspelt }),
    );
    expect(await attempt(["howdah", "plan", "-f", file])).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/Refused: .*no parameter "work_men".*work_mem/),
    });
  });

  scenario(
    "the console finds a blocking session and ends it, which a reader cannot",
    async ({ cluster, namespace }) => {
      const { holder, first, second } = await pileUp(cluster);
      const reader = await openConsole("--kubeconfig", await userWith("view", namespace, "reader"));
      await reader.visit(namespace, "shop", "activity");
      await reader.button(`Session ${holder.pid}`, reader.region("Locks")).click();
      await reader.sees("you need the right to pods/exec", reader.dialog);
      await reader.picture("activity-reader");
      expect(await reader.page.content()).not.toContain(SECRET);
      // The same, without the page's good manners.
      const call = (path: string, body?: object) =>
        fetch(`${reader.origin}/api/clusters/${namespace}/shop/${path}`, {
          ...(body && { method: "POST", body: JSON.stringify(body) }),
          headers: { authorization: `Bearer ${reader.token}` },
        }).then((answer) => answer.text());
      const { member, sessions } = JSON.parse(await call("sessions")) as Activity;
      const target = sessions.find(({ pid }) => pid === holder.pid);
      expect(await call("signals", { member, signal: "terminate", target })).toContain("needs the right to pods/exec");
      expect(await call("statements")).toContain("needs the right to pods/exec");
      await reader.page.close();

      const { page, dialog, button, sees, region, visit, picture } = await openConsole(
        "--kubeconfig",
        await userWith("edit", namespace, "dba"),
      );
      await visit(namespace, "shop");
      await sees(`2 sessions on ${member} wait for a lock`);
      await page.getByRole("link", { name: "Activity" }).click();
      const locks = region("Locks");
      const rows = () => locks.locator("tbody tr").allInnerTexts();
      await expect
        .poll(rows, SOON)
        .toEqual([
          expect.stringMatching(new RegExp(`${holder.pid}[^]*idle in transaction[^]*<img src=x>`)),
          expect.stringMatching(new RegExp(`${first.pid}[^]*a row of public.orders`)),
          expect.stringContaining(String(second.pid)),
        ]);
      await sees(/ledger/, region("Statements"));
      expect(await page.locator("main img").count()).toBe(0);
      await picture("activity");

      await button(`Session ${second.pid}`, locks).click();
      await button("Cancel the statement").click();
      expect(await second.ended).toMatch(/canceling statement/);
      await button("Close").click();

      await region("Sessions").getByRole("checkbox").check();
      await region("Sessions")
        .getByRole("row", { name: /postgres postgres howdah/ })
        .first()
        .getByRole("button")
        .click();
      await sees("This session is Howdah's own", dialog);
      expect(await button("End the session").count()).toBe(0);
      await button("Close").click();

      await locks.getByRole("button").first().click();
      await sees(`Session ${holder.pid} on ${member}`, dialog);
      await picture("activity-session");
      await button("End the session").click();
      await sees("PostgreSQL was told to end the session", dialog);
      expect(await first.ended).toBe("done");
      await expect(holder.client.query("commit")).rejects.toThrow();
      await button("Close").click();
      await sees("No session waits for a lock");
      await page.getByText(/sessions? on .* for a lock/).waitFor({ state: "hidden" });
    },
  );
});
