// A standby cluster's own archive and backups.
import { existsSync } from "node:fs";
import { describe, expect, test, type TestContext } from "vitest";
import { waitFor } from "../../src/cli/sandbox/wait.ts";
import type { Destination } from "../../src/wire/backups.ts";
import { Follower } from "./follower.ts";
import type { Primary } from "./primary.ts";
import { ask, Site, useVersion } from "./site.ts";

async function caughtUp(leader: Primary, source: Primary) {
  const lsn = await source.sql("select pg_current_wal_flush_lsn()");
  await waitFor("the standby leader", () => leader.sql(`select pg_last_wal_replay_lsn() >= '${lsn}'`));
}

describe.each([17, 13])("PostgreSQL %i", (major) => {
  useVersion(major);

  async function sites(context: TestContext, more?: Partial<Destination>) {
    const site = Site.of(major, context);
    const store = await site.store();
    const source = await site.primary({}, { wal_keep_size: "64MB" });
    await source.note("zero");
    const { local } = await site.standby(source);
    const stores = [store.destination(more)];
    return { site, store, stores, source, leader: await site.archive(local, { destinations: stores }) };
  }

  test("backups restore while the source is idle, to a moment, and after the promotion", async (context) => {
    const { site, store, stores, source, leader } = await sites(context, { passphrase: "correct horse" });
    const first = await leader.backedUp();
    expect(await site.notesOf({ stores, target: {} })).toBe("zero");

    const { time } = await source.note("one");
    await source.writeSegments(2);
    await source.note("two");
    await caughtUp(leader, source);
    await leader.backUp("incremental");
    expect(await site.notesOf({ stores, target: { time } })).toBe("zero one");
    await source.note("three");
    await caughtUp(leader, source);
    await leader.flush();
    // The standby cannot know that the source has committed nothing since.
    await expect(site.restore({ stores, target: { time: new Date().toISOString() } })).rejects.toThrow("be reached");

    const follower = await Follower.seed(await site.volume(), stores);
    context.onTestFinished(() => follower.pause());
    expect(await follower.feed().drain()).toBe("zero one two three");

    await leader.endTerm();
    await leader.sql("select pg_promote()");
    const promoted = await site.archive(leader.local, { destinations: stores });
    await promoted.note("four");
    await promoted.flush();
    expect(await promoted.until(({ surveyed }) => surveyed)).toMatchObject({ gap: false, backupCount: 2 });
    expect(await site.notesOf({ stores, target: {} })).toBe("zero one two three four");
    expect(await follower.drain()).toBe("zero one two three four");
    expect((await store.files()).filter((file) => file.endsWith(".tail"))).toEqual([]);
    expect((await promoted.backUp("incremental")).label).toContain(first.label);
    expect(await site.notesOf({ stores, target: {} })).toBe("zero one two three four");
  });

  test("a backup of data that changes under it is consistent at its own end", async (context) => {
    const { site, store, stores, source, leader } = await sites(context, { retention: { full: 1 } });
    await leader.backedUp();
    await source.sql("create table accounts as select id, 0 as sum from generate_series(1, 20000) id");
    await source.sql("create index on accounts (sum); checkpoint");
    await caughtUp(leader, source);
    await leader.flush();
    const [oldest = ""] = (await store.files()).filter((file) => /[0-9A-F]{24}-/.test(file));
    expect(oldest).toContain("/archive/");

    const held = store.hold("/bundle/");
    const taken = leader.backUp();
    await held.asked();
    await source.sql("update accounts set sum = 1; create table late as select 1; drop table notes; checkpoint");
    await caughtUp(leader, source);
    await leader.sql("checkpoint");
    held.release();
    const { label } = await taken;
    const { local } = await site.restore({ stores, target: { backup: label } });
    expect(await ask(local, "select count(*)::int from accounts, late where sum = 1")).toBe(20_000);

    await waitFor("retention to remove the first backup's WAL", () => !existsSync(oldest));
    await leader.until(({ backupCount }) => backupCount === 1);
    await site.restore({ stores, target: {} });
  });

  if (major === 17)
    test("nothing is written to the folder of the source", async (context) => {
      const site = Site.of(major, context);
      const destinations = [(await site.store()).destination()];
      const source = await site.primary({ destinations, writer: "east" });
      await source.backedUp();
      const leader = await site.archive((await site.standby(source)).local, { destinations, writer: "west" });
      expect((await leader.until(({ error }) => error)).error?.message).toContain("writes to the same folder");
    });

  if (major === 17)
    test("a site claims nothing of its folder once another has a later timeline there", async (context) => {
      const site = Site.of(major, context);
      const destinations = [(await site.store()).destination()];
      const source = await site.primary({ destinations, writer: "east" });
      await source.backedUp();
      const { local } = await site.standby(source);
      await (await local.connect()).query("select pg_promote()");
      await (await site.archive(local, { destinations, writer: "west" })).until(({ surveyed }) => surveyed);
      await source.note("on the old site");
      void source.flush().catch(() => undefined);
      expect((await source.until(({ error }) => error)).error?.message).toContain("another primary has written to it");
    });
});
