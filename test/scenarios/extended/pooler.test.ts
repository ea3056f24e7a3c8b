// PgBouncer in front of a cluster: what its clients see.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { exec } from "../../../src/cli/image/programs.ts";
import { deployments, secrets, services } from "../../../src/api/resources.ts";
import { Ledger } from "../../../src/cli/sandbox/ledger.ts";
import { ask, connect, pooled, poolerPods, putSecret, SOON, stallsOn } from "../support/clients.ts";
import type { Cluster } from "../support/cluster.ts";
import { askByJdbc } from "../support/jdbc.ts";
import { prepareTables, underPgbench } from "../support/pgbench.ts";
import { scenario } from "../support/scenario.ts";

const pooler = { instances: 2, mode: "transaction" } as const;
const poolerNames = async (cluster: Cluster) => (await poolerPods(cluster)).map(({ metadata }) => metadata.name);

scenario(
  "pgbench sees no error over ten switchovers and a rollout",
  { spec: { pooler }, seconds: 600 },
  async ({ cluster }) => {
    const { "pooler-uri": uri = "" } = await cluster.secret();
    await prepareTables(uri);
    const before = await poolerNames(cluster);
    const disturb = async () => {
      for (let round = 0; round < 10; round++) {
        await cluster.switchover();
        await cluster.ready();
      }
      cluster.mayRestart("pod");
      await cluster.patch({ resources: { requests: { cpu: "10m" } }, metadata: { labels: { team: "a" } } });
      await cluster.ready(240);
    };

    let connecting: Awaited<ReturnType<typeof underPgbench>> | undefined;
    const prepared = await underPgbench(uri, ["--protocol=prepared", "--client=6", "--rate=60"], async () => {
      connecting = await underPgbench(uri, ["--connect", "--select-only", "--rate=10"], disturb);
    });

    expect([...prepared.errors, ...connecting!.errors]).toEqual([]);
    expect(Math.min(prepared.transactions, connecting!.transactions)).toBeGreaterThan(100);
    expect((await cluster.record())!.epoch).toBeGreaterThan(11);
    expect(Object.values(cluster.restarts()).map(({ pod }) => pod)).toEqual([1, 1, 1]);
    expect(await poolerNames(cluster)).toEqual(before);
    expect((await poolerPods(cluster)).map(({ metadata }) => metadata.labels?.team)).toEqual(["a", "a"]);
  },
);

scenario(
  "when the primary's node dies, the pooler lets go of it and keeps its idle clients",
  { spec: { pooler: { ...pooler, instances: 3 } } },
  async ({ sandbox, cluster, ledger, note }) => {
    const node = await cluster.primaryNode();
    const all = await poolerPods(cluster);
    const target = await pooled(cluster);
    const survivor = { ...target, host: all.find(({ spec }) => spec?.nodeName !== node)!.status!.podIP };
    const [busy, idle] = [await connect(survivor), await connect(survivor)];
    const through = await Ledger.open(target);
    try {
      const hanging = busy.query("select pg_sleep(300)").catch((error: Error) => error);
      await through.advances(20);
      const began = performance.now();
      await sandbox.powerOff(node);

      expect(await hanging).toBeInstanceOf(Error);
      await Promise.all([ledger.resumes(), through.resumes()]);
      expect((await idle.query("select pg_is_in_recovery() as standby")).rows).toEqual([{ standby: false }]);
      note(`gaps: ${ledger.longestGapMs(began)} ms direct, ${through.longestGapMs(began)} ms through the pooler`);
      await sandbox.powerOn(node);
      await cluster.ready();
      expect(await through.missing()).toEqual([]);
    } finally {
      through.stop();
      await idle.end();
    }
  },
);

scenario("a pooler that falls silent is taken out of its Service", { spec: { pooler } }, async (given) => {
  const { sandbox, cluster } = given;
  const [victim] = await poolerPods(cluster);
  await sandbox.dropPackets(victim!.spec!.nodeName!, `ip saddr ${victim!.status!.podIP} tcp dport 5433`);
  await expect.poll(() => poolerNames(cluster), SOON).not.toContain(victim!.metadata.name);
  expect((await cluster.events()).map(({ reason }) => reason)).toContain("PoolerSilent");
});

scenario(
  "an open transaction holds up no switchover, and a pause ends by itself",
  { spec: { pooler } },
  async (given) => {
    const { cluster } = given;
    const target = await pooled(cluster);
    const [open, idle] = [await connect(target), await connect(target)];
    await open.query("begin; select 1");
    await cluster.switchover();
    await expect(open.query("commit")).rejects.toThrow();
    await idle.query("create table after_switchover ()");

    await cluster.ready();
    cluster.mayRestart("postmaster");
    await cluster.patch({ fenced: await cluster.members() });
    await cluster.becomes("Available", false);
    await expect(idle.query("select 1")).rejects.toThrow(/disconnect|terminated/);
    await cluster.patch({ fenced: null });
    await cluster.ready();
    expect(await ask(target, "select count(*) from after_switchover")).toBe("0");
  },
);

