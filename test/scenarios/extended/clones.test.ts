import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "vitest";
import { pgClusters } from "../../../src/api/kinds.ts";
import { inputName, labels } from "../../../src/api/names.ts";
import { secrets } from "../../../src/api/resources.ts";
import { secretText } from "../../../src/api/secret-data.ts";
import type { Destination } from "../../../src/wire/backups.ts";
import { agentInput, INPUT_KEY } from "../../../src/wire/input.ts";
import { MEMBER_IDENTITY } from "../../../src/wire/pod.ts";
import { Cluster } from "../support/cluster.ts";
import { createNamespace, removeNamespace } from "../support/namespace.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl, waitFor } from "../support/scenario.ts";

const single = { ...DEFAULT_SPEC, instances: 1 };
const PEOPLE = `create table people as select i, 'secret' as email from generate_series(1, 1000) i; analyze people;
  create role outsider login password 'theirs';
  create subscription feed connection 'host=127.0.0.1 port=1 password=theirs' publication p with (connect = false)`;
const MASK = "update people set email = 'masked'";
const inApp = { database: "app" };

async function inputOf({ kube, namespace, name }: Cluster) {
  const secret = await kube.get(secrets, { namespace, name: inputName(name) });
  return agentInput.parse(JSON.parse(secretText(secret, INPUT_KEY)!));
}

async function objectsOf({ namespace, name }: Cluster) {
  const kinds = "pvc,secret,configmap,service";
  const names = await kubectl(["get", kinds, "-n", namespace, "-l", `${labels.cluster}=${name}`, "-o", "name"]);
  return names.split("\n").filter(Boolean);
}

bareScenario(
  "a clone in another namespace is masked though it is killed, and expires",
  { seconds: 600 },
  async (stage) => {
    const { sandbox, cluster, kube, namespace } = stage;
    // The source has run a script of the same name.
    await cluster.apply({ ...single, networkPolicy: {}, scripts: [{ name: "mask", sql: "select 1" }] });
    await cluster.ready(200);
    await cluster.sql(PEOPLE, inApp);
    const previews = await createNamespace(kube);
    sandbox.onHeal(() => removeNamespace(kube, previews));
    const copy = new Cluster(sandbox, previews, "shop");
    sandbox.onHeal(async () => copy.watch.stop());
    const scripts = (sql: string) => [
      { name: "first", sql },
      { name: "mask", sql: MASK },
    ];
    await copy.apply({
      ...single,
      bootstrap: { clone: { cluster: "shop", namespace } },
      scripts: scripts("select pg_sleep(600)"),
    });
    expect((await copy.becomes("Stalled")).message).toContain("clones.namespaces");
    expect((await inputOf(copy)).clone?.stream).toBeUndefined();
    expect((await inputOf(cluster)).cloneIdentities).toBeUndefined();

    await cluster.patch({ clones: { namespaces: [previews] } });
    const inPod = (...argv: string[]) => kubectl(["exec", "-n", previews, "shop-1", "-c", "postgres", "--", ...argv]);
    const isSleeping = async () =>
      (await inPod("sh", "-c", "cat /proc/[0-9]*/cmdline || true")).includes("app [local] SELECT");
    await copy.until("its scripts", ({ status }) => status?.clone?.phase === "Preparing", 200);
    await waitFor("the first script to run", isSleeping, { seconds: 90 });
    expect((await inputOf(copy)).clone).toEqual({ request: expect.any(String) as string, source: `${namespace}/shop` });
    await expect(inPod("psql", "-h", "127.0.0.1", "-U", "app", "-w")).rejects.toThrow("Connection refused");

    // The server that runs the scripts outlives its agent.
    await copy.signal("shop-1", "agent");
    await copy.until("a new copy", ({ status }) => status?.clone?.phase === "Copying");
    await waitFor(
      "the first script to run again",
      async () => (await copy.status())?.clone?.phase === "Preparing" && isSleeping(),
      { seconds: 120 },
    );
    await expect(inPod("psql", "-h", "127.0.0.1", "-U", "app", "-w")).rejects.toThrow("Connection refused");

    await kubectl(["delete", "pod", "-n", previews, "shop-1", "--grace-period=1"]);
    await copy.patch({ scripts: scripts("select 1 / 0") });
    await copy.until("the script to fail", ({ status }) => JSON.stringify(status).includes("division by zero"), 200);
    await expect(inPod("psql", "-h", "127.0.0.1", "-U", "app", "-w")).rejects.toThrow("Connection refused");

    await copy.patch({ scripts: scripts("select 1") });
    await copy.ready(200);
    expect(await copy.sql("select email, count(*) from people group by 1", inApp)).toBe("masked|1000");
    expect(await copy.sql("select most_common_vals from pg_stats where attname = 'email'", inApp)).toBe("{masked}");
    expect(await copy.sql("select subenabled, subconninfo from pg_subscription")).toBe("f|");
    const passwords = "select string_agg(rolname || rolpassword, ',') from pg_authid";
    expect(await copy.sql(passwords)).toMatch(/^appSCRAM[^,]*$/);
    expect(await cluster.sql(passwords)).not.toContain(await copy.sql(passwords));
    expect(await cluster.sql("select distinct email from people", inApp)).toBe("secret");
    expect((await inputOf(copy)).clone).toBeUndefined();
    await expect
      .poll(() => cluster.sql("select pg_read_file(current_setting('ident_file'))"), { timeout: 30_000 })
      .not.toContain("clone");

    const before = await objectsOf(cluster);
    await copy.patch({ expireAfter: "1s" });
    await expect.poll(() => objectsOf(copy), { timeout: 120_000 }).toEqual([]);
    expect(await kube.get(pgClusters, copy.ref())).toBeUndefined();
    expect(await objectsOf(cluster)).toEqual(before);
  },
);

