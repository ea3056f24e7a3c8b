// Restores to each kind of target, across a failover and across incarnations.
import { readlink } from "node:fs/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { restoreFrom } from "../../src/drivers/pgbackrest/restore.ts";
import { walDirectory } from "../../src/drivers/postgres/installation.ts";
import { Refusal, Unreachable } from "../../src/rules/backups/refusal.ts";
import type { Destination, RestoreTarget } from "../../src/wire/backups.ts";
import { notesIn, Site, useVersion } from "./site.ts";

describe.each([17, 18])("PostgreSQL %i", (major) => {
  useVersion(major);
  const site = new Site(major);
  afterAll(() => site.remove());

  let stores: Destination[];
  let after: Record<"two" | "three" | "four", { time: string; lsn: string }>;
  const notesAt = (target: RestoreTarget) => site.notesOf({ stores, target });
  const restore = (target: RestoreTarget) => site.restore({ stores, target });

  beforeAll(async () => {
    stores = [(await site.store()).destination({ passphrase: "correct horse" })];
    const first = await site.primary({ destinations: stores });
    await first.note("zero");
    await first.backUp("full", "first");
    const standby = await site.standby(first);
    await first.note("one");
    await first.sql("select pg_create_restore_point('before release')");
    const two = await first.note("two");
    const second = await standby.takeOver();
    after = { two, three: await second.note("three"), four: await second.note("four") };
    await second.note("five");
    await second.flush();
    await second.crash();
  });

  describe.concurrent("a restore", () => {
    test.each<[string, () => RestoreTarget, string]>([
      ["the end of a backup", () => ({ backup: "first" }), "zero"],
      ["a restore point", () => ({ backup: "first", name: "before release" }), "zero one"],
      ["a time before a failover", () => ({ time: after.two.time }), "zero one two"],
      ["a location", () => ({ lsn: after.three.lsn }), "zero one two three"],
      ["a time", () => ({ time: after.four.time }), "zero one two three four"],
      ["the end", () => ({}), "zero one two three four five"],
    ])("reaches %s", async (_, target, notes) => {
      expect(await notesAt(target())).toBe(notes);
    });

    test("puts WAL on a volume of its own", async () => {
      const { local, work } = await site.volume({ walApart: true });
      await restoreFrom(work, { stores, target: { lsn: after.three.lsn } });
      expect(await readlink(walDirectory(work.installation))).toBe(work.installation.wal);
      expect(await notesIn(local)).toBe("zero one two three");
    });

    test.each<[RestoreTarget, string]>([
      [{ time: "2001-01-01T00:00:00Z" }, "cannot be reached"],
      [{ time: "2999-01-01T00:00:00Z" }, "cannot be reached"],
      [{ backup: "missing" }, "there is no complete backup missing"],
    ])("refuses %o, and says what there is", async (target, words) => {
      const refused = restore(target);
      await expect(refused).rejects.toThrow(Unreachable);
      await expect(refused).rejects.toThrow(`${words}. What can be restored: 20`);
    });

    test("refuses a restore point that was never made", async () => {
      const refused = restore({ backup: "first", name: "never" });
      await expect(refused).rejects.toThrow(Refusal);
      await expect(refused).rejects.toThrow('there is no restore point "never"');
    });

    test("names a wrong passphrase", async () => {
      const wrong = stores.map((store) => ({ ...store, passphrase: "wrong" }));
      await expect(site.restore({ stores: wrong, target: {} })).rejects.toThrow("with this encryptionKey");
    });
  });

  describe("after a restore in place", () => {
    beforeAll(async () => {
      const { local } = await restore({ time: after.four.time });
      const primary = await site.lead(local, { destinations: stores });
      await primary.backedUp();
      await primary.note("anew");
      await primary.flush();
      await primary.crash();
    });

    test.concurrent.each<[string, () => RestoreTarget, string]>([
      ["the end is that of the new incarnation", () => ({}), "zero one two three four anew"],
      ["a location lies in the incarnation before", () => ({ lsn: after.three.lsn }), "zero one two three"],
      ["a restore point does too", () => ({ backup: "first", name: "before release" }), "zero one"],
    ])("%s", async (_, target, notes) => {
      expect(await notesAt(target())).toBe(notes);
    });
  });
});
