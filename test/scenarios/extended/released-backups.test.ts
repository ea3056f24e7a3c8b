// The last release noted in its stores neither which restore began an incarnation, nor a rollback.
import { expect } from "vitest";
import { another } from "../support/backups.ts";
import { contentOf, copyAt, note, restoredInto, upgradeAndGoBack, versionsOf, wipe } from "../support/history.ts";
import { buildReleased } from "../support/released.ts";
import { bareScenario, howdah } from "../support/scenario.ts";
import { removeHowdah } from "../support/uninstall.ts";

bareScenario(
  "the history and the copies that the last release left give what is asked for",
  { alone: true, seconds: 900 },
  async (stage) => {
    const { cluster, namespace, sandbox } = stage;
    const old = await buildReleased();
    await sandbox.raw.loadImage(old.image);
    const present = await removeHowdah(stage);
    await old.howdah("install", "--image", old.image.reference, "--postgres-image", present.postgresImage, "--wait");
    const { before, during, after } = await upgradeAndGoBack(stage, old.howdah);
    const past = await another(stage, "past", copyAt(before.time));
    await note(past, "own");
    await wipe(past);
    await present.install();

    await another(stage, "past", copyAt(after.time));
    expect((await past.becomes("Stalled", true, 120)).message).toContain("did not begin with the restore of");
    await past.patch({ bootstrap: copyAt(before.time).bootstrap });
    await past.until("the first member to go on", ({ status }) => status?.primary, 120);
    await past.ready();
    expect(await contentOf(past)).toBe("17: before own");
    await wipe(past);

    await howdah(["upgrade", "shop", "--security", "-n", namespace]);
    await expect.poll(() => versionsOf(cluster)).toEqual([17, 18, 17]);
    expect(await contentOf(await restoredInto(stage, "then", "--time", during.time))).toBe("18: before during");
  },
);
