import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { currentSelfSigned } from "../operator/tls/certificates.ts";
import { Bucket } from "./bucket.ts";
import { s3Handler } from "./s3.ts";
import { seed, type Clock } from "./seed.ts";

const KEYS = ["a", "b", "c", "d"];

async function emptyBucket() {
  const volume = await mkdtemp(join(tmpdir(), "howdah-copy-"));
  onTestFinished(() => rm(volume, { recursive: true }));
  return Bucket.open(volume);
}

/** Each pause takes no time, and uses up a good third of a copy's patience. */
function hurriedClock(): Clock {
  let now = 0;
  return { now: () => now, sleep: async () => void (now += 25_000) };
}

/** What a new copy ends up with, if its sibling fails to serve the files that `fails` picks. */
async function seeded(fails: (key: string) => boolean, given?: Bucket, keys = KEYS) {
  const [source, copy] = [await emptyBucket(), given ?? (await emptyBucket())];
  for (const key of keys) await source.write(key, Readable.from([Buffer.from(key)]));
  const { certificate, key } = await currentSelfSigned({}, "localhost", Date.now());
  const handler = s3Handler(source, "token", () => undefined);
  const server = createServer({ cert: certificate, key }, (request, response) =>
    fails(request.url!.split("/").at(-1)!) ? response.writeHead(500).end() : handler(request, response),
  ).listen(0, "localhost");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());

  const { port } = server.address() as AddressInfo;
  await seed(copy, [{ host: "localhost", port, token: "token", ca: certificate }], () => undefined, hurriedClock());
  return (await readdir(join(copy.volume, "repository"))).sort();
}

test("a new copy outlasts its patience while each failure is at another file", async () => {
  const failures = ["b", "c", "d"];
  expect(await seeded((key) => key === failures[0] && Boolean(failures.shift()))).toEqual(KEYS);
});

test("a new copy begins empty if one file can never be read", async () => {
  expect(await seeded((key) => key === "c")).toEqual([]);
});

test("a volume that has backups and no marker keeps them, with a sibling or without", async () => {
  const [alone, beside] = [await emptyBucket(), await emptyBucket()];
  for (const bucket of [alone, beside]) await bucket.write("shop/backup.info", Readable.from([Buffer.from("mine")]));
  await seed(alone, [], () => undefined);
  expect(await alone.describe("shop/backup.info")).toMatchObject({ size: 4 });
  expect(await seeded(() => false, beside)).toEqual(["shop"]);
});

test("a copy that was cut short begins again, and empty folders do not count as backups", async () => {
  const copy = await emptyBucket();
  await mkdir(join(copy.volume, "repository/shop/archive"), { recursive: true });
  await mkdir(join(copy.volume, "seeding/repository"), { recursive: true });
  await writeFile(join(copy.volume, "seeding/repository/part"), "");
  expect(await seeded(() => false, copy)).toEqual(KEYS);
  expect(await readdir(copy.volume)).not.toContain("seeding");
});

describe("a volume that was being filled in place", () => {
  const WHOLE = ["shop/backup/F/1", "shop/backup/F/2", "shop/backup/backup.info"];

  async function holding(...keys: string[]) {
    const copy = await emptyBucket();
    for (const key of keys) await copy.write(key, Readable.from([Buffer.from(key)]));
    return copy;
  }

  test("is made whole, as its index names a backup that it has only part of", async () => {
    const copy = await holding("shop/backup/F/1", "shop/backup/backup.info");
    await seeded(() => false, copy, WHOLE);
    expect(await readdir(join(copy.volume, "repository/shop/backup/F"))).toEqual(["1", "2"]);
  });

  test("neither serves nor loses a file while it cannot be made whole", async () => {
    const copy = await holding("shop/backup/F/1", "shop/backup/backup.info");
    await expect(seeded((key) => key === "2", copy, WHOLE)).rejects.toThrow("only part");
    expect(await copy.describe("shop/backup/F/1")).toBeDefined();
    expect(await readdir(copy.volume)).not.toContain("seeded");
  });

  test("is told from one that has a file of its own", async () => {
    const copy = await holding("shop/backup/E/1", "shop/backup/backup.info");
    await seeded(() => false, copy, WHOLE);
    expect(await readdir(join(copy.volume, "repository/shop/backup"))).toEqual(["E", "backup.info"]);
  });
});
