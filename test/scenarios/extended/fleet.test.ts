// One operator for many clusters: its limits, and what must not blind it or slow it down.
import { randomBytes } from "node:crypto";
import { expect } from "vitest";
import { pgClusters, trueCondition, type PgCluster } from "../../../src/api/kinds.ts";
import { OPERATOR_NAME, OPERATOR_NAMESPACE } from "../../../src/api/operator-pod.ts";
import { attempt } from "../../../src/cli/image/programs.ts";
import { namespaces, secrets } from "../../../src/api/resources.ts";
import { stallsOn } from "../support/clients.ts";
import { Cluster } from "../support/cluster.ts";
import { createNamespace, removeNamespace } from "../support/namespace.ts";
import { operatorWrites, reinstall, RunningOperator } from "../support/operator.ts";
import { bareScenario, DEFAULT_SPEC, howdah, kubectl, scenario, waitFor } from "../support/scenario.ts";
import type { Stage } from "../support/trial.ts";

const SINGLE = { ...DEFAULT_SPEC, instances: 1 };
const POD_OF_TOKEN = "authentication.kubernetes.io/pod-name";

async function anotherNamespace({ kube, sandbox }: Stage) {
  const namespace = await createNamespace(kube);
  sandbox.onHeal(() => removeNamespace(kube, namespace));
  return namespace;
}

async function changeReachesPostgres(cluster: Cluster, megabytes: number) {
  await cluster.patch({ postgres: { parameters: { work_mem: `${megabytes}MB` } } });
  await cluster.ready();
  expect(await cluster.sql("show work_mem")).toBe(`${megabytes}MB`);
}

scenario("a spec that the operator cannot plan says so, and holds up no other", { spec: SINGLE }, async (stage) => {
  const { sandbox, cluster, namespace } = stage;
  // Stored under a CRD that did not check this yet.
  const schema = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/resources/properties/requests";
  const laxer = JSON.stringify([{ op: "remove", path: `${schema}/additionalProperties/pattern` }]);
  sandbox.onHeal(() => howdah(["install"]));
  await kubectl(["patch", "crd/pgclusters.howdah.dev", "--type=json", "--patch", laxer]);
  const odd = new Cluster(sandbox, namespace, "odd");
  odd.watch.stop();
  const applies = () =>
    odd.apply({ ...SINGLE, resources: { requests: { memory: "Gi" } } }).then(() => "accepted", String);
  await expect.poll(applies).toBe("accepted");

  await stallsOn(odd, "cannot work out", '"Gi" is not a quantity');
  await changeReachesPostgres(cluster, 5);
  await odd.patch({ resources: null });
  await odd.ready();
});

bareScenario("an operator that is limited to some namespaces has no rights in the others", async (stage) => {
  const { sandbox, kube, cluster, namespace } = stage;
  const [outside, doomed] = [await anotherNamespace(stage), await anotherNamespace(stage)];
  const mayReadSecrets = async (where: string) => {
    const account = `system:serviceaccount:${OPERATOR_NAMESPACE}:${OPERATOR_NAME}`;
    return (await attempt(["kubectl", "auth", "can-i", "get", "secrets", "-n", where, "--as", account])).status === 0;
  };
  await expect(howdah(["install", "--namespaces=absent"])).rejects.toThrow("There is no namespace absent");
  await reinstall(sandbox, [`--namespaces=${namespace},${outside},${doomed}`], ["--all-namespaces"]);
  await howdah(["install", "--wait", `--namespaces=${namespace},${doomed}`]);
  expect(await Promise.all([namespace, outside, "default"].map(mayReadSecrets))).toEqual([true, false, false]);

  // A namespace that is gone has taken the operator's rights with it, and must hold up no other.
  await sandbox.stopOperator();
  await kube.delete(namespaces, { name: doomed });
  await expect.poll(() => mayReadSecrets(doomed)).toBe(false);
  await sandbox.startOperator();
  const ignored = new Cluster(sandbox, outside, "shop");
  ignored.watch.stop();
  await Promise.all([ignored.apply(SINGLE), cluster.apply(SINGLE)]);
  await cluster.ready();
  expect(await (await RunningOperator.find(sandbox)).metric("howdah_operator_unread_namespaces")).toBe(1);
  expect((await ignored.status())?.observedGeneration).toBe(-1);
  expect(await howdah(["explain", "shop", "-n", outside])).toContain("does not serve this namespace");

  await howdah(["install", "--wait", "--all-namespaces"]);
  await ignored.ready();
});

