import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { attempt, exec } from "../../../src/drivers/system/programs.ts";
import { secrets } from "../../../src/api/resources.ts";
import { OFFSITE, provideKeys } from "../support/backups.ts";
import { startHowdah } from "../support/running.ts";
import { bareScenario, DEFAULT_SPEC, howdah } from "../support/scenario.ts";

bareScenario("logs, status --watch and completion follow a cluster, and its report has no secret", async (stage) => {
  const { cluster, kube, namespace } = stage;
  const at = ["-n", namespace];
  await provideKeys(stage);
  await cluster.apply({
    ...DEFAULT_SPEC,
    instances: 2,
    postgres: { version: 17, parameters: { "app.jwt": "canary-parameter", log_statement: "ddl" } },
    backups: { repositories: [OFFSITE] },
    scripts: [{ name: "user", sql: "create role bi password 'canary-script'" }],
    podTemplate: { spec: { containers: [{ name: "postgres", env: [{ name: "DSN", value: "canary-variable" }] }] } },
  });
  await cluster.ready();
  const following = startHowdah("logs", "shop", "--follow", "--level", "warn", ...at);
  const watching = startHowdah("status", "shop", "--watch", ...at);
  const say = (member: string, text: string) => cluster.sql(`do $$ begin raise warning E'${text}'; end $$`, { member });

  await say("shop-2", "canary-first");
  await say("shop-1", "canary-second \\x1b[2J");
  await expect
    .poll(() => howdah(["logs", "shop", ...at]))
    .toMatch(/shop-2 warn +postgres canary-first[^]*shop-1 warn +postgres canary-second \\x1b/);
  const lines = (await howdah(["logs", "shop", "--member", "shop-2", "--since", "5m", "-o", "json", ...at])).split(
    "\n",
  );
  expect(new Set(lines.map((line) => JSON.parse(line).pod))).toEqual(new Set(["shop-2"]));
  expect((await attempt(["howdah", "logs", "shop", "--member", "shop-9", ...at])).stderr).toMatch(
    /It has shop-1, shop-2/,
  );

  await expect.poll(() => watching.stdout).toContain("Ready, 2 of 2");
  await cluster.deletePod("shop-2");
  await expect.poll(() => watching.stdout).toMatch(/1 of 2 members ready[^]*Ready, 2 of 2/);
  await say("shop-2", "canary-third");
  await expect
    .poll(() => following.stdout.match(/postgres canary-(first|third)/g))
    .toEqual(["postgres canary-first", "postgres canary-third"]);
  expect(watching.stdout + following.stdout).not.toContain("\x1b");
  const onTerminal = await attempt(["script", "-qec", `howdah list -o wide -n ${namespace}`, "/dev/null"], {
    env: { ...process.env, TERM: "xterm", NO_COLOR: "" },
  });
  expect(onTerminal.stdout).toContain("\x1b[32mReady");
  expect(onTerminal.stdout).toMatch(/ \d+% /);

  const completions = (line: string) =>
    exec([
      "bash",
      "-c",
      'source <(howdah completion bash); COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _howdah; echo "${COMPREPLY[@]}"',
      "-",
      ...line.split(" "),
    ]);
  expect(await completions("howdah swi")).toBe("switchover\n");
  expect(await completions(`howdah -n ${namespace} status `)).toBe("shop\n");
  expect(await completions(`howdah switchover shop -n ${namespace} --to `)).toBe("shop-1 shop-2\n");

  await cluster.sql("select 'canary-value'::int").catch(() => undefined);
  const folder = await mkdtemp(join(tmpdir(), "howdah-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, "report.tar.gz");
  expect(await attempt(["howdah", "report", "shop", "--file", file, ...at])).toEqual({
    status: 0,
    stdout: `${file}\n`,
    stderr: "",
  });
  const report = await exec(["tar", "-xzOf", file]);
  for (const part of ["kind: PgCluster", "shop is Ready", "database system is ready", "NewPrimary", "systemId"]) {
    expect(report).toContain(part);
  }
  expect(report).not.toMatch(/canary|PRIVATE KEY|SCRAM-SHA-256\$/);
  const held = (await kube.list(secrets, { namespace })).items.flatMap(({ data = {} }) => Object.entries(data));
  const passwords = held.filter(([key]) => /password|secret|key/.test(key)).map(([, value]) => value);
  expect(passwords.length).toBeGreaterThan(2);
  for (const value of passwords) for (const form of [value, atob(value).trim()]) expect(report).not.toContain(form);
});
