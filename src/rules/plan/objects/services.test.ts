import { expect, test } from "vitest";
import { World } from "../../../../test/planner/world.ts";
import { named } from "../snapshot.ts";

test("source ranges follow the spec, and those that a person has put on a Service stay", () => {
  const world = World.ready({ services: { rw: { type: "LoadBalancer" } } });
  const live = () => named(world.objects.services, "shop-rw")!.spec!;
  const rangesAfter = (rw: object) => {
    world.change({ services: { rw } }).passes();
    return live().loadBalancerSourceRanges;
  };
  live().loadBalancerSourceRanges = ["198.51.100.0/24"];
  expect(rangesAfter({})).toEqual(["198.51.100.0/24"]);
  expect(rangesAfter({ loadBalancerSourceRanges: ["192.0.2.0/24"] })).toEqual(["192.0.2.0/24"]);
  // The API server refuses ranges on a Service of any other type.
  expect(rangesAfter({ type: "ClusterIP" })).toEqual([]);
});