scenario(
  "a cluster waits for its turn to roll out and says so, but not for repair",
  { spec: { instances: 2 } },
  async (stage) => {
    const { sandbox, cluster, namespace } = stage;
    const first = new Cluster(sandbox, namespace, "first");
    first.watch.stop();
    await first.apply(SINGLE);
    await reinstall(sandbox, ["--max-rollouts=1"], ["--max-rollouts=10"]);
    await first.ready();

    await first.patch({ resources: { requests: { cpu: "1000" } } });
    await first.until("its rollout to be stuck", ({ status }) =>
      status?.waitingFor?.what.includes("cannot be scheduled"),
    );
    await cluster.patch({ resources: { requests: { cpu: "10m" } } });
    const awaitsTurn = (object: PgCluster) => trueCondition(object, "Reconciling")?.reason === "AwaitingTurn";
    await cluster.until("it to await its turn", awaitsTurn);
    expect(await howdah(["explain", "shop", "-n", namespace])).toContain("its turn");

    // The next operator knows who has the turn.
    await sandbox.stopOperator();
    await sandbox.startOperator();
    const [primary, [standby]] = [await cluster.primary(), await cluster.standbys()];
    await cluster.deletePod(standby!);
    await expect.poll(() => cluster.restarts()[standby!]?.pod).toBe(1);
    await cluster.until(
      "it to be whole, and to wait on",
      (object) => awaitsTurn(object) && object.status?.readyInstances === 2,
    );
    const operator = await RunningOperator.find(sandbox);
    const count = (state: string) => operator.metric(`howdah_operator_rollouts_${state}`);
    expect([await count("running"), await count("waiting"), await cluster.primary()]).toEqual([1, 1, primary]);

    cluster.mayRestart("pod", primary);
    await first.patch({ resources: null });
    await Promise.all([first.ready(), cluster.ready()]);
    expect(Object.values(cluster.restarts()).map(({ pod }) => pod)).toEqual([1, 1]);
  },
);

scenario("an operator that hangs is succeeded, and writes nothing when it wakes", { spec: SINGLE }, async (stage) => {
  const { sandbox, cluster } = stage;
  const hung = await reinstall(sandbox, ["--replicas=2"], ["--replicas=1"]);
  const wake = sandbox.signal(hung.pid, "SIGSTOP");
  await changeReachesPostgres(cluster, 5);

  const since = new Date();
  await wake();
  await changeReachesPostgres(cluster, 6);
  await expect.poll(() => hung.metric("howdah_operator_leading")).toBe(0);

  const writers = operatorWrites(sandbox, since).map(({ user }) => user.extra?.[POD_OF_TOKEN]?.[0]);
  expect([...new Set(writers)]).toEqual([(await RunningOperator.find(sandbox)).name]);
});

scenario("hundreds of large unrelated Secrets cost the operator no memory", { spec: SINGLE }, async (stage) => {
  const { sandbox, kube, cluster, namespace } = stage;
  const restarted = async (megabytes: number) => {
    await sandbox.stopOperator();
    await sandbox.startOperator();
    await changeReachesPostgres(cluster, megabytes);
    return RunningOperator.find(sandbox);
  };
  const operator = await restarted(5);
  const before = operator.memoryMiB("VmHWM");

  const data = { blob: randomBytes(2 ** 19).toString("base64") };
  for (let at = 0; at < 200; at++) await kube.create(secrets, { metadata: { namespace, name: `other-${at}` }, data });
  await changeReachesPostgres(cluster, 6);

  // They have 100 MiB. Neither the operator that saw them come nor one that finds them there has read them.
  expect(operator.memoryMiB("VmHWM")).toBeLessThan(before + 25);
  expect((await restarted(7)).memoryMiB("VmHWM")).toBeLessThan(before + 25);
});

scenario("hundreds of unschedulable clusters hold up no other", { spec: SINGLE, seconds: 600 }, async (stage) => {
  const { kube, cluster } = stage;
  const namespace = await anotherNamespace(stage);
  const metadata = { labels: { "service.kubernetes.io/service-proxy-name": "none" } };
  const spec = { ...SINGLE, metadata, resources: { requests: { cpu: "1000" } } };
  const countOf = async (test: (each: PgCluster) => unknown) =>
    (await kube.list(pgClusters, { namespace })).items.filter(test).length;

  // An operator that finds them all at once has a long line of work, which a change does not wait in.
  await stage.sandbox.stopOperator();
  for (let at = 0; at < 200; at++)
    await kube.create(pgClusters, { metadata: { namespace, name: `stuck${at}` }, spec } as PgCluster);
  await stage.sandbox.startOperator();
  const begun = ({ status }: PgCluster) => status?.conditions;
  await waitFor("the operator to begin", async () => (await countOf(begun)) > 0, { seconds: 60 });
  await cluster.patch({ postgres: { parameters: { work_mem: "5MB" } } });
  await cluster.until("the change to be taken up", () => true);
  expect(await countOf(begun)).toBeLessThan(150);

  const saysWhy = (each: PgCluster) => trueCondition(each, "Stalled")?.message.includes("cannot be scheduled");
  await expect.poll(() => countOf(saysWhy), { timeout: 400_000, interval: 3000 }).toBe(200);
  await changeReachesPostgres(cluster, 6);
});

scenario("watches that go silent without closing are renewed", { spec: SINGLE }, async ({ sandbox, cluster }) => {
  const operator = await RunningOperator.find(sandbox);
  const { address, node } = operator;
  const silenced = operator.apiPorts();
  expect(silenced.length).toBeGreaterThan(0);
  const set = `{ ${silenced.join(", ")} }`;
  await sandbox.dropPackets(node, `ip saddr ${address} tcp sport ${set}`, `ip daddr ${address} tcp dport ${set}`);

  await changeReachesPostgres(cluster, 5);

  expect((await RunningOperator.find(sandbox)).pid).toBe(operator.pid);
  await expect.poll(() => operator.apiPorts().filter((port) => silenced.includes(port))).toEqual([]);
});
