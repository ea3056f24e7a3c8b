// How long writes stop for a major upgrade, beside pg_upgrade run by hand on the same data with the same programs.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import pg from "pg";
import { cached } from "../src/cli/image/cache.ts";
import { installConda } from "../src/cli/image/conda.ts";
import { exec } from "../src/drivers/system/programs.ts";
import { step } from "../src/cli/image/progress.ts";
import { waitFor } from "../src/cli/sandbox/wait.ts";
import { positiveInteger, runProgram } from "../test/scenarios/support/program.ts";
import { runTrial, type Trial } from "../test/scenarios/support/trial.ts";
import { withImages } from "../test/scenarios/support/upgrades.ts";
import { CREATE_TABLE, fill } from "./data.ts";
import { secondsOf, table } from "./figures.ts";

const [FROM, TO] = [16, 18];

const programsOf = async (version: number) =>
  join(
    await cached("postgres", version, (path) => installConda(join(path, "conda"), [`postgresql=${version}`])),
    "conda/bin",
  );

/** From the stop of the old server until the new one is up. */
async function byHand(megabytes: number) {
  const [old, next] = [await programsOf(FROM), await programsOf(TO)];
  const home = await mkdtemp(join(tmpdir(), "howdah-upgrade-"));
  // PostgreSQL does not run as root.
  const shell = (script: string) =>
    exec(["unshare", "--map-user=65534", "--map-group=65534", "sh", "-ec", script], { cwd: home });
  const start = (bin: string, data: string) =>
    `${bin}/pg_ctl start -s -D ${data} -l log -o "-k ${home} -c listen_addresses="`;
  try {
    await shell(`
      ${old}/initdb -U postgres --data-checksums --locale=C.UTF-8 old; ${next}/initdb -U postgres --locale=C.UTF-8 new; ${start(old, "old")}
      ${old}/psql -h ${home} -U postgres -c "create database app" -c "\\c app" -c "${CREATE_TABLE}" -c "${fill(megabytes)}" -c checkpoint`);
    const upgrade = `${next}/pg_upgrade -U postgres -b ${old} -B ${next} -d old -D new --link --jobs 2`;
    return await secondsOf(() => shell(`${old}/pg_ctl stop -s -D old; ${upgrade}; ${start(next, "new")}`));
  } finally {
    await shell(`for data in old new; do ${next}/pg_ctl stop -D $data -m immediate || true; done`);
    await rm(home, { recursive: true });
  }
}

async function runsNewVersion(target: pg.ClientConfig) {
  const client = new pg.Client({ ...target, connectionTimeoutMillis: 200 }).on("error", () => undefined);
  const version = await client
    .connect()
    .then(() => client.query<{ server_version_num: string }>("show server_version_num"))
    .catch(() => undefined);
  void client.end().catch(() => undefined);
  return version?.rows[0]?.server_version_num.startsWith(String(TO));
}

async function byHowdah({ cluster, ledger }: Trial, megabytes: number) {
  await cluster.sql(`${CREATE_TABLE}; ${fill(megabytes)}`, { database: "app" });
  await cluster.sql("checkpoint");
  await cluster.patch({ postgres: { version: TO } });
  cluster.mayRestart("pod");
  const [since, target] = [performance.now(), await cluster.connection()];
  const name = await cluster.startOperation({ majorUpgrade: {} });
  await waitFor("the record to change", async () => (await cluster.record())?.succession, { seconds: 1800 });
  await waitFor("the new primary", () => runsNewVersion(target), { seconds: 600 });
  const up = performance.now();
  await cluster.operationEnds(name, 1800);
  const { from, ms } = ledger.gaps({ since })[0]!;
  return { untilPrimary: (up - from) / 1000, forStandby: (from + ms - up) / 1000 };
}

const command = new Command("npm run bench:upgrade --")
  .option(
    "--megabytes <counts>",
    "the sizes of the data, with commas",
    (text) => text.split(",").map(positiveInteger),
    [200, 2000],
  )
  .option("--json", "print the figures as JSON");

await runProgram<{ megabytes: number[]; json?: boolean }>(command, async ({ megabytes: sizes, json }) => {
  const figures = [];
  for (const megabytes of sizes) {
    const figure = {
      megabytes,
      byHand: await step(`${megabytes} MB by hand`, () => byHand(megabytes)),
      untilPrimary: 0,
      forStandby: 0,
    };
    const spec = {
      instances: 2,
      durability: "Required",
      postgres: { version: FROM },
      storage: { size: `${1024 + 3 * megabytes}Mi` },
    } as const;
    const options = { spec, before: withImages(FROM, TO), seconds: 3600, outages: 1 };
    await step(`${megabytes} MB by Howdah`, () =>
      runTrial("upgrade", options, async (trial) => Object.assign(figure, await byHowdah(trial, megabytes))),
    );
    figures.push(figure);
  }
  const rows = figures.map(({ megabytes, byHand, untilPrimary, forStandby }) => [
    `${megabytes} MB`,
    ...[byHand, untilPrimary, untilPrimary - byHand, forStandby].map((seconds) => `${seconds.toFixed(1)} s`),
  ]);
  const head = ["data", "by hand", "until the primary is up", "over by hand", "then, for the first standby"];
  console.log(json ? JSON.stringify(figures, null, 2) : table([head, ...rows]));
});
