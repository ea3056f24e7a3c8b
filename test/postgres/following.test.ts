// A repository as the source of a standby.
import { rm } from "node:fs/promises";
import { describe, expect, test, type TestContext } from "vitest";
import { waitFor } from "../../src/cli/sandbox/wait.ts";
import type { StoreInput } from "../../src/wire/backups.ts";
import { Follower, NOTES, type Login } from "./follower.ts";
import { PlainSource } from "./plain-source.ts";
import { SEGMENT_SIZE } from "./programs.ts";
import { Site, useVersion } from "./site.ts";

describe.each([17, 13])("PostgreSQL %i", (major) => {
  useVersion(major);

  async function follow(site: Site, context: TestContext, stores: StoreInput[], login?: Login) {
    const follower = await Follower.seed(await site.volume(), stores, login);
    context.onTestFinished(() => follower.pause());
    return follower;
  }

  async function sites(context: TestContext) {
    const site = Site.of(major, context);
    const store = await site.store();
    const destinations = [store.destination()];
    const primary = await site.primary({ destinations });
    await primary.note("zero");
    await primary.backUp();
    return { site, store, destinations, primary, follower: await follow(site, context, destinations) };
  }

  test("a standby follows through a failover, and takes no silence for the end of WAL", async (context) => {
    const { site, store, primary, follower } = await sites(context);
    expect(await follower.sql(NOTES)).toBe("zero");
    const { takeOver } = await site.standby(primary);
    await primary.note("one");
    await primary.writeSegments(10);
    follower.feed();
    await waitFor("the first note", async () => (await follower.sql(NOTES)) === "zero one");

    await primary.note("two");
    const successor = await takeOver();
    await successor.note("three");
    await successor.flush();
    await waitFor("the new timeline", async () => (await follower.sql(NOTES)) === "zero one two three");

    await follower.pause();
    const { time } = await successor.note("four");
    await successor.flush();
    await successor.crash();
    store.stop();
    follower.feed().ask();
    expect(await follower.until(({ error }) => error)).toMatchObject({ error: { refused: false } });
    expect(follower.report.drained).toBeUndefined();
    await store.start();
    expect(await follower.drain()).toBe("zero one two three four");
    expect(follower.report).toMatchObject({ end: { timeline: 2 }, trouble: undefined });
    expect(follower.report.time).toBeGreaterThanOrEqual(Date.parse(time));
  });

  test("an archive that ends in the middle of a record is drained", async (context) => {
    const { primary, follower } = await sites(context);
    await primary.note("one");
    const end = await primary.sql(
      `select pg_logical_emit_message(true, 'test', repeat('x', ${2.5 * SEGMENT_SIZE})) - '0/0'`,
    );
    await waitFor("the closed segments", () => end - (primary.cursors.offsite ?? 0) < SEGMENT_SIZE);
    await primary.crash();
    expect(await follower.feed().drain()).toBe("zero one");
    expect(Number(await follower.sql("select pg_last_wal_replay_lsn() - '0/0'"))).toBeLessThan(
      follower.report.end!.lsn,
    );
  });

  test("a plain repository is followed to the end of a partial segment, and on", async (context) => {
    const site = Site.of(major, context);
    const store = await site.store();
    const source = await PlainSource.create((await site.volume()).local, store, "correct horse");
    await source.note("zero");
    await source.pgbackrest("backup");
    await source.note("one");
    await source.publish();
    const follower = await follow(site, context, [source.input], { user: "admin", database: "app" });
    expect(await follower.feed().drain()).toBe("zero one");

    await source.note("two");
    await source.failOver();
    await source.publish({ closing: false });
    expect(await follower.drain()).toBe("zero one two");
    await source.note("three");
    await source.publish();
    expect(await follower.drain()).toBe("zero one two three");
  });

  if (major === 17)
    describe("needs a new copy", () => {
      test("past a gap, which is never drained", async (context) => {
        const { site, store, destinations, primary, follower } = await sites(context);
        await primary.writeSegments(2);
        await primary.note("one");
        const lost = await primary.sql("select pg_walfile_name(pg_current_wal_lsn())");
        await primary.writeSegments(2);
        await primary.flush();
        for (const file of await store.files()) if (file.includes(lost)) await rm(file);
        follower.feed().ask();
        expect(await follower.until(({ trouble }) => trouble)).toMatchObject({
          trouble: { kind: "gap", cause: expect.stringContaining(lost), hasBackup: false },
          drained: undefined,
        });
        await primary.backUp();
        await follower.until(({ trouble }) => trouble?.hasBackup);
        expect(await (await follow(site, context, destinations)).sql(NOTES)).toBe("zero one");
      });

      test("once the source has been restored", async (context) => {
        const { site, destinations, primary, follower } = await sites(context);
        const { lsn } = await primary.note("one");
        await primary.note("two");
        await primary.flush();
        await primary.crash();
        const { local } = await site.restore({ stores: destinations, target: { lsn } });
        await (await site.lead(local, { destinations })).backedUp();
        expect(await follower.feed().drain()).toBe("zero one two");
        expect(follower.report.trouble).toMatchObject({ kind: "replaced", cause: expect.stringContaining("restored") });
      });

      test("if it has replayed WAL that a failover has abandoned", async (context) => {
        const { site, destinations, primary, follower } = await sites(context);
        const laggard = await follow(site, context, destinations);
        await primary.note("abandoned");
        await primary.flush();
        await primary.crash();
        expect(await follower.feed().drain()).toBe("zero abandoned");
        await laggard.sql("select pg_promote()");
        await (await site.archive(laggard.local, { destinations })).flush();
        follower.ask();
        expect((await follower.until(({ trouble }) => trouble)).trouble).toMatchObject({ kind: "diverged" });
      });
    });
});