scenario("a single instance restarts behind its pooler unseen", { spec: { instances: 1, pooler } }, async (given) => {
  const { cluster } = given;
  const { "pooler-uri": uri = "" } = await cluster.secret();
  await prepareTables(uri);
  cluster.mayRestart("pod");
  const { errors, transactions } = await underPgbench(uri, ["--client=2", "--rate=40"], async () => {
    await cluster.patch({ postgres: { parameters: { max_connections: 120 } } });
    await cluster.ready();
    await cluster.operate({ restart: {} });
  });
  expect(errors).toEqual([]);
  expect(transactions).toBeGreaterThan(0);
  expect(cluster.restarts()["shop-1"]?.pod).toBe(1);
});

scenario("psql, node-postgres and JDBC connect with nothing but the Secret", async ({ cluster }) => {
  const odd = "Zoë O'Neil";
  await putSecret(cluster, "mine", { password: "p@ss w/ö:rd&%+'" });
  await cluster.patch({
    pooler,
    roles: [{ name: "app" }, { name: odd, passwordFrom: { name: "mine", key: "password" } }],
    databases: [{ name: "app" }, { name: "Sales 2", owner: odd }],
  });
  await cluster.ready();
  const folder = await mkdtemp(join(tmpdir(), "secret-"));
  const who = "select user || ' in ' || current_database()";
  try {
    for (const [role, expected] of [
      ["app", "app in app"],
      [odd, `${odd} in Sales 2`],
    ] as const) {
      const secret = await cluster.secret(role);
      const ca = join(folder, "ca.crt");
      await writeFile(ca, secret["ca.crt"]!);
      const verified = `sslmode=verify-full&sslrootcert=${ca}`;
      const uris = ["", "pooler-"].flatMap((way) => [secret[`${way}uri`]!, `${secret[`${way}base-uri`]}?${verified}`]);
      for (const uri of uris) {
        expect((await exec(["psql", "-XAtc", who, uri])).trim()).toBe(expected);
        expect(await ask({ connectionString: uri }, who)).toBe(expected);
      }
      const jdbc = [secret["jdbc-uri"]!, secret["pooler-jdbc-uri"]!].flatMap((uri) => [uri, `${uri}&${verified}`]);
      expect(await askByJdbc(jdbc)).toEqual(jdbc.map(() => expected));
    }
  } finally {
    await rm(folder, { recursive: true });
  }

  const target = await pooled(cluster);
  expect(await ask(target, "select ssl from pg_stat_ssl where pid = pg_backend_pid()")).toBe(true);
  const strangers = [{ password: "wrong" }, { user: "howdah-pooler" }, { user: "pgbouncer", database: "pgbouncer" }];
  for (const stranger of strangers) await expect(connect({ ...target, ...stranger })).rejects.toThrow();
  await expect(ask({ ...target, database: "postgres" }, "select howdah.credentials('app')")).rejects.toThrow("denied");
});

scenario("a pooler comes, is tuned, is mistuned and goes, and no member restarts", async ({ cluster, kube }) => {
  const additional = [{ name: "old", target: "pooler" }];
  await cluster.patch({ pooler: { instances: 1 }, tls: { required: false }, services: { additional } });
  await cluster.ready();
  const [target, first] = [await pooled(cluster), await poolerNames(cluster)];
  const alias = `old.${cluster.namespace}.svc`;
  const session = await connect({ ...target, host: alias });
  const plain = () => ask({ ...target, ssl: false }, "select 1").catch((error: Error) => error.message);
  expect(await plain()).toBe(1);

  await cluster.patch({ pooler: { parameters: { client_tls_sslmode: "require" } } });
  await expect.poll(plain, SOON).toBe("SSL required");
  await cluster.patch({ pooler: { parameters: { client_tls_sslmode: null, default_pool_size: "many" } } });
  await stallsOn(cluster, '"default_pool_size" must be a whole number');
  expect(await plain()).toBe("SSL required");

  await cluster.patch({ pooler: { parameters: null, resources: { requests: { cpu: "999" } } } });
  await stallsOn(cluster, "cannot be scheduled");
  await cluster.patch({ pooler: { resources: null } });
  await cluster.ready();
  expect(await poolerNames(cluster)).toEqual(first);

  await cluster.patch({ pooler: { resources: { requests: { cpu: "10m" } } } });
  await cluster.ready();
  expect(await poolerNames(cluster)).not.toEqual(first);
  await session.query("select 'the pod that is ending still serves its clients'");
  await session.end();
  await cluster.switchover();
  expect(await ask(target, "select pg_is_in_recovery()")).toBe(false);

  await cluster.patch({ pooler: null, services: null });
  await cluster.ready();
  expect(await cluster.secret()).not.toHaveProperty("pooler-uri");
  expect(await kube.get(deployments, cluster.ref("shop-pooler"))).toBeUndefined();
  expect(await kube.get(services, cluster.ref("shop-pooler"))).toBeUndefined();
  expect(await kube.get(secrets, cluster.ref("shop.pooler"))).toBeUndefined();
});