bareScenario(
  "a clone of a moment outlives the deletion of a source whose name begins its own",
  { seconds: 600 },
  async (stage) => {
    const { sandbox, cluster, namespace } = stage;
    const run = (args: string[], input?: string) => howdah([...args, "-n", namespace], input);
    await cluster.apply({
      ...single,
      backups: { repositories: [{ name: "local", volume: { size: "1Gi", copies: 1 } }] },
    });
    await cluster.becomes("BackedUp", true, 240);
    await cluster.sql(PEOPLE, inApp);
    const time = new Date().toISOString();
    await cluster.sql("delete from people; select pg_switch_wal()", inApp);
    await cluster.sql("create table later (); select pg_switch_wal()", inApp);

    await run(["clone", "shop", "shop-1", "--time", time, "--expire-after", "48h", "--no-wait"]);
    await expect(run(["delete", "shop", "--data", "--yes"])).rejects.toThrow("shop-1 is still being cloned");
    const copy = new Cluster(sandbox, namespace, "shop-1");
    copy.watch.stop();
    await copy.ready(240);
    expect(await copy.sql("select count(*) from people", inApp)).toBe("1000");
    expect(await inputOf(copy)).not.toHaveProperty("backups");
    expect(await inputOf(copy)).not.toHaveProperty("clone");
    expect(await run(["status", "shop-1"])).toMatch(/Clone of: .*shop \(Complete\)\nExpires:/);

    const before = await objectsOf(copy);
    await expect(run(["delete", "shop", "--data"], "shop-1\n")).rejects.toThrow("Nothing is deleted");
    await run(["delete", "shop", "--data"], "shop\n");
    const kept = ["persistentvolumeclaim/shop.local-1", "service/shop-copies"];
    await expect
      .poll(async () => (await objectsOf(cluster)).filter((name) => !kept.includes(name)), { timeout: 90_000 })
      .toEqual([]);
    expect(await objectsOf(cluster)).toContain(kept[0]);
    await run(["delete", "shop", "--data", "--backups", "--yes"]);
    await expect.poll(() => objectsOf(cluster), { timeout: 90_000 }).toEqual([]);
    expect(await objectsOf(copy)).toEqual(before);
    expect(await copy.sql("select count(*) from people", inApp)).toBe("1000");
  },
);

bareScenario(
  "a clone of a moment goes to another namespace with no key of the repository",
  { seconds: 600 },
  async (stage) => {
    const { sandbox, cluster, kube, namespace } = stage;
    const previews = await createNamespace(kube);
    sandbox.onHeal(() => removeNamespace(kube, previews));
    const backups = { repositories: [{ name: "local", volume: { size: "1Gi", copies: 1 } }] };
    const storage = { size: "1Gi", wal: { size: "1Gi" } };
    await cluster.apply({ ...single, storage, backups, networkPolicy: {}, clones: { namespaces: [previews] } });
    await cluster.becomes("BackedUp", true, 240);
    await cluster.sql(PEOPLE, inApp);
    const time = new Date().toISOString();
    await cluster.sql("delete from people", inApp);

    const copy = new Cluster(sandbox, previews, "then");
    sandbox.onHeal(async () => copy.watch.stop());
    const at = (time: string) => ({ bootstrap: { clone: { cluster: "shop", namespace, time } } });
    const scripts = [{ name: "mask", sql: MASK }];
    // With no node for its pod, it goes on `Copying`.
    const podTemplate = { spec: { nodeSelector: { none: "such" } } };
    await copy.apply({ ...single, scripts, podTemplate, ...at("2020-01-01T00:00:00Z") });
    expect((await copy.becomes("Stalled", true, 120)).message).toContain("cannot restore that moment");

    await copy.patch(at(time));
    await waitFor("its moment", async () => (await inputOf(copy)).clone?.stream, { seconds: 120 });
    const [{ location }] = (await inputOf(cluster)).backups!.destinations as [Destination];
    expect(location).toHaveProperty("keyId");
    expect(JSON.stringify(await inputOf(copy))).not.toContain((location as { keyId: string }).keyId);
    expect((await inputOf(cluster)).cloneIdentities).toBeUndefined();

    await copy.patch({ podTemplate: null });
    await copy.until("its data", ({ status }) => status?.clone?.phase === "Complete", 200);
    expect((await copy.ready(200)).restoredFrom).toBe(`${namespace}/shop as of ${time}`);
    expect(await copy.sql("select email, count(*) from people group by 1", inApp)).toBe("masked|1000");
    await expect.poll(async () => (await objectsOf(cluster)).join(), { timeout: 60_000 }).not.toContain(".clone.");
  },
);

