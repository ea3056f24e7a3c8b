import { describe, expect, test } from "vitest";
import { Nodes } from "../../../../test/planner/nodes.ts";
import { World } from "../../../../test/planner/world.ts";

const protection = (world: World) => {
  const { status, reason, message } = world.condition("Protected");
  return `${status} ${reason}: ${message}`;
};

describe("Protected", () => {
  test("is false on one node, in a cluster that is Ready", () => {
    const { world } = Nodes.ready(["x1"]);
    expect(world.condition("Ready").status).toBe("True");
    expect(protection(world)).toMatch(/^False SharedNode: If node x1 were lost, .* every member runs there/);
  });

  test.each([
    [["x1", "x2"], "node x1"],
    [["x1", "x2", "x3"], "node x1"],
    [["x1", "x2", "y1"], "zone x"],
  ])("on %j covers the loss of %s", (nodes, place) => {
    const { world } = Nodes.ready(nodes);
    expect(protection(world)).toBe(
      `True StandbysInSync: A failover now would lose nothing, even if all of ${place} were lost.`,
    );
  });

  test("is false while a standby in the primary's zone stands in for the one elsewhere", () => {
    const { world } = Nodes.ready(["x1", "x2", "y1"]);
    world.stopStreaming("shop-2").setRecord({ sync: { members: ["shop-3"], required: 1 } });
    world.remove("pods", "shop-2").passes();
    expect(protection(world)).toMatch(/^False SharedZone: If zone x were lost, .* without shop-2/);
    expect(world.input.orders.places?.["shop-2"]).toEqual({ node: "y1", zone: "y" });
  });

  test("goes by the record under agents that know no places", () => {
    const { world } = Nodes.ready(["x1", "x2"]);
    world.setRecord({ sync: { members: ["shop-2", "shop-3"], required: 1 } });
    world.report("shop-1", { primary: { survivesItsPlace: null } });
    world.passes();
    expect(protection(world)).toMatch(/^False SharedNode: .*too old.*howdah upgrade shop --security/);
    expect(world.condition("Ready").status).toBe("True");
  });
});

test("a rollout does not wait for a standby that is kept out of the sync set", () => {
  const nodes = Nodes.ready(["x1", "x2", "y1"]);
  expect(nodes.world.record?.sync.members).toEqual(["shop-2"]);
  nodes.world.change({ resources: { requests: { cpu: 1 } } });
  expect(nodes.runToRest().filter((message) => message.startsWith("Replacing pod"))).toHaveLength(3);
  expect(nodes.world.condition("Ready").status).toBe("True");
});

describe("a new cluster, under a scheduler that would crowd it,", () => {
  test.each([
    [["x1", "x2", "x3"], 3, ["x1", "x2", "x3"]],
    [["x1", "x2", "x3", "y1", "z1"], 3, ["x1", "y1", "z1"]],
    [["x1", "x2", "x3", "x4", "y1", "y2"], 5, ["x1", "y1", "x2", "y2", "x3"]],
    [["x1", "x2"], 4, ["x1", "x2", "x1", "x2"]],
  ])("on %j spreads %i members at once", (names, instances, expected) => {
    const nodes = Nodes.ready(names, { instances });
    expect(nodes.taken).toEqual(expected);
    expect(nodes.world.members.at(-1)).toBe(`shop-${instances}`);
  });

  test("shares a node if the others are full", () => {
    const nodes = new Nodes(["x1", "x2", "x3"]);
    nodes.full = ["x3"];
    nodes.runToRest();
    expect(nodes.taken).toEqual(["x1", "x2", "x1"]);
    expect(nodes.world.condition("Ready").status).toBe("True");
  });

  test("stays within the template's nodes", () => {
    const matchExpressions = [{ key: "topology.kubernetes.io/zone", operator: "In", values: ["y"] }];
    const nodeAffinity = {
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] },
    };
    const nodes = Nodes.ready(["x1", "y1", "y2"], { podTemplate: { spec: { affinity: { nodeAffinity } } } });
    expect(nodes.taken).toEqual(["y1", "y2", "y1"]);
    expect(nodes.world.members).toEqual(["shop-1", "shop-2", "shop-3"]);
  });
});

describe("members spread out", () => {
  test("from one node when others appear, with no change of primary", () => {
    const nodes = Nodes.ready(["x1"]).add("x2", "x3");
    nodes.runToRest();
    expect(nodes.taken).toEqual(["x1", "x2", "x3"]);
    expect(nodes.world.members).toEqual(["shop-1", "shop-4", "shop-5"]);
    expect(nodes.world.record?.epoch).toBe(1);
  });

  test("to a zone that appears", () => {
    const nodes = Nodes.ready(["x1", "x2", "x3"]).add("y1", "y2");
    nodes.runToRest();
    expect(nodes.taken).toEqual(["x1", "x2", "y1"]);
  });

  test("not to a node that is tainted, or no better", () => {
    const nodes = Nodes.ready(["x1", "x2", "x3"]).add("x4", "y1");
    nodes.world.nodes.at(-1)!.spec = { taints: [{ key: "gpu", effect: "NoSchedule" }] };
    expect(nodes.runToRest()).toEqual([]);
  });

  test("ever more seldom while the better node is full, and at last when it is not", () => {
    const nodes = Nodes.ready(["x1", "x2"]).add("x3");
    nodes.full = ["x3"];
    const attempts = (minutes: number) => {
      nodes.world.after(60 * minutes);
      return nodes.runToRest().filter((message) => message.includes("need no longer share")).length;
    };
    expect([0, 1, 5, 5, 20].map(attempts)).toEqual([1, 0, 1, 0, 1]);
    expect(nodes.world.members).toEqual(["shop-1", "shop-2", "shop-3"]);
    expect(nodes.world.condition("Ready").status).toBe("True");
    nodes.full = [];
    expect(attempts(80)).toBe(1);
    expect(nodes.taken).toEqual(["x1", "x2", "x3"]);
  });

  test("not just because the operator is newer than the agents", () => {
    const { world } = Nodes.ready(["x1"]).add("x2");
    world.report("shop-1", { primary: { survivesItsPlace: null } });
    expect(world.passes()).toEqual([]);
  });
});
