// A restore gives what was asked for, whatever the cluster's history and whatever was left under its name.
import { expect } from "vitest";
import { attempt } from "../../../src/drivers/system/programs.ts";
import { commandLineOf } from "../../../src/cli/sandbox/processes.ts";
import { another, provideKeys } from "../support/backups.ts";
import { contentOf, copyAt, deleteVolumes, note, restoredInto, SHOP } from "../support/history.ts";
import { upgradeAndGoBack, versionsOf, wipe } from "../support/history.ts";
import { bareScenario, howdah, waitFor } from "../support/scenario.ts";

bareScenario("each moment gives the data that was live then, in its own version", { seconds: 600 }, async (stage) => {
  const { cluster, namespace } = stage;
  const { before, during, idle, after } = await upgradeAndGoBack(stage, (...args) => howdah(args));
  await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17]);

  const past = await restoredInto(stage, "past", "--time", during.time);
  expect(await contentOf(past)).toBe("18: before during");
  expect((await past.object()).spec.backups).toBeUndefined();
  await past.delete();
  expect(await attempt(["howdah", "restore", "shop", "--into", "past", "-n", namespace])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("has left its data in PVC past-1"),
  });
  await deleteVolumes(past);

  await howdah(["restore", "shop", "--in-place", "--time", idle, "-n", namespace]);
  await cluster.ready();
  expect(await contentOf(cluster)).toBe("18: before during");
  await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17, 18]);
  const listing = await howdah(["backups", "shop", "-n", namespace]);
  for (const { label } of [before, during, after]) expect(listing).toContain(label);

  const dropped = await restoredInto(stage, "past", "--time", after.time);
  expect(await contentOf(dropped)).toBe("17: before after");
  await howdah(["restore", "shop", "--in-place", "--backup", before.label, "-n", namespace]);
  await cluster.ready();
  expect(await contentOf(cluster)).toBe("17: before");
});

bareScenario(
  "what is left under a name wins only if it came from the same request",
  { seconds: 600 },
  async (stage) => {
    const { cluster, namespace } = stage;
    await provideKeys(stage);
    await cluster.apply(SHOP);
    const [one, two] = [await note(cluster, "one"), await note(cluster, "two")];
    const past = await another(stage, "past", copyAt(one.time));
    await note(past, "own");

    // Edited after its creation, it goes on serving, and says that it is not what the spec asks for.
    await past.patch({ bootstrap: copyAt(two.time).bootstrap });
    expect(await past.becomes("Stalled")).toMatchObject({ reason: "RestoreNotApplied" });
    expect(await contentOf(past)).toBe("17: one own");

    // Disaster day, with the manifest that made it.
    await wipe(past);
    const spec = { ...SHOP, ...copyAt(one.time) };
    const manifest = { apiVersion: "howdah.dev/v1", kind: "PgCluster", metadata: { name: "past" }, spec };
    expect(await howdah(["plan", "-f", "-", "-n", namespace], JSON.stringify(manifest))).toMatch(
      /past is restored from the backups of \S+\/shop, up to .* If repository offsite \(s3:\S+\/past\) has backups/,
    );
    await past.apply(spec);
    await past.ready();
    expect(await contentOf(past)).toBe("17: one own");
    await expect
      .poll(async () => (await past.events()).map(({ message }) => message).join("\n"))
      .toMatch(/^Restoring from backup \S+ in \S+\/past\/\S+ of repository offsite, up to the end of the archive$/m);
    await past.becomes("BackedUp");

    // Its volumes are left, and another moment is asked for.
    await past.delete();
    await another(stage, "past", copyAt(two.time));
    expect(await past.becomes("Stalled")).toMatchObject({ reason: "OtherDataKept" });
    expect(await past.pods()).toEqual([]);
    await deleteVolumes(past);
    await past.ready();
    expect(await contentOf(past)).toBe("17: one two");
    await wipe(past);

    // Edited half-way.
    const edited = await another(stage, "edited", { bootstrap: copyAt(two.time).bootstrap });
    const { sandbox } = stage;
    const fetcher = async () =>
      (await edited.pods())
        .filter(({ spec }) => spec?.nodeName)
        .flatMap((pod) => sandbox.processesOf(pod))
        .find((process) => commandLineOf(process).includes("restore"));
    const { pid } = await waitFor("pgBackRest to restore", fetcher);
    sandbox.signal(pid, "SIGSTOP");
    await edited.patch({ bootstrap: copyAt(one.time).bootstrap });
    await edited.ready();
    expect(await contentOf(edited)).toBe("17: one");
  },
);