bareScenario(
  "a clone's certificate opens only the stream, and only while it is listed",
  { seconds: 400 },
  async (stage) => {
    const { sandbox, cluster, kube, namespace } = stage;
    const previews = await createNamespace(kube);
    sandbox.onHeal(() => removeNamespace(kube, previews));
    await cluster.apply({ ...DEFAULT_SPEC, instances: 2, clones: { namespaces: [previews] } });
    await cluster.ready(200);
    await cluster.sql(PEOPLE, inApp);
    await expect(cluster.patch({ expireAfter: "1s" })).rejects.toThrow("only for a cluster with bootstrap.clone");
    await expect(cluster.patch({ bootstrap: { clone: { cluster: "other" } } })).rejects.toThrow("cannot gain clone");

    const folder = await mkdtemp(join(tmpdir(), "howdah-"));
    sandbox.onHeal(() => rm(folder, { recursive: true, force: true }));
    await writeFile(join(folder, "mask.sql"), MASK);
    const clone = (...more: string[]) =>
      howdah(["clone", "shop", "masked", "-n", namespace, "--to-namespace", ...more]);
    await expect(clone("default")).rejects.toThrow("clones.namespaces");
    expect(await clone(previews, "--script", join(folder, "mask.sql"))).toContain("Complete");
    const [masked, pending] = ["masked", "pending"].map((name) => new Cluster(sandbox, previews, name)) as [
      Cluster,
      Cluster,
    ];
    for (const { watch } of [masked, pending]) watch.stop();
    expect(await masked.sql("select distinct email from people", inApp)).toBe("masked");

    // With no node for its pod, it goes on `Copying`.
    const podTemplate = { spec: { nodeSelector: { none: "such" } } };
    await pending.apply({ ...single, podTemplate, bootstrap: { clone: { cluster: "shop", namespace } } });
    const { certificate, key } = await waitFor("its certificate", () =>
      inputOf(pending).then(
        ({ clone }) => clone?.stream,
        () => undefined,
      ),
    );
    const shell = async (script: string, input = "") =>
      kubectl(
        ["exec", "-i", "-n", namespace, await cluster.primary(), "-c", "postgres", "--", "sh", "-c", script],
        input,
      );
    const pem = "/var/run/postgresql/visitor.pem";
    await shell(`umask 077; cat >${pem}`, certificate + key);
    const psql = (to: string) =>
      `psql -w "host=127.0.0.1 user=${MEMBER_IDENTITY} sslmode=require sslcert=${pem} sslkey=${pem} ${to}"`;
    const identify = () => shell(`${psql("replication=true")} -c IDENTIFY_SYSTEM`);
    await waitFor("the source to admit it", () => identify().catch(() => undefined));
    for (const to of ["dbname=postgres", "dbname=postgres replication=database"])
      await expect(shell(`${psql(to)} -c 'select 1'`)).rejects.toThrow("authentication failed");
    await shell(`(sleep 120 | ${psql("replication=true")}) </dev/null >/dev/null 2>&1 &`);
    const sessions = () => cluster.sql("select count(*) from pg_stat_ssl where client_dn like '%howdah.clone.%'");
    await expect.poll(sessions, { timeout: 30_000 }).toBe("1");

    await cluster.patch({ clones: null });
    await expect.poll(sessions, { timeout: 30_000 }).toBe("0");
    await expect(identify()).rejects.toThrow("authentication failed");
    await expect.poll(async () => (await inputOf(pending)).clone?.stream, { timeout: 60_000 }).toBeUndefined();
  },
);
