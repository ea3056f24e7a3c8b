// What the clients of a single instance see, directly and through its pooler.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { exec } from "../../../src/drivers/system/programs.ts";
import { ask, connect, pooled, putSecret, SOON } from "../support/clients.ts";
import { askByJdbc } from "../support/jdbc.ts";
import { expectUnseenThroughPooler } from "../support/pgbench.ts";
import { sharedCluster } from "../support/scenario.ts";
import type { TrialOptions } from "../support/trial.ts";

const ODD = "Zoë O'Neil";

const SINGLE: TrialOptions = {
  before: ({ cluster }) => putSecret(cluster, "mine", { password: "p@ss w/ö:rd&%+'" }),
  spec: {
    instances: 1,
    postgres: { version: 17, hba: ["host all,replication all all scram-sha-256"] },
    roles: [
      { name: "app", attributes: ["replication"] },
      { name: ODD, passwordFrom: { name: "mine", key: "password" } },
    ],
    databases: [{ name: "app" }, { name: "Sales 2", owner: ODD }],
    pooler: { instances: 1, mode: "transaction" },
  },
};

sharedCluster(SINGLE, (scenario) => {
  scenario("psql, node-postgres and JDBC connect with nothing but the Secret", async ({ cluster }) => {
    const folder = await mkdtemp(join(tmpdir(), "secret-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    const who = "select user || ' in ' || current_database()";
    const jdbc = new Map<string, string>();
    for (const [role, expected] of Object.entries({ app: "app in app", [ODD]: `${ODD} in Sales 2` })) {
      const secret = await cluster.secret(role);
      const ca = join(folder, `ca-${jdbc.size}.crt`);
      await writeFile(ca, secret["ca.crt"]!);
      const verified = `sslmode=verify-full&sslrootcert=${ca}`;
      for (const way of ["", "pooler-"]) {
        for (const uri of [secret[`${way}uri`]!, `${secret[`${way}base-uri`]}?${verified}`]) {
          expect((await exec(["psql", "-XAtc", who, uri])).trim()).toBe(expected);
          expect(await ask({ connectionString: uri }, who)).toBe(expected);
        }
        const uri = secret[`${way}jdbc-uri`]!;
        jdbc.set(uri, expected).set(`${uri}&${verified}`, expected);
      }
    }
    expect(await askByJdbc([...jdbc.keys()])).toEqual([...jdbc.values()]);

    const target = await pooled(cluster);
    expect(await ask(target, "select ssl from pg_stat_ssl where pid = pg_backend_pid()")).toBe(true);
    const strangers = [{ password: "wrong" }, { user: "howdah-pooler" }, { user: "pgbouncer", database: "pgbouncer" }];
    for (const stranger of strangers) await expect(connect({ ...target, ...stranger })).rejects.toThrow();
    await expect(ask({ ...target, database: "postgres" }, "select howdah.credentials('app')")).rejects.toThrow(
      "denied",
    );
  });

  scenario(
    "plain text is refused whatever the rules say, until the spec admits it, and nothing restarts",
    async ({ cluster }) => {
      const [direct, throughPooler] = [await cluster.connection(), await pooled(cluster)];
      const targets = [direct, { ...direct, replication: "true" }, throughPooler];
      const inPlainText = () =>
        Promise.all(
          targets.map((target) => ask({ ...target, ssl: false }, "SHOW ssl").catch((error: Error) => error.message)),
        );
      const refused = [expect.stringMatching(/rejects conn/), expect.stringMatching(/rejects repl/), "SSL required"];
      expect(await inPlainText()).toEqual(refused);
      await cluster.becomes("TlsRequired");

      // As plain text is refused, whoever gets in is encrypted.
      const secret = await cluster.secret();
      for (const way of ["", "pooler-"]) {
        for (const key of ["uri", "node-uri"])
          expect(await ask({ connectionString: secret[way + key] }, "select 1")).toBe(1);
        for (const key of ["uri", "base-uri"])
          expect(await exec(["psql", "-XAtc", "select 1", secret[way + key]!])).toBe("1\n");
      }

      await cluster.patch({ tls: { required: false } });
      await expect.poll(inPlainText, SOON).toEqual(["on", "on", "on"]);
      await cluster.patch({ tls: null });
      await expect.poll(inPlainText, SOON).toEqual(refused);
    },
  );

  // The outages are those of the ledger, which writes past the pooler.
  scenario("a single instance restarts behind its pooler unseen", { outages: 2 }, async ({ cluster }) => {
    cluster.mayRestart({ postmaster: 1, pod: 1 });
    await expectUnseenThroughPooler(cluster, async () => {
      await cluster.patch({ postgres: { parameters: { max_connections: 120 } } });
      await cluster.ready();
      await cluster.operate({ restart: {} });
      await cluster.ready();
    });
    expect(cluster.restarts()["shop-1"]?.pod).toBe(1);
  });

  scenario("the pooler's pause ends by itself", { outages: 1 }, async ({ cluster }) => {
    const target = await pooled(cluster);
    const idle = await connect(target);
    await idle.query("create table before_pause ()");
    cluster.mayRestart("postmaster");
    await cluster.patch({ fenced: ["shop-1"] });
    await cluster.becomes("Available", false);
    await expect(idle.query("select 1")).rejects.toThrow(/disconnect|terminated/);
    await cluster.patch({ fenced: null });
    await cluster.ready();
    expect(await ask(target, "select count(*) from before_pause")).toBe("0");
  });
});
