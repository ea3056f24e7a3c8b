import { expect } from "vitest";
import { labels } from "../../../src/api/names.ts";
import { nodes, pods } from "../../../src/api/resources.ts";
import { zoneOf } from "../../../src/cli/sandbox/layout.ts";
import { ZONE_LABEL } from "../../../src/rules/plan/members/places.ts";
import type { Cluster } from "../support/cluster.ts";
import type { ScenarioSandbox } from "../support/sandbox.ts";
import { applyObjects, bareScenario, DEFAULT_SPEC, scenario } from "../support/scenario.ts";

const nodesOf = async (cluster: Cluster) => (await cluster.pods()).map(({ spec }) => spec?.nodeName);

const protectionIs = (cluster: Cluster, expected: RegExp) =>
  cluster.until(`Protected to match ${expected}`, ({ status }) =>
    status?.conditions?.some(
      ({ type, reason, message }) => type === "Protected" && expected.test(`${reason} ${message}`),
    ),
  );

async function setZone(sandbox: ScenarioSandbox, name: string, zone: string) {
  const label = (value: string) =>
    sandbox.kube.patch(nodes, { name }, { metadata: { labels: { [ZONE_LABEL]: value } } });
  sandbox.requireAlone();
  sandbox.onHeal(() => label(zoneOf(name)));
  await label(zone);
}

const admit: Record<string, () => Promise<void>> = {};

scenario(
  "a cluster on one node is not Protected, spreads out, and outlives that node",
  {
    alone: true,
    outages: 1,
    seconds: 400,
    before: async ({ sandbox }) => {
      for (const node of ["n2", "n3"]) admit[node] = await sandbox.repelPods(node);
    },
  },
  async ({ sandbox, cluster, ledger }) => {
    expect(await nodesOf(cluster)).toEqual(["n1", "n1", "n1"]);
    expect(await cluster.condition("Protected")).toMatchObject({ status: "False", reason: "SharedNode" });

    await admit.n2!();
    await expect.poll(() => cluster.members(), { timeout: 120_000 }).toEqual(["shop-1", "shop-2", "shop-4"]);
    await cluster.ready();
    await cluster.becomes("Protected");
    expect(await nodesOf(cluster)).toEqual(["n1", "n1", "n2"]);
    expect(await cluster.sql("show synchronous_standby_names")).toBe('ANY 1 ("shop-4")');

    await cluster.patch({ durability: "Preferred" });
    await sandbox.powerOff("n1");
    await expect.poll(() => cluster.primary()).toBe("shop-4");
    await ledger.resumes();
  },
);

scenario(
  "commits wait for the other zone while a standby is there",
  { alone: true, outages: 1, seconds: 400 },
  async (trial) => {
    const { sandbox, cluster, ledger, note } = trial;
    expect(new Set(await nodesOf(cluster)).size).toBe(3);
    const [near, far] = (await cluster.standbys()) as [string, string];
    // The primary's comes last, so that no status before that speaks of its new zone.
    const zones = { [far]: "west", [near]: "east", [await cluster.primary()]: "east" };
    for (const [member, zone] of Object.entries(zones)) await setZone(sandbox, await cluster.nodeOf(member), zone);
    await protectionIs(cluster, /^StandbysInSync .* zone east/);
    expect((await cluster.record())?.sync).toEqual({ members: [far], required: 1 });

    const resume = await cluster.signal(far, "agent", "SIGSTOP");
    await expect.poll(async () => (await cluster.record())?.sync.members).toContain(near);
    await cluster.becomes("Protected", false);
    await ledger.resumes();
    await resume();
    await protectionIs(cluster, /^StandbysInSync .* zone east/);

    const began = performance.now();
    cluster.mayRestart("postmaster");
    await cluster.patch({ postgres: { parameters: { max_connections: 150 } } });
    await cluster.ready();
    note(`the rollout's longest gap was ${ledger.longestGapMs(began)} ms`);
    expect(Object.values(cluster.restarts()).map(({ postmaster }) => postmaster)).toEqual([1, 1, 1]);
    await cluster.becomes("Protected");
  },
);

bareScenario(
  "a zone with no room is done without, until it has some",
  { alone: true, podSecurity: "privileged" },
  async (stage) => {
    const { sandbox, kube, namespace, cluster } = stage;
    for (const node of sandbox.nodes) await setZone(sandbox, node, node === "n3" ? "west" : "east");
    // Only the scheduler can tell that this pod leaves no room for a member.
    const term = {
      labelSelector: { matchLabels: { [labels.cluster]: "shop" } },
      topologyKey: "kubernetes.io/hostname",
    };
    const spec = {
      nodeName: "n3",
      terminationGracePeriodSeconds: 0,
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } },
      containers: [{ name: "idle", image: await sandbox.image("17"), command: ["sleep", "3600"] }],
    };
    await applyObjects(namespace, { apiVersion: "v1", kind: "Pod", metadata: { name: "tenant" }, spec });

    await cluster.apply({ ...DEFAULT_SPEC, instances: 2 });
    const reasons = async () => (await cluster.events()).map(({ reason }) => reason);
    await expect.poll(reasons, { timeout: 150_000 }).toContain("NoRoomToSpread");
    await expect.poll(() => cluster.members()).toEqual(["shop-1", "shop-2"]);
    await cluster.ready();
    expect((await nodesOf(cluster)).sort()).toEqual(["n1", "n2"]);

    await kube.delete(pods, cluster.ref("tenant"));
    await setZone(sandbox, "n3", "north");
    await expect.poll(() => cluster.members(), { timeout: 120_000 }).toEqual(["shop-1", "shop-4"]);
    expect(await cluster.nodeOf("shop-4")).toBe("n3");
    await protectionIs(cluster, /^StandbysInSync .* zone east/);
  },
);
